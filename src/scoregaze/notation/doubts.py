"""How likely each bar is to be wholly right: a logistic model of what the network and the solver were unsure of.

`python -m training.confidence.bars` fits its weights.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scoregaze.notation.bars import SolvedBar
from scoregaze.notation.score import PrintedSystem
from scoregaze.vision.networks import sigmoid
from scoregaze.vision.vocabulary import CLEFS, NO_STEM, Kind

CONTEXT_KINDS = (*CLEFS, Kind.KEY_SHARP, Kind.KEY_FLAT)
LEAST_DOUBT = 0.02  # added before a logarithm
MOST_MARGIN, MOST_COST = 8, 15
LOW_TRUST = 0.5  # in faint print, and where a staff has neither note nor rest
NEIGHBOURS = 5  # on either side


class Doubts(NamedTuple):
    """Of one bar. The first five are logarithms of the number of mistakes to expect."""

    heads: float  # that were taken and may be none, or left out and may be real
    pitches: float
    lengths: float
    stems: float  # second ones
    contexts: float  # clefs and key signs, so far in the system
    margin: float  # of its rhythm over the next best
    cost: float  # of its rhythm
    size: float  # the logarithm of its number of heads
    surroundings: float = 0  # the mean doubt of the pitches around it: in bad print the network is sure and wrong


WEIGHTS, BIAS = (-0.53, -0.8, -0.16, -0.11, -0.08, 0.2, -0.13, 0.75, -0.05), -4.45


def confidences(bars: Sequence[SolvedBar]) -> list[float]:
    chances = sigmoid(BIAS + find_doubts(bars) @ WEIGHTS)
    return (chances * [_trust(bar) for bar in bars]).tolist()


def _trust(bar: SolvedBar) -> float:
    if not bar.adds_up or bar.printed.signs.repeats_last_bar:
        return 0
    system = bar.printed.system
    filled = {chord.staff for chord in bar.printed.chords if chord.belief > 0.5}
    is_filled = len(filled) == len(system.staves) or bar.printed.signs.count > 1
    return 1 if system.is_legible and is_filled else LOW_TRUST


def find_doubts(bars: Sequence[SolvedBar]) -> np.ndarray:
    """(bars, the fields of `Doubts`)"""
    by_system = itertools.groupby(bars, lambda bar: bar.printed.system)
    found = np.array([doubts for system, own in by_system for doubts in _system_doubts(system, list(own))])
    around = np.pad(found[:, Doubts._fields.index("pitches")], NEIGHBOURS, "symmetric")
    found[:, -1] = np.lib.stride_tricks.sliding_window_view(around, 2 * NEIGHBOURS + 1).mean(axis=1)
    return found


def _system_doubts(system: PrintedSystem, bars: list[SolvedBar]) -> Iterator[Doubts]:
    heads, marks = system.heads, system.head_marks()
    is_taken = np.zeros(len(heads), bool)
    is_taken[[head for bar in bars for one in bar.rhythm.placed for head in one.chord.heads]] = True
    counts = heads["belief"] * (1 - heads["small"])
    plain_pitch = marks["accidental"].max(axis=1) * marks["ottava"].max(axis=1) * (1 - heads["beside"].sum(axis=1))
    by_head = (
        np.where(is_taken, 1 - counts, np.sqrt(counts)),  # a trace of a head is more often real than it says
        is_taken * (1 - plain_pitch),
        is_taken * (1 - marks["value"].max(axis=1) + _unsure(marks["dotted"])),
        is_taken * _unsure(np.minimum(1 - marks["up"][:, NO_STEM], 1 - marks["down"][:, NO_STEM])),
    )
    ends_x = np.array([bar.printed.right.x for bar in bars])
    sums = [np.bincount(np.searchsorted(ends_x[:-1], heads["x"]), own, len(bars)) for own in by_head]
    contexts = np.zeros(len(bars))
    for staff in system.staves:
        signs = staff.marks.compress(np.isin(staff.marks["kind"], CONTEXT_KINDS))
        contexts += (staff.system_x(signs["x"]) < ends_x[:, None]) @ _unsure(signs["belief"])
    for bar, logs in zip(bars, np.log(LEAST_DOUBT + np.maximum([*sums, contexts], 0)).T.tolist(), strict=True):
        size = np.log1p(sum(len(one.chord.heads) for one in bar.rhythm.placed))
        yield Doubts._make([*logs, min(bar.rhythm.margin, MOST_MARGIN), min(bar.rhythm.cost, MOST_COST), size, 0])


def _unsure(beliefs: np.ndarray) -> np.ndarray:
    return np.minimum(beliefs, 1 - beliefs)
