"""Seeing: from a picture to staves and the symbols on them. Nothing here knows of MIDI."""
