"""Gathers printed bars into passages, through which they can be counted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from scoregaze.aligning.bars.replays import EXPLAINED_SHARE, Replay
from scoregaze.aligning.bars.stretches import AlignedBar, Stretch
from scoregaze.aligning.bars.timing import BarsBySystem
from scoregaze.notation.score import PrintedSystem
from scoregaze.reference.model import ON_GRID_QUARTERS

STRAY_ONSETS = 2  # so few notes before the first bar are no bar
LOST_STAFF_SPACES = 11  # a gap between two systems needs this much more for each staff of one that was not seen


@dataclass
class Passage:
    """Printed bars with none out of sight between them."""

    bars: list[AlignedBar]
    stretches: list[Stretch]
    follows_an_end: bool  # of another piece, in print


def find_passages(documents: list[BarsBySystem], stretches: list[Stretch], replays: list[Replay]) -> list[Passage]:
    """In the file's order, and those that it lacks last."""
    stretch_of = {bar: stretch for stretch in stretches for bar in stretch.bars}
    found = [passage for bars in documents for passage in _passages(bars, stretch_of, replays)]
    passages: list[Passage] = []
    for passage in sorted(found, key=lambda one: one.stretches[0].times if one.stretches else (np.inf,)):
        if passages and _goes_on(passages[-1], passage, replays):
            passages[-1].bars += passage.bars
            passages[-1].stretches += passage.stretches
        else:
            passages.append(passage)
    return passages


def _passages(bars: BarsBySystem, stretch_of: Mapping[AlignedBar, Stretch], replays: list[Replay]) -> Iterator[Passage]:
    own: list[AlignedBar] = []
    follows_an_end = False
    for system_bars in [*bars.values(), []]:
        last, first = own[-1] if own else None, system_bars[0] if system_bars else None
        before, after = (stretch_of.get(bar) if bar else None for bar in (last, first))
        is_end = bool(last and first and _ends_piece(last, first, before, after))
        if last and (not first or is_end or _hides_bars(last, first, before, after, replays)):
            yield Passage(own, list(dict.fromkeys(filter(None, map(stretch_of.get, own)))), follows_an_end)
            own, follows_an_end = [], is_end
        own = own + system_bars


def _ends_piece(last: AlignedBar, first: AlignedBar, before: Stretch | None, after: Stretch | None) -> bool:
    """A trio or a variation may open with a meter after a repeat sign, and is the same piece if the file plays both."""
    if not last.right.double and not last.right.repeat_end:
        return first.opens_piece and after is not None and after.start == 0
    if before and after:
        return first.opens_piece and last.signs.is_heavy and not last.right.repeat_end
    is_edge = (after is not None and after.start <= STRAY_ONSETS) or (before is not None and before.has_ended())
    return is_edge or (first.opens_piece and last.signs.is_heavy)


def _hides_bars(
    last: AlignedBar, first: AlignedBar, before: Stretch | None, after: Stretch | None, replays: list[Replay]
) -> bool:
    """Whether the picture's edge, or a page or system that is missing, comes between two systems' bars."""
    if last.system.cut_right or first.system.cut_left:
        return not (before and after and (before is after or _comes_next(before, after, replays)))
    has_room = (last.system.page, last.system.sheet) != (first.system.page, first.system.sheet) or _has_room(
        last.system, first.system
    )
    return bool(
        has_room
        and before
        and after
        and before is not after
        and before.is_close
        and not _comes_next(before, after, replays)
    )


def _has_room(above: PrintedSystem, below: PrintedSystem) -> bool:
    upper, lower = above.staves[-1], below.staves[0]
    _, steps = upper.curve.place(lower.curve.point(np.array([(lower.left + lower.right) / 2])))
    return bool(-steps[0] / 2 > LOST_STAFF_SPACES * (1 + min(len(above.staves), len(below.staves))))


def _goes_on(before: Passage, passage: Passage, replays: list[Replay]) -> bool:
    """Whether the file says that one picture goes on from another."""
    if not before.stretches or not passage.stretches or passage.follows_an_end:
        return False
    last, first = before.stretches[-1], passage.stretches[0]
    return last.bars[-1] is before.bars[-1] and first.bars[0] is passage.bars[0] and _comes_next(last, first, replays)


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
