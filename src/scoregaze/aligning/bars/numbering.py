"""Numbers the printed bars as a musician counts them. A number that cannot be known stays None."""

from collections.abc import Mapping

import numpy as np

from scoregaze.aligning.bars.pace import SPLIT_BAR_SLACK
from scoregaze.aligning.bars.replays import EXPLAINED_SHARE, Replay
from scoregaze.aligning.bars.stretches import AlignedBar, Stretch
from scoregaze.aligning.bars.timing import is_pickup
from scoregaze.reference.form import first_full_bar, grid_bar, origin_is_clear, repetitions
from scoregaze.reference.model import ON_GRID_QUARTERS

COUNTED, INFERRED, PINNED = "counted", "inferred", "pinned"
STRAY_ONSETS = 2  # so few notes between two stretches are no bar
PACE_BARS = 3  # after the first, which say how long a full one is


Anchor = tuple[AlignedBar, int, str]  # a bar whose number is known, that number, and how it is known


def number_bars(stretches: list[Stretch], replays: list[Replay], pins: Mapping[tuple[int, int], int]) -> None:
    """`stretches` are those of all documents, in the file's order."""
    passages: list[list[AlignedBar]] = []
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
        numbered = [bar for passage in passages for bar in passage if bar.number is not None]
        if anchor := _shown_before(stretch, numbered) or _counted(stretch, replays) or _inferred(stretch, before):
            _count_from(bars, *anchor)
        pinned = [bar for bar in bars if bar.opens_system and (bar.system.page, bar.system.number) in pins]
        for bar in pinned:
            reached = bars if bar is pinned[0] else bars[bars.index(bar) :]
            _count_from(reached, bar, pins[bar.system.page, bar.system.number], PINNED)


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
        half, other_half, full = (bar.length for bar in (before.bars[-1], *stretch.bars[:2]))
        if abs(half + other_half - full) < SPLIT_BAR_SLACK * full:
            stretch.bars[0].count = 0


def _shown_before(stretch: Stretch, numbered: list[AlignedBar]) -> Anchor | None:
    """A bar that another picture shows too."""
    known = [other for other in numbered if other.end is not None]
    same = np.abs(np.subtract.outer([bar.end or 0 for bar in stretch.bars], [bar.end or 0 for bar in known]))
    for mine, theirs in np.argwhere(same < ON_GRID_QUARTERS)[:1]:
        return stretch.bars[mine], known[theirs].number or 0, known[theirs].numbering or INFERRED
    return None


def _counted(stretch: Stretch, replays: list[Replay]) -> Anchor | None:
    """The piece's first bar."""
    first, began, time = stretch.bars[0], stretch.onsets.starts[0], stretch.times[0]
    is_early = (first.start or 0) <= stretch.onsets.reference.notes["start"][0] + ON_GRID_QUARTERS
    opens_file = stretch.start <= STRAY_ONSETS and (first.opens_piece or is_early)
    opens_again = any(replay.covers(time) and replay.move(time) <= began for replay in replays)
    if first.system.cut_left or not (opens_file or opens_again):
        return None
    full_length = np.median([bar.length for bar in stretch.bars[1 : 1 + PACE_BARS] or [first]])
    return first, 0 if is_pickup(first, stretch, float(full_length)) else 1, COUNTED


def _inferred(stretch: Stretch, before: Stretch | None) -> Anchor | None:
    """The stretch's first bar, by the file's grid."""
    reference, first = stretch.onsets.reference, stretch.bars[0]
    if not stretch.on_grid or first.start is None:
        return None
    here = int(grid_bar(reference, first.start))
    last = before.bars[-1] if before else None
    known_bar, known_number = first_full_bar(reference), 1
    if last is not None:
        if last.number is None or last.start is None:
            return None
        known_bar, known_number = int(grid_bar(reference, last.start)), last.number
    elif not origin_is_clear(reference):
        return None
    # What the file plays twice, out of sight, may be printed once or twice.
    if any(start <= here and stop > known_bar + 1 for start, stop in repetitions(reference)):
        return None
    return first, known_number + here - known_bar, INFERRED


def _count_from(bars: list[AlignedBar], anchor: AlignedBar, number: int, numbering: str) -> None:
    def step(bar: AlignedBar, following: AlignedBar) -> int | None:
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
