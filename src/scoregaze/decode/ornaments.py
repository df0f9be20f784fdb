"""Hands the headless notes of trills and tremolos to the head that they spring from."""

import numpy as np

from scoregaze.piece.onsets import NO_NOTE, Onsets

NOTES_BEFORE, NOTES_AFTER = 4, 200  # that are looked at, around those of the line's heads
ORNAMENT_SEMITONES = 2
# A note joins the head before it, or else one just after: the way to look, and how many quarters.
WAYS = ((-1, 0.55), (1, 0.275))


def notes_behind(notes: np.ndarray, onsets: Onsets) -> dict[int, list[int]]:
    """From the note that each head strikes, the further notes of the heads that have any."""
    owners = {note: head for head, note in enumerate(notes.tolist()) if note != NO_NOTE}
    if not owners:
        return {}
    near = slice(max(min(owners) - NOTES_BEFORE, 0), max(owners) + NOTES_AFTER)
    # A tremolo ends with the line's last head, since the next line's notes are not known here.
    is_spare = onsets.ornamental[near] | (onsets.repeated[near] & (onsets.of_note[near] <= onsets.of_note[max(owners)]))
    spare = [note for note in (near.start + np.flatnonzero(is_spare)).tolist() if note not in owners]
    known = dict(enumerate(onsets.notes[near][["pitch", "start", "part"]].tolist(), near.start)) if spare else {}
    behind: dict[int, list[int]] = {}
    for way, reach_quarters in WAYS:
        for note in spare[::-way]:
            pitch, start, part = known[note]
            other = note + way
            while note not in owners and other in known and abs(known[other][1] - start) <= reach_quarters:
                if (head := owners.get(other)) is not None and known[other][1] != start and known[other][2] == part:
                    semitones = abs(known[notes[head]][0] - pitch)
                    if semitones <= ORNAMENT_SEMITONES * onsets.ornamental[note]:
                        owners[note] = head
                        behind.setdefault(head, []).append(note)
                other += way
    return behind
