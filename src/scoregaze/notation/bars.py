"""Cuts systems into bars, and finds the meter and rhythm of each."""

import bisect
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from scoregaze.notation.rhythm.chords import Chord, find_chords
from scoregaze.notation.rhythm.meters import BarSymbols, Meter, read_rhythms
from scoregaze.notation.rhythm.search import QUARTER_TICKS, Rhythm
from scoregaze.notation.score import Barline, PrintedSystem
from scoregaze.notation.signs import BarSigns, read_signs
from scoregaze.vision.vocabulary import Value

SURE_GRACE = 0.97
SURE_BARLINE = 0.97
LEAD_SPACES = 1.5  # from a barline to the first note

GivenMeters = Sequence[tuple[PrintedSystem, float, Meter]]  # by a user, each at an x in a system


@dataclass(frozen=True, eq=False)
class PrintedBar:
    system: PrintedSystem
    left: Barline
    right: Barline
    chords: list[Chord]
    signs: BarSigns

    @property
    def closes_section(self) -> bool:
        return self.right.double or self.right.is_repeat or not self.right.belief


@dataclass(frozen=True, eq=False)
class SolvedBar:
    printed: PrintedBar
    symbols: BarSymbols
    meter: Meter
    rhythm: Rhythm

    @property
    def quarters(self) -> Fraction:
        return self.rhythm.quarters if self.rhythm.placed else self.meter.quarters

    @property
    def count(self) -> int:
        """More than 1 for a multi-bar rest."""
        return 1 if self.rhythm.placed else self.printed.signs.count

    @property
    def adds_up(self) -> bool:
        quarters, full = self.rhythm.quarters, self.meter.quarters
        return not self.rhythm.placed or quarters == full or (self.symbols.may_be_short and quarters < full)

    def completes(self, before: SolvedBar) -> bool:
        """Whether the two are the halves of one bar, which a repeat sign, a line's end or a stem divides."""
        is_divided = before.printed.closes_section or before.printed.right.belief <= SURE_BARLINE
        is_half = bool(self.rhythm.placed and before.rhythm.placed) and not before.symbols.starts_piece
        return is_divided and is_half and before.quarters + self.quarters == self.meter.quarters


def solve_bars(
    systems: Sequence[PrintedSystem], advice: Mapping[PrintedSystem, np.ndarray] | None = None, meters: GivenMeters = ()
) -> list[SolvedBar]:
    """Where the rhythm shows that a barline was missed, or that a stem was taken for one, the bars are cut again."""
    chords = {system: find_chords(system, (advice or {}).get(system)) for system in systems}
    solved = _solved([bar for system in systems for bar in printed_bars(system, chords[system])], meters)
    mended = {system: set(system.barlines) for system in systems}
    for bar, after in zip(solved, [*solved[1:], None], strict=False):
        mended[bar.printed.system] |= set(_missed_barlines(bar))
        if after and _are_one(bar, after):
            mended[bar.printed.system].remove(bar.printed.right)
    bars: list[PrintedBar] = []
    for system, own in itertools.groupby((bar.printed for bar in solved), lambda bar: bar.system):
        barlines = tuple(sorted(mended[system], key=lambda barline: barline.x))
        bars += own if barlines == system.barlines else printed_bars(system, chords[system], barlines)
    return solved if bars == [bar.printed for bar in solved] else _solved(bars, meters, solved)


def _solved(bars: list[PrintedBar], meters: GivenMeters, earlier: Sequence[SolvedBar] = ()) -> list[SolvedBar]:
    symbols = list(map(bar_symbols, [None, *bars], bars, [*bars[1:], None], strict=False))
    known = {bar.printed: bar.symbols for bar in earlier}  # which remember their readings
    symbols = [known.get(bar, own) for bar, own in zip(bars, symbols, strict=True)]
    given = {
        index: meter
        for system, x, meter in meters
        for index, bar in enumerate(bars)
        if bar.system is system and bar.left.x <= x < bar.right.x
    }
    rhythms = read_rhythms(symbols, given)
    return [SolvedBar(bar, own, *read) for bar, own, read in zip(bars, symbols, rhythms, strict=True)]


def _missed_barlines(bar: SolvedBar) -> Iterator[Barline]:
    """In a bar that is twice as long as its meter, or more, wherever no note is held across."""
    full, placed = int(bar.meter.quarters * QUARTER_TICKS), bar.rhythm.placed
    for cut in range(full, int(bar.rhythm.quarters * QUARTER_TICKS) - full + 1, full):
        before = [one.chord.x for one in placed if one.end <= cut]
        after = [one.chord.x for one in placed if one.start >= cut]
        if before and after and len(before + after) == len(placed) and max(before) < min(after):
            seen = [x for x in bar.printed.system.doubtful_barlines_x if max(before) < x < min(after)]
            yield Barline(seen[0] if seen else max(min(after) - LEAD_SPACES, (max(before) + min(after)) / 2), 0.5)


def _are_one(bar: SolvedBar, after: SolvedBar) -> bool:
    """Two short bars that make a whole one, with a doubtful barline between them."""
    barline = bar.printed.right
    if barline is not after.printed.left or barline.belief > SURE_BARLINE or bar.printed.closes_section:
        return False
    return sum(
        min(one.symbols.free, key=lambda free: free.cost).quarters for one in (bar, after)
    ) == bar.meter.quarters and (all(one.symbols.chords or not one.printed.chords for one in (bar, after)))


def printed_bars(system: PrintedSystem, chords: list[Chord], barlines: Sequence[Barline] = ()) -> Iterator[PrintedBar]:
    barlines = barlines or system.barlines
    bounds_x = [system.music_x, *(barline.x for barline in barlines[1:])]
    by_bar: list[list[Chord]] = [[] for _ in range(len(bounds_x) + 1)]
    for chord in chords:
        by_bar[bisect.bisect(bounds_x, chord.x)].append(chord)
    for bounds, own, signs in zip(
        itertools.pairwise(barlines), by_bar[1:-1], read_signs(system, barlines), strict=True
    ):
        yield PrintedBar(system, *bounds, own, signs)


def bar_symbols(before: PrintedBar | None, bar: PrintedBar, after: PrintedBar | None) -> BarSymbols:
    """A rest that has its staff to itself for the bar says nothing about the rhythm."""
    busy = {one.staff for one in bar.chords if one.belief > 0.5 and not _is_bar_rest(one)}
    chords = [one for one in bar.chords if one.small < SURE_GRACE and (one.staff in busy or one.heads)]
    starts_piece = before is None or (
        before.signs.is_heavy and before.system is not bar.system and bool(bar.signs.meters)
    )
    may_be_short = not before or not after or before.closes_section or bar.closes_section
    return BarSymbols(chords, bar.right.x, bar.signs.meters, starts_piece, may_be_short)


def _is_bar_rest(chord: Chord) -> bool:
    return not chord.heads and chord.lengths[0].value in (Value.WHOLE, Value.BREVE)
