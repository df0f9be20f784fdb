"""Finds the printed tune in a file of another arrangement: a pianist's fills, a band, another key or tempo.

The lattice asks whether the file has the printed chords and nothing else. This asks only whether it has the tune, in
the printed rhythm, over the same harmony. What the file adds costs nothing, but it makes a match less surprising:

    score = sum over the page's strikes of  log(MISS + (1 - MISS) * has(top note) / usually has(top note))
                                          + a tempered mean of the same for its other notes
          - the costs of changing tempo, slipping, pausing and jumping

Octaves are ignored. `usually` is taken from the seconds around that place in the file, so a figure that the file plays
all the time, such as an Alberti bass, says little. `tune` has the page's side, `chroma` the file's, and `following`
the best path.
"""
