"""Fingerprints that print and MIDI have in common: the intervals along the top line, which no key changes."""

import numpy as np

from scoregaze.notation.pitches import is_struck, plain_pitches
from scoregaze.notation.score import PrintedScore
from scoregaze.reference import Reference

LENGTH = 6  # notes in a fingerprint
TOGETHER_QUARTERS = 0.06
MAX_PARTS = 48
MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2 ** 64 over the golden ratio
NO_PRINTS = np.zeros(0, np.uint32)


def _prints(tune: np.ndarray) -> np.ndarray:
    """Repeated notes count once: ties, tremolos and slips of the eye all blur how many there are."""
    intervals = np.diff(tune)
    intervals = intervals[intervals != 0].astype(np.uint64)
    mixed = np.zeros(max(len(intervals) - LENGTH + 2, 0), np.uint64)
    for place in range(LENGTH - 1):
        mixed = (mixed + intervals[place : place + len(mixed)]) * MIXER
    return (mixed >> np.uint64(32)).astype(np.uint32)


def _top_line(pitches: np.ndarray, is_new_chord: np.ndarray) -> np.ndarray:
    return np.maximum.reduceat(pitches, np.flatnonzero(is_new_chord)) if len(pitches) else pitches


def of_piece(piece: Reference) -> np.ndarray:
    """Those of the whole, and of each part."""
    notes = piece.notes
    pitches, starts, parts = (np.ascontiguousarray(notes[name]) for name in ("pitch", "start", "part"))
    count = int(parts.max()) + 1
    voices = [slice(None), *(parts == part for part in range(min(count, MAX_PARTS) if count > 1 else 0))]
    tunes = (_top_line(pitches[voice], np.diff(starts[voice], prepend=-1) > TOGETHER_QUARTERS) for voice in voices)
    return np.unique(np.concatenate([_prints(tune) for tune in tunes]))


def of_print(score: PrintedScore) -> np.ndarray:
    """Those of the systems as wholes, and of each staff."""
    tunes: dict[int | None, list[np.ndarray]] = {}
    for system in score.systems():
        heads = system.heads[is_struck(system.heads)]
        pitches = plain_pitches(heads)
        for staff in (None, *range(len(system.staves))):
            voice = slice(None) if staff is None else heads["staff"] == staff
            is_new_chord = np.diff(heads["column"][voice], prepend=-1) > 0
            tunes.setdefault(staff, []).append(_top_line(pitches[voice], is_new_chord))
    return np.unique(np.concatenate([NO_PRINTS, *(_prints(np.concatenate(tune)) for tune in tunes.values())]))
