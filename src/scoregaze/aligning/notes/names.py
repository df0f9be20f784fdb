"""Names heads as they are printed. The reference may settle what the page left in doubt, and no more."""

import numpy as np

from scoregaze.aligning.notes.links import Links
from scoregaze.notation.pitches import names, pitches_on, plain_degrees, plain_pitches

CLEAR_DOUBT = 0.01
CLEAR_STEPS = 7  # further out, engravers spaced the ledger lines by eye
OCTAVE_LINE_BELIEF = 0.005  # an octave line that was missed still leaves this much on one of its heads


def name_heads(links: Links) -> tuple[list[str], int]:
    """Each head's name, and the semitones by which the top staff that is played sounds above its names."""
    heads, assumed = links.hypothesis.heads, links.hypothesis.assumed
    octaves = _unprinted_octaves(links)
    semitones, is_silent = assumed["transposition"] + 12 * octaves, assumed["silent"]
    degrees, pitches = _unless_clear(links, links.degrees - 7 * octaves, links.pitches - semitones)
    if is_silent.any():
        degrees[is_silent], pitches[is_silent] = plain_degrees(heads[is_silent]), plain_pitches(heads[is_silent])
    staves = np.where(is_silent, np.inf, heads["staff"])
    top = np.sort(semitones[staves == staves.min(initial=np.inf)])
    return names(degrees, pitches), int(top[len(top) // 2]) if len(top) else 0


def _unless_clear(links: Links, degrees: np.ndarray, pitches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Puts back the line and the accidental of each head that left no doubt of them."""
    heads, assumed = links.hypothesis.heads, links.hypothesis.assumed
    steps = (degrees - assumed["clef"] - heads["step"] + 3) % 7 - 3
    beside = np.where(steps < 0, *heads["beside"].T)
    is_moved = (steps != 0) & (beside < CLEAR_DOUBT) & (np.abs(heads["step"]) <= CLEAR_STEPS)
    degrees = degrees - steps * is_moved
    is_clear = (heads["sign_doubt"] < CLEAR_DOUBT) & ~links.tied & (assumed["clef"] == heads["clef"])
    return degrees, np.where(is_moved | is_clear, pitches_on(degrees, heads, assumed), pitches)


def _unprinted_octaves(links: Links) -> np.ndarray:
    """For each head, the octaves by which it is played away from where it was seen, with no sign in print."""
    heads, assumed = links.hypothesis.heads, links.hypothesis.assumed
    played = np.rint((links.degrees - assumed["clef"] - heads["step"]) / 7).astype(int)
    moved = (played - heads["octave"]) * (~assumed["silent"] & (assumed["clef"] == heads["clef"]))
    for staff, octave in {(heads["staff"][head], played[head]) for head in np.flatnonzero(moved)}:
        mine = (heads["staff"] == staff) & (played == octave) & (moved != 0)
        # Many a bracket passes for an octave line, and few files ignore a real one.
        line = octave - heads["clef_octave"][heads["staff"] == staff][0]
        if line == 0 or (abs(line) == 1 and heads["ottava"][mine, line].max() > OCTAVE_LINE_BELIEF):
            moved[mine] = 0
    return moved
