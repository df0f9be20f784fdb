"""Numbers the printed bars: by the printed numbers, else by counting from the piece's start, else by the file's grid.

A number that cannot be known stays None.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scoregaze.aligning.bars.replays import EXPLAINED_SHARE, Replay
from scoregaze.aligning.bars.stretches import UNKNOWN_CHANCE, AlignedBar, Stretch
from scoregaze.aligning.bars.timing import BarsBySystem
from scoregaze.notation.form import believed_offsets
from scoregaze.notation.score import PrintedSystem
from scoregaze.reference.form import first_full_bar, grid_bar, origin_is_clear, repetitions
from scoregaze.reference.model import ON_GRID_QUARTERS

COUNTED, INFERRED, PINNED = "counted", "inferred", "pinned"
INFERRED_CHANCE = 0.97  # the file may have an introduction that is out of sight
STRAY_ONSETS = 2  # so few notes before the first bar are no bar
INTRODUCTION_SEC = 45
INDENT_SPACES = 2.5
LOST_STAFF_SPACES = 11  # a gap between two systems needs this much more for each staff of one that was not seen


class _Anchor(NamedTuple):
    """A bar whose number is known."""

    bar: AlignedBar
    number: int
    numbering: str = COUNTED
    chance: float = 1


@dataclass
class _Passage:
    """Printed bars with none out of sight between them."""

    bars: list[AlignedBar]
    stretches: list[Stretch]
    follows_an_end: bool  # of another piece, in print


def number_bars(
    documents: list[BarsBySystem], stretches: list[Stretch], replays: list[Replay], pins: Mapping[tuple[int, int], int]
) -> None:
    stretch_of = {bar: stretch for stretch in stretches for bar in stretch.bars}
    found = [passage for bars in documents for passage in _passages(bars, stretch_of, replays)]
    passages: list[_Passage] = []
    for passage in sorted(found, key=lambda one: one.stretches[0].times if one.stretches else (np.inf,)):
        if passages and _goes_on(passages[-1], passage, replays):
            passages[-1].bars += passage.bars
            passages[-1].stretches += passage.stretches
        else:
            passages.append(passage)
    for index, passage in enumerate(passages):
        bars, earlier = passage.bars, passages[:index]
        anchor = (
            _start(passage, replays) or _shown_before(bars, earlier) or _stated(passage) or _inferred(passage, earlier)
        )
        pinned = [bar for bar in bars if bar.opens_system and (bar.system.page, bar.system.number) in pins]
        anchors = [_Anchor(bar, pins[bar.system.page, bar.system.number], PINNED) for bar in pinned]
        anchors = anchors or _printed(bars, anchor) or ([anchor] if anchor else [])
        _count_from(bars, anchors)


def _passages(
    bars: BarsBySystem, stretch_of: Mapping[AlignedBar, Stretch], replays: list[Replay]
) -> Iterator[_Passage]:
    own: list[AlignedBar] = []
    follows_an_end = False
    for system_bars in [*bars.values(), []]:
        last, first = own[-1] if own else None, system_bars[0] if system_bars else None
        around = [stretch_of.get(bar) if bar else None for bar in (last, first)]
        is_end = bool(last and first and _ends_piece(last, first, *around))
        if last and (not first or is_end or _hides_bars(last, first, *around, replays)):
            yield _Passage(own, list(dict.fromkeys(filter(None, map(stretch_of.get, own)))), follows_an_end)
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


def _goes_on(before: _Passage, passage: _Passage, replays: list[Replay]) -> bool:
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


def _start(passage: _Passage, replays: list[Replay]) -> _Anchor | None:
    """The piece's first bar. A meter sign alone may be a change of meter, if the file has long been playing."""
    first, stretch = passage.bars[0], passage.stretches[0] if passage.stretches else None
    is_start = passage.follows_an_end or first.opens_piece
    if stretch and not passage.follows_an_end:
        reference, began, time = stretch.onsets.reference, stretch.onsets.starts[0], stretch.times[0]
        is_early = (stretch.bars[0].start or 0) <= reference.notes["start"][0] + ON_GRID_QUARTERS
        opens_file = stretch.start <= STRAY_ONSETS and (first.opens_piece or is_early)
        opens_again = any(replay.covers(time) and replay.move(time) <= began for replay in replays)
        is_start &= (
            not stretch.is_close
            or bool(np.ptp(reference.seconds(np.array([began, time]))) < INTRODUCTION_SEC)
            or _is_indented(passage.bars)
        )
        is_start |= stretch.bars[0] is first and (opens_file or opens_again)
    return _Anchor(first, 0 if first.is_short else 1) if is_start and not first.system.cut_left else None


def _is_indented(bars: list[AlignedBar]) -> bool:
    widths = [system.staves[0].right - system.staves[0].left for system in dict.fromkeys(bar.system for bar in bars)]
    return len(widths) > 1 and widths[0] < widths[1] - INDENT_SPACES


def _shown_before(bars: list[AlignedBar], earlier: list[_Passage]) -> _Anchor | None:
    """A bar that another picture shows too."""
    known = [bar for passage in earlier for bar in passage.bars if bar.end is not None and bar.number is not None]
    own = [bar for bar in bars if bar.end is not None]
    apart = np.abs(np.subtract.outer([bar.end or 0 for bar in own], [bar.end or 0 for bar in known]))
    for mine, theirs in np.argwhere(apart < ON_GRID_QUARTERS)[:1]:
        other = known[theirs]
        return _Anchor(own[mine], other.number or 0, other.numbering or INFERRED, other.number_chance)
    return None


def _stated(passage: _Passage) -> _Anchor | None:
    """A score file has the numbers of its bars."""
    stretch = next((one for one in passage.stretches if one.on_grid), None)
    if not stretch or not len(numbers := stretch.onsets.reference.bar_numbers):
        return None
    place = int(grid_bar(stretch.onsets.reference, stretch.bars[0].start or 0))
    return _Anchor(stretch.bars[0], int(numbers[min(place, len(numbers) - 1)]), INFERRED)


def _inferred(passage: _Passage, earlier: list[_Passage]) -> _Anchor | None:
    """The first bar that is played, by the file's grid."""
    if not passage.stretches or not (stretch := passage.stretches[0]).on_grid or not stretch.is_close:
        return None
    reference, first = stretch.onsets.reference, stretch.bars[0]
    here, known_bar, known_number = int(grid_bar(reference, first.start or 0)), first_full_bar(reference), 1
    if before := max((one for other in earlier for one in other.stretches), key=lambda one: one.times[1], default=None):
        if (last := before.bars[-1]).number is None:
            return None
        known_bar, known_number = int(grid_bar(reference, last.start or 0)), last.number
    elif not origin_is_clear(reference):
        return None
    # What the file plays twice, out of sight, may be printed once or twice.
    if any(start <= here and stop > known_bar + 1 for start, stop in repetitions(reference)):
        return None
    return _Anchor(first, known_number + here - known_bar, INFERRED, INFERRED_CHANCE)


def _counts(bars: list[AlignedBar]) -> list[int]:
    """Each bar's number, less the first's."""
    steps = (max(bar.count, 1) - (following.count == 0) for bar, following in itertools.pairwise(bars))
    return list(itertools.accumulate(steps, initial=0))


def _printed(bars: list[AlignedBar], anchor: _Anchor | None) -> list[_Anchor]:
    counted = _counts(bars)
    if anchor:
        counted = [count - counted[bars.index(anchor.bar)] + anchor.number for count in counted]
    printed, opens = [bar.signs.number for bar in bars], [bar.opens_system for bar in bars]
    believed = believed_offsets(counted, printed, opens, is_anchored=anchor is not None)
    anchors = [_Anchor(bars[index], counted[index] + offset) for index, offset in believed.items()]
    # The bars before a miscount keep their numbers from the start. A larger offset is how the edition counts.
    is_miscount = anchor and anchor.numbering == COUNTED and believed and abs(next(iter(believed.values()))) <= 2
    return [anchor, *anchors] if anchor and is_miscount and bars.index(anchor.bar) < min(believed) else anchors


def _count_from(bars: list[AlignedBar], anchors: list[_Anchor]) -> None:
    """Each bar counts from the last anchor before it, or else the first. It is doubtful if the next disagrees."""
    if not anchors:
        return
    counts, places = _counts(bars), {bar: index for index, bar in enumerate(bars)}
    doubts = np.append(0, np.cumsum(-np.log([bar.count_chance for bar in bars])))
    ats = [places[anchor.bar] for anchor in anchors]
    offsets = [anchor.number - counts[at] for anchor, at in zip(anchors, ats, strict=True)]
    for index, bar in enumerate(bars):
        own = max(int(np.searchsorted(ats, index, "right")) - 1, 0)
        anchor, at = anchors[own], ats[own]
        chance = anchor.chance * float(np.exp(-abs(doubts[index] - doubts[at])))
        if own + 1 < len(anchors) and index > at and anchor.numbering != PINNED:
            miscounted = (doubts[index] - doubts[at]) / (doubts[ats[own + 1]] - doubts[at])
            chance = 1 if offsets[own + 1] == offsets[own] else 1 - float(miscounted)
        if counts[index] + offsets[own] >= 0 and chance > 2 * UNKNOWN_CHANCE:
            bar.number, bar.numbering, bar.number_chance = counts[index] + offsets[own], anchor.numbering, chance
