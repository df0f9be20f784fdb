"""Printed bars, gathered into stretches that the file plays straight through."""

import itertools
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scoregaze.aligning.model.phrases import INSERTED, SLACK_ONSETS, Phrase, Placement, Placements, phrases_of
from scoregaze.notation.pitches import is_struck
from scoregaze.notation.score import Barline, PrintedSystem
from scoregaze.notation.signs import BarSigns
from scoregaze.reference.onsets import Onsets

LEAD_SPACES = 2.7  # from a barline to a note on the downbeat, at most
HEADER_LEAD_SPACES = 4.6  # the same, from the middle of a system's last opening sign
ACCIDENTAL_SPACES = 1.3
UNKNOWN_CHANCE = 0.01  # of a count, or a number, that is only a guess


@dataclass(eq=False)
class AlignedBar:
    system: PrintedSystem
    left: Barline
    right: Barline
    onsets: np.ndarray  # for each of its columns, or INSERTED
    start: float | None = None  # in quarters; None if the file does not play it
    end: float | None = None
    count: int = 1  # bars that it stands for: more for a multi-bar rest, 0 for the second half of a split bar
    lead_quarters: float | None = None  # from its start to its first note, in the file
    quarters: float | None = None  # its printed length
    is_short: bool = False  # against its meter
    count_chance: float = 1  # that its count is right
    signs: BarSigns = field(default_factory=BarSigns)
    number: int | None = None
    numbering: str | None = None
    number_chance: float = 1

    @property
    def length(self) -> float:
        return 0 if self.start is None or self.end is None else self.end - self.start

    @cached_property
    def columns(self) -> slice:
        return slice(*np.searchsorted(self.system.columns_x, (self.left.x, self.right.x)).tolist())

    @cached_property
    def struck(self) -> np.ndarray:
        return self.onsets[self.onsets != INSERTED]

    @cached_property
    def on_beats(self) -> np.ndarray:
        """Its struck onsets without those of grace notes, which may come before the barline."""
        main = self.onsets[(self.onsets != INSERTED) & ~self.system.grace_columns[self.columns]]
        return main if len(main) else self.struck

    @property
    def is_multi_rest(self) -> bool:
        return not len(self.struck) and any(self.left.x < x < self.right.x for x in self.system.multi_rests_x)

    @property
    def opens_system(self) -> bool:
        return self.left is self.system.barlines[0]

    @property
    def opens_piece(self) -> bool:
        return self.system.opens_with_meter and self.opens_system

    def lead_spaces(self) -> float:
        """How much further in than a downbeat its first struck column stands: over 0 leaves room for a rest."""
        column = self.columns.start + int(np.argmax(self.onsets != INSERTED))
        heads = self.system.heads
        first, own, stop = np.searchsorted(heads["column"], (self.columns.start, column, column + 1))
        if np.any((heads["belief"][first:own] > 0.5) & (heads["small"][first:own] < 0.5)):
            return np.inf
        signs = min(heads["signed"][own:stop].sum(), 2) + self.left.repeat_start
        downbeat_x = self.system.music_x + HEADER_LEAD_SPACES if self.opens_system else self.left.x + LEAD_SPACES
        return float(self.system.columns_x[column] - downbeat_x - ACCIDENTAL_SPACES * signs)


@dataclass(eq=False)
class Stretch:
    onsets: Onsets
    bars: list[AlignedBar]
    start: int  # positions in the file
    end: int
    follows: Stretch | None = None  # the stretch before it in print, if nothing but `unplayed` lies between
    unplayed: list[AlignedBar] = field(default_factory=list)
    on_grid: bool = False  # its barlines are the file's
    is_close: bool = True  # the file is the printed music, and no other arrangement

    @property
    def times(self) -> tuple[float, float]:
        """When its first onset is, and the first after it."""
        return float(self.onsets.position_times[self.start]), float(self.onsets.position_times[self.end])

    @property
    def closes_file(self) -> bool:
        """The rest of the piece's last bar need not have been matched."""
        return bool(np.sum(~self.onsets.rolled[self.end :]) <= SLACK_ONSETS * self.bars[-1].right.double)

    def barline(self, index: int) -> Barline:
        """The one before that bar. Between two systems, the first's last."""
        return self.bars[index - 1].right if index else self.bars[0].left

    def barline_windows(self) -> tuple[np.ndarray, np.ndarray]:
        """For each barline: the onset that it comes after, and the one that it comes no later than."""
        starts, struck = self.onsets.starts, [bar.on_beats for bar in self.bars]
        chords = np.flatnonzero(~self.onsets.rolled)  # the rest of a rolled chord is not the next bar's first onset
        first = chords[np.searchsorted(chords, self.start, "right") - 1]
        before = starts[first - 1] if first else -1.0
        after = np.inf if self.closes_file else starts[chords[np.searchsorted(chords, self.end)]]
        lasts = [before, *(starts[own[-1]] if len(own) else -1 for own in struck)]
        firsts = [*(starts[own[0]] if len(own) else np.inf for own in struck), after]
        return np.maximum.accumulate(lasts), np.minimum.accumulate(firsts[::-1])[::-1]

    def has_ended(self) -> bool:
        """Whether bars of rest that follow in print are another piece's."""
        return self.end == len(self.onsets) and self.bars[-1].right.double and not self.bars[-1].right.repeat_end

    def runs_into(self, placed: Placement) -> bool:
        return 0 <= placed.start - self.end <= (0 if self.bars[-1].right.repeat_end else SLACK_ONSETS)


def _bars(phrase: Phrase, placed: Placement | None) -> list[AlignedBar]:
    onsets = placed.onsets if placed else np.full(len(phrase), INSERTED)
    cuts = np.searchsorted(phrase.system.columns_x[phrase.columns], [barline.x for barline in phrase.barlines[1:-1]])
    return [
        AlignedBar(phrase.system, *sides, own)
        for sides, own in zip(itertools.pairwise(phrase.barlines), np.split(onsets, cuts), strict=True)
    ]


def _may_be_ending(bars: list[AlignedBar]) -> bool:
    return any(bar.system.endings for bar in bars) or (bool(bars) and bars[-1].right.repeat_end)


def gather(
    systems: list[PrintedSystem], placements: Placements, onsets: Onsets
) -> tuple[list[Stretch], list[AlignedBar]]:
    """The stretches of one document, and all its bars that are in none."""
    stretches: list[Stretch] = []
    others: list[AlignedBar] = []
    unplayed: list[AlignedBar] = []  # since the last stretch
    resting: list[AlignedBar] = []  # bars without a struck note, since the last with one
    for phrase in phrases_of(systems):
        placed, last = placements.get(phrase), stretches[-1] if stretches else None
        bars = _bars(phrase, placed)
        if placed is None and not np.any(is_struck(phrase.system.heads[phrase.heads])):
            (last.bars if last and not unplayed and not last.has_ended() else resting).extend(bars)
        elif placed is None:
            unplayed += resting + bars
            resting = []
        else:
            if last and not unplayed and last.runs_into(placed):
                last.bars += resting + bars
                last.end = placed.end
            else:
                is_ending = _may_be_ending(unplayed)
                follows = last if not unplayed or is_ending or (last and placed.start == last.end) else None
                skipped = unplayed if is_ending else []
                stretches.append(Stretch(onsets, resting + bars, placed.start, placed.end, follows, skipped))
            others += unplayed
            unplayed, resting = [], []
    return stretches, others + unplayed + resting
