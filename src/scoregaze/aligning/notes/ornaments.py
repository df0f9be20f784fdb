"""Hands the headless notes of trills and tremolos to the head that they spring from."""

from collections.abc import Mapping

import numpy as np

from scoregaze.reference.model import ON_GRID_QUARTERS
from scoregaze.reference.onsets import Onsets

NOTES_BEFORE, NOTES_AFTER = 4, 200  # that are looked at, around those with a head
ORNAMENT_SEMITONES = 2
# A note joins the head before it, or else one just after: the way to look, and how many quarters.
WAYS = ((-1, 0.55), (1, 0.275))


def notes_behind(bar_ends: Mapping[int, float], onsets: Onsets) -> dict[int, list[int]]:
    """From the notes that have a head, each with the end of its bar, to the further notes of some of them."""
    if not bar_ends:
        return {}
    owners = {note: note for note in bar_ends}
    near = slice(max(min(owners) - NOTES_BEFORE, 0), max(owners) + NOTES_AFTER)
    quick = near.start + np.flatnonzero(onsets.ornamental[near] | onsets.repeated[near])
    spare = [note for note in quick.tolist() if note not in owners]
    known = dict(enumerate(onsets.notes[near][["pitch", "start", "part"]].tolist(), near.start)) if spare else {}

    def springs_from(note: int, owner: int) -> bool:
        semitones = abs(known[owner][0] - known[note][0])
        if onsets.ornamental[note]:
            return semitones <= ORNAMENT_SEMITONES
        return semitones == 0 and known[note][1] < bar_ends[owner] - ON_GRID_QUARTERS  # a tremolo ends with its bar

    behind: dict[int, list[int]] = {}
    for way, reach_quarters in WAYS:
        for note in spare[::-way]:
            (_, start, part), other = known[note], note + way
            while note not in owners and other in known and abs(known[other][1] - start) <= reach_quarters:
                is_beside = other in owners and known[other][1] != start and known[other][2] == part
                if is_beside and springs_from(note, owners[other]):
                    owners[note] = owners[other]
                    behind.setdefault(owners[note], []).append(note)
                other += way
    return behind
