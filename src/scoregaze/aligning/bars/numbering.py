"""Numbers the printed bars: by the printed numbers, else by counting from the piece's start, else by the file's grid.

A number that cannot be known stays None.
"""

import itertools
from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from scoregaze.aligning.bars.passages import STRAY_ONSETS, Passage, find_passages
from scoregaze.aligning.bars.replays import Replay
from scoregaze.aligning.bars.stretches import UNKNOWN_CHANCE, AlignedBar, Stretch
from scoregaze.aligning.bars.timing import BarsBySystem
from scoregaze.notation.form import believed_offsets
from scoregaze.reference.form import first_full_bar, grid_bar, origin_is_clear, repetitions
from scoregaze.reference.model import ON_GRID_QUARTERS

COUNTED, INFERRED, PINNED = "counted", "inferred", "pinned"
INFERRED_CHANCE = 0.97  # the file may have an introduction that is out of sight
INTRODUCTION_SEC = 45
INDENT_SPACES = 2.5
VERSE_ONSETS, MOTIF_ONSETS, VERSE_SHARE = 60, 4, 0.6


class _Anchor(NamedTuple):
    """A bar whose number is known."""

    bar: AlignedBar
    number: int
    numbering: str = COUNTED
    chance: float = 1


def number_bars(
    documents: list[BarsBySystem], stretches: list[Stretch], replays: list[Replay], pins: Mapping[tuple[int, int], int]
) -> None:
    passages = find_passages(documents, stretches, replays)
    for index, passage in enumerate(passages):
        bars, earlier = passage.bars, passages[:index]
        anchor = (
            _start(passage, replays) or _shown_before(bars, earlier) or _stated(passage) or _inferred(passage, earlier)
        )
        pinned = [bar for bar in bars if bar.opens_system and (bar.system.page, bar.system.number) in pins]
        anchors = [_Anchor(bar, pins[bar.system.page, bar.system.number], PINNED) for bar in pinned]
        anchors = anchors or _printed(bars, anchor) or ([anchor] if anchor else [])
        _count_from(bars, anchors)


def _start(passage: Passage, replays: list[Replay]) -> _Anchor | None:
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
            or _has_verses(stretch)
        )
        is_start |= stretch.bars[0] is first and (opens_file or opens_again)
    return _Anchor(first, 0 if first.is_short else 1) if is_start and not first.system.cut_left else None


def _has_verses(stretch: Stretch) -> bool:
    """Whether the file has played much the same tune already, from within an introduction's length of its start."""
    onsets = stretch.onsets
    tune = np.maximum.reduceat(onsets.notes["pitch"], onsets.first_note[:-1]) % 12
    early = min(int(np.searchsorted(onsets.starts_sec, onsets.starts_sec[0] + INTRODUCTION_SEC)), stretch.start)
    own = tune[stretch.start : stretch.start + VERSE_ONSETS]
    blocks = SequenceMatcher(None, tune[: min(early + len(own), stretch.start)].tolist(), own.tolist(), False)
    shared = sum(block.size for block in blocks.get_matching_blocks() if block.size >= MOTIF_ONSETS)
    return shared > VERSE_SHARE * len(own)


def _is_indented(bars: list[AlignedBar]) -> bool:
    widths = [system.staves[0].right - system.staves[0].left for system in dict.fromkeys(bar.system for bar in bars)]
    return len(widths) > 1 and widths[0] < widths[1] - INDENT_SPACES


def _shown_before(bars: list[AlignedBar], earlier: list[Passage]) -> _Anchor | None:
    """A bar that another picture shows too."""
    known = [bar for passage in earlier for bar in passage.bars if bar.end is not None and bar.number is not None]
    own = [bar for bar in bars if bar.end is not None]
    apart = np.abs(np.subtract.outer([bar.end or 0 for bar in own], [bar.end or 0 for bar in known]))
    for mine, theirs in np.argwhere(apart < ON_GRID_QUARTERS)[:1]:
        other = known[theirs]
        return _Anchor(own[mine], other.number or 0, other.numbering or INFERRED, other.number_chance)
    return None


def _stated(passage: Passage) -> _Anchor | None:
    """A score file has the numbers of its bars."""
    stretch = next((one for one in passage.stretches if one.on_grid), None)
    if not stretch or not len(numbers := stretch.onsets.reference.bar_numbers):
        return None
    place = int(grid_bar(stretch.onsets.reference, stretch.bars[0].start or 0))
    return _Anchor(stretch.bars[0], int(numbers[min(place, len(numbers) - 1)]), INFERRED)


def _inferred(passage: Passage, earlier: list[Passage]) -> _Anchor | None:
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
