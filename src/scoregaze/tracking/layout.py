"""Moves systems between paper and frame. All their points lie in one array, so a frame costs one call of the warp."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from scoregaze.result import Measure, Note, Point, Staff, System, UnmatchedHead
from scoregaze.shapes import places

PointMap = Callable[[np.ndarray], np.ndarray]


class Layout:
    def __init__(self, outline: list[Point], systems: Sequence[System]) -> None:
        self._outline_length, self._systems = len(outline), systems
        heads: list[Note | UnmatchedHead] = []
        for system in systems:
            heads += [*system.notes, *system.unmatched]
        middles = [point for system in systems for staff in system.staves for point in staff.lines[2]]
        curves = [point for system in systems for curve in _curves(system) for point in curve]
        feet = [[head.x, head.y + (head.size or 0)] for head in heads]
        self._tested = len(heads) + len(middles)
        self._head_count = len(heads)
        self._points = np.concatenate([places(heads), np.array([*middles, *outline, *curves, *feet])])

    def moved(
        self, move: PointMap, shows: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    ) -> tuple[list[Point], list[System]]:
        """The outline and the systems. `shows` says, from points before and after the move, which are to be kept."""
        points, heads = move(self._points), self._head_count
        feet = len(points) - heads
        tested = slice(self._tested)
        kept = shows(self._points[tested], points[tested]).tolist() if shows else [True] * self._tested
        sizes = iter(np.hypot(*(points[feet:] - points[:heads]).T).round(1).tolist())
        points = points.round(2)
        spots = zip(*points[:heads].T.tolist(), kept, strict=False)
        middles, curves = iter(kept[heads:]), iter(points[self._tested : feet].tolist())
        outline = _take(curves, self._outline_length)
        systems = []
        for system in self._systems:
            notes = [
                _moved(note, x=x, y=y, size=size)
                for note, (x, y, is_kept), size in zip(system.notes, spots, sizes, strict=False)
                if is_kept
            ]
            unmatched = [
                _moved(head, x=x, y=y, size=size)
                for head, (x, y, is_kept), size in zip(system.unmatched, spots, sizes, strict=False)
                if is_kept
            ]
            staves = [Staff([_take(curves, len(line)) for line in staff.lines], staff.part) for staff in system.staves]
            measures = [_moved(bar, outline=_take(curves, len(bar.outline))) for bar in system.measures]
            if any(list(itertools.islice(middles, sum(len(staff.lines[2]) for staff in staves)))) or notes:
                systems.append(replace(system, staves=staves, measures=measures, notes=notes, unmatched=unmatched))
        return outline, systems


def _curves(system: System) -> list[list[Point]]:
    return [*(line for staff in system.staves for line in staff.lines), *(bar.outline for bar in system.measures)]


def _take(points: Iterator[Point], count: int) -> list[Point]:
    return list(itertools.islice(points, count))


def _moved[Part: (Note, UnmatchedHead, Measure)](part: Part, **places: object) -> Part:
    """`dataclasses.replace` does the same, at four times the cost."""
    moved = object.__new__(type(part))
    moved.__dict__ = vars(part) | places
    return moved
