"""The order in which bars are played, by their repeat signs, endings and jumps. Pages and score files share it."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

LONGEST_ENDING_BARS = 16


class Jump(StrEnum):
    # At a bar's start
    SEGNO = auto()
    CODA = auto()
    # At its end
    DA_CAPO = auto()
    DAL_SEGNO = auto()
    FINE = auto()
    TO_CODA = auto()


@dataclass(frozen=True, kw_only=True)
class SignedBar:
    starts_piece: bool = False
    repeat_start: bool = False
    repeat_end: bool = False
    ending: int = 0  # the number of the ending that it is in
    signs: frozenset[Jump] = frozenset()


def order_of_play(bars: Sequence[SignedBar]) -> list[int]:
    """Indices of the bars, with each repeat and jump taken once. After a jump, repeats are not taken again."""
    order: list[int] = []
    taken: set[int] = set()  # the bars whose repeat sign has been obeyed
    index = piece = section = 0
    jumped_from, has_fine = None, False
    while index < len(bars):
        bar, ending = bars[index], _ending(bars, index)
        section = index if bar.starts_piece or bar.repeat_start else section
        piece = index if bar.starts_piece and jumped_from is None and not has_fine else piece  # a trio is no new piece
        if ending and index + len(ending) - 1 in taken:
            index += len(ending)
            continue
        order.append(index)
        index, has_fine = index + 1, has_fine or Jump.FINE in bar.signs
        if jumped_from is not None:
            has_coda = any(Jump.CODA in one.signs for one in bars[jumped_from + 1 : jumped_from + 2])
            at_coda_sign = has_coda and index <= jumped_from and Jump.CODA in bars[index].signs
            if at_coda_sign or bar.signs & {Jump.TO_CODA, Jump.FINE} or index > jumped_from:
                index = section = jumped_from + 1
                jumped_from, has_fine = None, False
        elif bar.repeat_end and index - 1 not in taken:
            taken.add(index - 1)
            index = section
        elif bar.signs & {Jump.DA_CAPO, Jump.DAL_SEGNO} and not any(one.repeat_end for one in ending):
            segnos = (at for at in range(piece, index) if Jump.SEGNO in bars[at].signs and Jump.DAL_SEGNO in bar.signs)
            jumped_from, index = index - 1, next(segnos, piece)
        elif bar.repeat_end or (len(ending) == 1):
            section = index
    return order


def _ending(bars: Sequence[SignedBar], index: int) -> list[SignedBar]:
    """The rest of the ending that a bar is in."""
    ahead = bars[index : index + LONGEST_ENDING_BARS] if bars[index].ending else ()
    return list(itertools.takewhile(lambda bar: bar.ending == bars[index].ending, ahead))
