"""Each head's place in its bar and its length, as plain numbers."""

import numpy as np

from scoregaze.notation.bars import SolvedBar
from scoregaze.notation.rhythm.search import QUARTER_TICKS

# One beside each head. A grace note takes no time, and has the beat of the note that it leads to.
WRITTEN = np.dtype([("beat", "f8"), ("quarters", "f8"), ("value", "i8"), ("dotted", "?")])


def as_seen(heads: np.ndarray) -> np.ndarray:
    written = np.zeros(len(heads), WRITTEN)
    written["value"], written["dotted"] = heads["value"], heads["dotted"]
    written["quarters"] = heads["quarters"] * (heads["small"] <= 0.5)
    return written


def write_rhythm(written: np.ndarray, bar: SolvedBar) -> None:
    """A head that two voices share takes the longer length. One that the rhythm left out starts with the next chord."""
    placed, xs = bar.rhythm.placed, bar.printed.system.heads["x"]
    inside = np.flatnonzero((xs > bar.printed.left.x) & (xs < bar.printed.right.x))
    if placed:
        following = np.searchsorted(np.maximum.accumulate([one.chord.x for one in placed]), xs[inside] - 0.5)
        written["beat"][inside] = np.array([one.start for one in placed]).take(following, mode="clip") / QUARTER_TICKS
    for one in sorted(placed, key=lambda one: one.end - one.start):
        for head in one.chord.heads:
            written[head] = (one.start / QUARTER_TICKS, (one.end - one.start) / QUARTER_TICKS, one.value, one.dots > 0)
