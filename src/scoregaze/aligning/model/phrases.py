"""Cuts systems into phrases wherever the music may jump."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from scoregaze.notation.score import Barline, PrintedSystem

UNSEEN_ENDING_BARS = (1, 2)  # the bars before a repeat sign may be a first ending whose bracket was not seen
INSERTED = -1  # in place of an onset, for a column without one
SLACK_ONSETS = 3  # so few between two phrases are no jump


@dataclass(frozen=True)
class Phrase:
    """Bars of one system that are played without a jump."""

    system: PrintedSystem
    first_bar: int  # of the system, from 0
    barlines: tuple[Barline, ...] = field(compare=False)
    columns: slice = field(compare=False)
    heads: slice = field(compare=False)

    @property
    def is_ending(self) -> bool:
        return self.first_bar in self.system.endings

    @property
    def head_columns(self) -> np.ndarray:
        """Each head's column, counted from the phrase's first."""
        return self.system.heads["column"][self.heads] - self.columns.start

    def __len__(self) -> int:
        return int(self.columns.stop - self.columns.start)


@dataclass(frozen=True)
class Placement:
    """Where a phrase is in the reference."""

    start: int  # positions
    end: int
    onsets: np.ndarray  # for each column, or INSERTED
    score: float


Placements = dict[Phrase, Placement]  # in the order of print, without the phrases that are not in the reference


def phrases_of(systems: Iterable[PrintedSystem]) -> list[Phrase]:
    """An ossia has none."""
    return [phrase for system in systems if not system.is_ossia for phrase in _phrases(system)]


def _phrases(system: PrintedSystem) -> Iterable[Phrase]:
    cuts = {0, len(system.barlines) - 1, *system.endings}
    for index, barline in enumerate(system.barlines):
        if barline.double or barline.is_repeat:
            cuts.add(index)
        if barline.repeat_end:
            cuts.update(max(index - back, 0) for back in UNSEEN_ENDING_BARS)
    columns = system.columns_x.searchsorted([barline.x for barline in system.barlines]).tolist()
    heads = system.heads["column"].searchsorted(columns).tolist()
    for first, last in itertools.pairwise(sorted(cuts)):
        spans = slice(columns[first], columns[last]), slice(heads[first], heads[last])
        yield Phrase(system, first, system.barlines[first : last + 1], *spans)
