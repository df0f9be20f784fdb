"""Compares what the page plays with the example's MIDI file as mido reads it."""

import mido
import numpy as np

from scoregaze.example import MIDI

BAR_SEC = 1.5


def in_file(start_sec, end_sec, tempo=1, channel=None, after_sec=0):
    now, notes = 0, []
    for message in mido.MidiFile(MIDI):
        now += message.time
        is_struck = message.type == "note_on" and message.velocity and channel in (None, message.channel)
        if is_struck and start_sec - 0.001 < now < end_sec - 0.001:
            notes.append((after_sec + (now - start_sec) / tempo, message.note))
    return sorted(notes)


def assert_hears(user, wanted):
    heard = user.heard(len(wanted))
    assert [pitch for _, pitch in heard] == [pitch for _, pitch in wanted]
    # A busy machine may hold the page up, but nothing may come early.
    gaps, wanted_gaps = (np.diff([at for at, _ in notes]) for notes in (heard, wanted))
    assert np.all(gaps > wanted_gaps - 0.04) and np.median((gaps - wanted_gaps)[wanted_gaps > 0]) < 0.02
