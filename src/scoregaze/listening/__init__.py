"""Follows a performance through its reference by ear.

    spectrum, hearing, tuning      sound -> which keys start and sound, fifty times a second
    parts, chords                  the reference -> the chords to listen for
    following, relocating, ear     both -> the place, and whether it can be trusted
    marking, waiting               which notes were right
    listener, syncing              live, and with hindsight

A key counts from 0 at a piano's lowest A, and has three bins.
"""
