"""A linear-chain CRF between the print's columns and the reference's onsets, after Chen and Duan.

A path gives each column c an onset j, or none. Its score is a log likelihood ratio against "this is other music":

    score = sum of match(c, j) over the columns with an onset of their own
          + sum of T(c) * sum of log(1 - e(h) * (1 - missing_head)) over the heads h of the columns without one
          - sum of skip(j) over the onsets that a phrase passes without a column
          - sum of jump costs between phrases + bonuses for openings, closings, pins and faint print

    match(c, j) = T(c) * (sum of log r(h, j) over the heads h of c - unseen_note_cost * notes of j without a head)
                + spacing(c, j) + barline(c, j)
    r(h, j)     = 1 - e(h) * (1 - missing_head) * (1 - fit(h, j) / max(mean of fit(h, .), least_chance))
    fit(h, j)   = sum over pitches p of P(h sounds p) * presence(p, j)
    e(h)        = belief(h) * (1 - tied_excuse * tied(h)) * (1 - small_excuse * small(h)), or 0 on a silent staff
    T(c)        = max(sum of e(h), 1) ** -chord_temper
    skip(j)     = skipped_onset_cost * min(w, w ** chord_temper), where w is how many heads onset j should have

P(h sounds p) is the notation's, under a `Hypothesis` about clefs, octaves and transpositions. spacing rewards a gap
that widens as the reference's does, and barline a bar that opens in both. A column may also share its neighbour's
onset, and a stroked one takes all the onsets of its written length. A phrase that is not in the reference scores 0.

The names are fields of `Parameters`. `states` has what depends on the reference alone, `lattice` the best path through
one phrase, and `chain` the best through a document.
"""
