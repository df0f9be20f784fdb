"""Numbers the printed bars as a musician counts them. A number that cannot be known stays None."""

from collections.abc import Mapping

import numpy as np

from scoregaze.decode.bars import Bar, Stretch
from scoregaze.decode.replays import EXPLAINED_SHARE, Replay
from scoregaze.decode.timing import is_pickup
from scoregaze.piece.form import first_full_bar, grid_bar, origin_is_clear, repetitions
from scoregaze.piece.onsets import ON_GRID_QUARTERS

COUNTED, INFERRED, PINNED = "counted", "inferred", "pinned"
STRAY_ONSETS = 2  # so few notes between two stretches are no bar


def number_bars(stretches: list[Stretch], replays: list[Replay], pins: Mapping[tuple[int, int], int]) -> None:
    """`stretches` are those of all documents, in the file's order."""
    passages: list[list[Bar]] = []
    openers: list[tuple[Stretch, Stretch | None]] = []
    for index, stretch in enumerate(stretches):
        before = max(stretches[:index], key=lambda other: other.times[1], default=None)
        if before and passages[-1][-1] is before.bars[-1] and _comes_next(before, stretch, replays):
            _note_split_bar(before, stretch)
            passages[-1] += (stretch.unplayed if stretch.follows is before else []) + stretch.bars
        else:
            passages.append(list(stretch.bars))
            openers.append((stretch, before))
    for bars, (stretch, before) in zip(passages, openers, strict=True):
        if anchor := _anchor(
            stretch, before, replays, [bar for earlier in passages for bar in earlier if bar.number is not None]
        ):
            _count_from(bars, *anchor)
        pinned = [bar for bar in bars if bar.left is bar.line.barlines[0] and (bar.line.page, bar.line.number) in pins]
        for bar in pinned:
            _count_from(
                bars if bar is pinned[0] else bars[bars.index(bar) :], bar, pins[bar.line.page, bar.line.number], PINNED
            )


def _comes_next(before: Stretch, stretch: Stretch, replays: list[Replay]) -> bool:
    """Whether no printed bar that the file plays lies between the two."""
    starts = stretch.onsets.starts
    low, high = before.bars[-1].end or 0, stretch.bars[0].start or 0
    if before.times[1] == stretch.times[0] and not stretch.on_grid:
        return True
    if high < low - ON_GRID_QUARTERS:
        return False
    between = starts[(starts > low - ON_GRID_QUARTERS) & (starts < high - ON_GRID_QUARTERS)]
    if not len(between):
        return high - low < 2 * ON_GRID_QUARTERS or stretch.follows is before or not stretch.on_grid
    replayed = np.zeros(len(between), bool)
    for replay in replays:
        replayed |= (between >= replay.again[0]) & (between <= replay.again[-1])
    return bool(replayed.mean() >= EXPLAINED_SHARE or (stretch.follows is before and before.bars[-1].right.repeat_end))


def _note_split_bar(before: Stretch, stretch: Stretch) -> None:
    """Off the grid, a bar split by a repeat sign shows only in the lengths of its halves."""
    if not stretch.on_grid and not stretch.unplayed and len(stretch.bars) > 1:
        half, other_half, full = ((bar.end or 0) - (bar.start or 0) for bar in (before.bars[-1], *stretch.bars[:2]))
        if abs(half + other_half - full) < 0.15 * full:
            stretch.bars[0].count = 0


def _anchor(
    stretch: Stretch, before: Stretch | None, replays: list[Replay], numbered: list[Bar]
) -> tuple[Bar, int, str] | None:
    """A bar of the stretch whose number is known, that number, and how it is known."""
    piece, first = stretch.onsets.piece, stretch.bars[0]
    assert first.start is not None and first.end is not None
    for bar in stretch.bars:  # another picture shows the same bar
        for other in numbered:
            if (
                other.number is not None
                and other.end is not None
                and abs(other.end - (bar.end or 0)) < ON_GRID_QUARTERS
            ):
                return bar, other.number, other.numbering or INFERRED
    opens_file = stretch.start <= STRAY_ONSETS and (
        first.opens_piece or first.start <= piece.notes["start"][0] + ON_GRID_QUARTERS
    )
    opens_file |= any(
        replay.covers(stretch.times[0]) and replay.move(stretch.times[0]) <= stretch.onsets.starts[0]
        for replay in replays
    )
    if opens_file and not first.line.cut_left:
        lengths = [(bar.end or 0) - (bar.start or 0) for bar in stretch.bars[1:4]] or [first.end - first.start]
        return first, 0 if is_pickup(first, stretch, float(np.median(lengths))) else 1, COUNTED
    if not stretch.on_grid:
        return None
    here = int(grid_bar(piece, first.start))
    last = before.bars[-1] if before else None
    known_bar, known_number = first_full_bar(piece), 1
    if last is not None:
        if last.number is None or last.start is None:
            return None
        known_bar, known_number = int(grid_bar(piece, last.start)), last.number
    elif not origin_is_clear(piece):
        return None
    # What the file plays twice, out of sight, may be printed once or twice.
    if any(start <= here and stop > known_bar + 1 for start, stop in repetitions(piece)):
        return None
    return first, known_number + here - known_bar, INFERRED


def _count_from(bars: list[Bar], anchor: Bar, number: int, numbering: str) -> None:
    def step(bar: Bar, following: Bar) -> int | None:
        return None if bar.count is None else max(bar.count, 1) - (following.count == 0)

    at = bars.index(anchor)
    anchor.number, anchor.numbering = number, numbering
    for way in (1, -1):
        for index in range(at + way, len(bars) if way > 0 else -1, way):
            known, bar = bars[index - way], bars[index]
            apart = step(known, bar) if way > 0 else step(bar, known)
            if apart is None or known.number is None or known.number + way * apart < 0:
                break
            bar.number, bar.numbering = known.number + way * apart, numbering
