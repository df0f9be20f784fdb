"""A system: staves that sound together, and what they show in common."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoregaze.vision.marks import MARK
from scoregaze.vision.staves import DetectedStaff
from scoregaze.vision.vocabulary import Kind

ONE_BARLINE_SPACES = 1.3
DOTS_REACH_SPACES = 2
DOTS_BELIEF = 0.4  # on average over the staves


@dataclass(frozen=True)
class Barline:
    x: float
    belief: float
    double: bool = False
    repeat_start: bool = False
    repeat_end: bool = False

    @property
    def is_repeat(self) -> bool:
        return self.repeat_start or self.repeat_end


@dataclass(frozen=True, eq=False)
class DetectedSystem:
    """A system's x is its top staff's."""

    staves: list[DetectedStaff]
    ladders: list[np.ndarray]  # for each staff (2, n): some x on it, and the system's x straight above

    def system_x(self, staff: int, x: np.ndarray) -> np.ndarray:
        return climb(self.ladders[staff], x)

    def staff_x(self, staff: int, x: np.ndarray) -> np.ndarray:
        return climb(self.ladders[staff][::-1], x)

    @cached_property
    def ends(self) -> tuple[float, float]:
        ends = [self.system_x(index, np.array([staff.left, staff.right])) for index, staff in enumerate(self.staves)]
        return float(min(left for left, _ in ends)), float(max(right for _, right in ends))

    @cached_property
    def _signs(self) -> np.ndarray:
        signs = [staff.marks.compress(staff.marks["kind"] != Kind.HEAD) for staff in self.staves]
        for index, own in enumerate(signs):
            own["x"] = self.system_x(index, own["x"])
        joined = np.concatenate(signs, dtype=MARK)
        return joined.take(np.argsort(joined["x"], kind="stable"))

    def signs(self, *kinds: Kind) -> np.ndarray:
        """The marks of these kinds on all staves, with their x in the system, from left to right."""
        return self._signs.compress((self._signs["kind"][:, None] == kinds).any(axis=1))

    def barlines(self) -> list[Barline]:
        """Barlines by the vote of all staves, doubtful ones included."""
        marks = self.signs(Kind.BARLINE)
        if not len(marks):
            return []
        groups = np.cumsum(np.diff(marks["x"], prepend=marks["x"][0]) > ONE_BARLINE_SPACES)
        votes, moments, doubles = (np.bincount(groups, marks["belief"] * of) for of in (1, marks["x"], marks["double"]))
        xs = moments / votes
        starts, ends = (
            (np.abs(dots["x"] - xs[:, None]) < DOTS_REACH_SPACES) @ dots["belief"] > DOTS_BELIEF * len(self.staves)
            for dots in (self.signs(Kind.REPEAT_START), self.signs(Kind.REPEAT_END))
        )
        fields = (xs, np.minimum(votes / len(self.staves), 1), doubles > votes / 2, starts, ends)
        return list(itertools.starmap(Barline, zip(*(field.tolist() for field in fields), strict=True)))


def climb(ladder: np.ndarray, x: np.ndarray) -> np.ndarray:
    """From places like a ladder's first row to places like its second."""
    return x + np.interp(x, ladder[0], ladder[1] - ladder[0])
