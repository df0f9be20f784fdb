"""From a picture to staves, their symbols, and systems. It knows nothing of MIDI.

A place on a staff is (x, step): x in staff spaces along it, and half spaces up from its middle line. A belief is a
probability, and one over a half is taken for a yes unless a constant says otherwise.
"""
