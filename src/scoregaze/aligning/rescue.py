"""A second chance for lines that were not placed, from what their neighbours show."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from scoregaze.aligning.chain import Reading
from scoregaze.aligning.latent import USUAL_CLEFS
from scoregaze.aligning.lattice import Lattice
from scoregaze.aligning.lines import Line
from scoregaze.aligning.states import States
from scoregaze.notation.spelling import TREBLE

REACH_ONSETS = 2  # for each column
MAX_STAVES = 4
LEAST_SCORE = 15.0
CLEFS_AND_OCTAVES = (*((clef, 0) for clef in USUAL_CLEFS), (TREBLE, -1))
LEAST_VOTES = 2


def share_staff_roles(lines: list[Line], reading: Reading) -> None:
    """What holds for a whole staff in the lines that were placed holds in the like lines that were not."""
    placed = {phrase.line for phrase in reading.placements}
    if len(placed) == len(lines):
        return
    votes: defaultdict[tuple[int, int], Counter[tuple[int, bool, bool]]] = defaultdict(Counter)
    for heads, role, mine in _staves([line for line in lines if line in placed]):
        own = heads.compress(mine)
        votes[role][int(own["transposition"][0]), bool(own["silent"][0]), bool(np.all(own["octave"] < 0))] += 1
    for heads, role, mine in _staves([line for line in lines if line not in placed]):
        for (transposition, silent, is_lowered), count in votes[role].most_common(1):
            if count >= LEAST_VOTES:
                heads["transposition"][mine], heads["silent"][mine] = transposition, silent
                heads["octave"][mine & is_lowered] = -1


def _staves(lines: list[Line]) -> Iterator[tuple[np.ndarray, tuple[int, int], np.ndarray]]:
    """For each staff: its line's heads, its place among how many, and which of the heads are its own."""
    for line in lines:
        for staff in np.unique(line.heads["staff"]).tolist():
            yield line.heads, (staff, len(line.system.staves)), line.heads["staff"] == staff


def rescue_stranded(lines: list[Line], reading: Reading, states: States) -> bool:
    """Tries other clefs for lines that were not placed beside one that was, and says whether any helped."""
    starts = {phrase.line: placed.start for phrase, placed in reversed(reading.placements.items())}
    ends = {phrase.line: placed.end for phrase, placed in reading.placements.items()}
    stranded = {}  # with the position near which each would be
    for before, after in itertools.pairwise(line for line in lines if not line.is_ossia):
        if before in ends and after not in ends and len(after.heads):
            stranded[after] = ends[before]
        elif after in starts and before not in starts and len(before.heads) and starts[after]:
            stranded[before] = starts[after]
    return sum(_try_clefs(line, states, near) for line, near in stranded.items()) > 0


def _try_clefs(line: Line, states: States, near: int) -> bool:
    phrase, reach = max(line.phrases, key=len), REACH_ONSETS * len(line.columns_x)
    first = max(near - reach, 0)
    entry = np.zeros(min(near + reach, len(states)) + 1 - first)
    seen = best = line.heads
    best_score = max(LEAST_SCORE, len(phrase))
    for staff, (clef, octave) in itertools.product(np.unique(seen["staff"])[:MAX_STAVES], CLEFS_AND_OCTAVES):
        opening_clef = seen["clef"][seen["staff"] == staff][0]
        if octave or clef != opening_clef:
            opening = (seen["staff"] == staff) & (seen["clef"] == opening_clef)
            line.heads = seen.copy()
            line.heads["clef"][opening] = line.heads["seen_clef"][opening] = clef
            line.heads["octave"][opening] += octave
            if (score := Lattice(phrase, states, true_grid=False).exits(entry, first).max()) > best_score:
                best, best_score = line.heads, score
    line.heads = best
    return best is not seen
