"""Which part each staff of each system belongs to, where some systems have fewer staves than others."""

import itertools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scoregaze.notation.score import PrintedStaff, PrintedSystem
from scoregaze.vision.vocabulary import CLEFS, Kind

BRACE_WEIGHT = 2  # against that of a clef
LOWER_STAFF_WEIGHT = 0.01  # a singer above is likelier to be left out than an accompaniment below


class _Look(NamedTuple):
    clef: int
    braced_up: float
    braced_down: float


def _look(staff: PrintedStaff) -> _Look:
    marks = staff.marks.compress(staff.marks["belief"] > 0.5)
    clefs, starts = (marks.compress(np.isin(marks["kind"], kinds)) for kinds in (CLEFS, Kind.STAFF_START))
    braces = starts[["braced_up", "braced_down"]][0].tolist() if len(starts) else (0.5, 0.5)
    return _Look(int(clefs["kind"][0]) if len(clefs) else -1, *braces)


def assign_parts(systems: Sequence[PrintedSystem]) -> tuple[tuple[range, ...], list[tuple[int, ...]]]:
    """The staves of each part, and for each system the staves that it prints."""
    looks = [list(map(_look, system.staves)) for system in systems]
    count = max(map(len, looks), default=0)
    full = []
    for own in zip(*(one for one in looks if len(one) == count), strict=True):
        clefs, ups, downs = zip(*own, strict=True)
        full.append(_Look(Counter(clefs).most_common(1)[0][0], float(np.mean(ups)), float(np.mean(downs))))
    pairs = itertools.pairwise(full)
    firsts = [0, *(index for index, (a, b) in enumerate(pairs, 1) if a.braced_down + b.braced_up < 1), count]
    return tuple(itertools.starmap(range, itertools.pairwise(firsts))), [_places(one, full) for one in looks]


def _places(looks: list[_Look], full: list[_Look]) -> tuple[int, ...]:
    """The staves of the full system that these look most like, in order."""
    best: list[tuple[float, tuple[int, ...]]] = [(0, ())] * (len(full) + 1)  # among the first so many
    for look in looks:
        row = [(-np.inf, best[0][1])]
        for index, other in enumerate(full):
            unlike = abs(look.braced_up - other.braced_up) + abs(look.braced_down - other.braced_down)
            gain = (look.clef == other.clef) - BRACE_WEIGHT * unlike + LOWER_STAFF_WEIGHT * index
            row.append(max(row[-1], (best[index][0] + gain, (*best[index][1], index))))
        best = row
    return best[-1][1]
