"""The form of a transcription: its endings and its bar numbers."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from scoregaze.notation.transcription import Bar
from scoregaze.repeats import LONGEST_ENDING_BARS

NEAR_NUMBERS = 2  # on either side
MISCOUNT_BARS = 1  # a lone printed number is believed if the count is this near it


def with_endings(bars: Sequence[Bar], brackets: Sequence[int | None]) -> list[Bar]:
    """`brackets` has the number of the bracket that starts at each bar. An ending runs to its repeat sign."""
    marked = list(bars)
    for first in (index for index, number in enumerate(brackets) if number is not None):
        follows = marked[first - 1].ending if first and marked[first - 1].repeat_end else 0
        ahead = range(first, min(first + LONGEST_ENDING_BARS, len(bars)))
        last = next((index for index in ahead if bars[index].repeat_end), None)
        is_own = last is not None and not any(
            bars[index].repeat_start or brackets[index] is not None for index in range(first + 1, last + 1)
        )
        if not follows and is_own and last is not None:
            marked[first : last + 1] = [replace(bar, ending=1) for bar in marked[first : last + 1]]
            if last + 1 < len(bars):  # its bracket is often short, or out of sight on the next line
                marked[last + 1] = replace(marked[last + 1], ending=2)
        elif follows and is_own and last is not None and last + 1 < len(bars) and brackets[last + 1] is not None:
            marked[first : last + 1] = [replace(bar, ending=follows + 1) for bar in marked[first : last + 1]]
            marked[last + 1] = replace(marked[last + 1], ending=follows + 2)
    return marked


def with_numbers(bars: Sequence[Bar], printed: Sequence[int | None]) -> list[Bar]:
    """Counts each piece from its start, and follows the printed numbers that bear each other out."""
    starts = [index for index, bar in enumerate(bars) if bar.starts_piece or not index]
    numbered = []
    for first, stop in itertools.pairwise([*starts, len(bars)]):
        own, counted = bars[first:stop], _counted(bars[first:stop])
        believed = believed_offsets(counted, printed[first:stop], [not bar.place for bar in own], is_anchored=True)
        offset = next(iter(believed.values()), 0)
        for index, bar in enumerate(own):
            offset = believed.get(index, offset)
            numbered.append(replace(bar, number=max(counted[index] + offset, 0)))
    return numbered


def believed_offsets(
    counted: Sequence[int], printed: Sequence[int | None], opens_system: Sequence[bool], is_anchored: bool
) -> dict[int, int]:
    """By bar, how far the printed numbers that bear each other out are from the count.

    Fingerings pass for bar numbers, so those inside a system need more support, unless they are round.
    """
    seen: list[tuple[int, int]] = []
    for index, number in enumerate(printed):
        if number:
            before = seen[-1][1] if seen else 0
            # The binding or the picture's edge can hide a number's first digits.
            is_tail = (seen or is_anchored) and str(counted[index] + before).endswith(str(number))
            seen.append((index, before if is_tail else number - counted[index]))
    offsets, believed = [offset for _, offset in seen], {}
    for place, (index, offset) in enumerate(seen):
        is_usual = opens_system[index] or (counted[index] + offset) % 5 == 0
        support = offsets[max(place - NEAR_NUMBERS, 0) : place + NEAR_NUMBERS + 1].count(offset)
        support += is_anchored and (not offset or (len(seen) == 1 and abs(offset) <= MISCOUNT_BARS))
        if support > (1 if is_usual else 3):
            believed[index] = offset
    return believed


def _counted(bars: Sequence[Bar]) -> list[int]:
    """A pickup is 0, and the two halves of a bar that a repeat or a line's end divides share a number."""
    numbers = [0 if bars[0].adds_up and bars[0].quarters < bars[0].meter.quarters else 1]
    for before, bar in itertools.pairwise(bars):
        is_upbeat = bar.adds_up and bar.quarters < bar.meter.quarters
        completes = is_upbeat and before.quarters + bar.quarters == bar.meter.quarters and len(numbers) > 1
        numbers.append(numbers[-1] + before.count - completes)
    return numbers
