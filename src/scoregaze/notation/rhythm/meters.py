"""Finds each bar's meter from the printed signs and from what the bars add up to, and reads the bars by it."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scoregaze.notation.rhythm.chords import Chord
from scoregaze.notation.rhythm.search import (
    IN_TRIPLETS,
    MISSING_COST,
    NARROW,
    OVERRUN_COST,
    QUARTER_TICKS,
    WIDE,
    Rhythm,
    solve,
)
from scoregaze.vision.vocabulary import Beam, Value

CHANGE_COST, NEW_PIECE_COST = 14.0, 4.0  # of a new meter with no sign in sight
SIGN_DOUBT = 0.001
UNSIGNED_COST = 1.0  # for each bar in another meter than the last one printed
TRIPLETS_COST = 0.6  # for each bar in which all beamed threes are taken for triplets
UPBEAT_COST = 1.5  # of a short bar where one is usual
LONG_COST = 8.0
MOST_BAR_COST = 9.0  # one bar says no more than this against a meter
CLEAN_COST = 3.0  # a bar that fits its meter for less needs no wider search
MOST_CHORDS = 600  # in a bar that is searched widely


class Meter(NamedTuple):
    beats: int
    unit: int
    lettered: bool = False

    @property
    def quarters(self) -> Fraction:
        return Fraction(4 * self.beats, self.unit)


# The meters that are assumed where none is printed, the commoner of two as long first.
USUAL = [Meter(*pair) for pair in ((4, 4), (3, 4), (2, 4), (3, 8), (9, 8), (6, 4), (5, 4), (4, 2), (5, 8), (7, 8))]
COMPOUND = {Meter(3, 4): Meter(6, 8), Meter(6, 4): Meter(12, 8)}


@dataclass(frozen=True)
class BarSymbols:
    chords: list[Chord]  # that take time, or may
    end_x: float
    signs: dict[Meter, float]  # the belief in each meter, if one is printed at its start
    starts_piece: bool
    may_be_short: bool  # it opens or closes a piece or a section, or a line's end cuts it
    _by_length: dict[Fraction, Rhythm] = field(default_factory=dict, repr=False)

    @cached_property
    def free(self) -> list[Rhythm]:
        """The best readings of each length, whatever the meter."""
        has_threes = any(chord.is_in_threes for chord in self.chords)
        in_triplets = solve(self.chords, self.end_x, IN_TRIPLETS) if has_threes else []
        return solve(self.chords, self.end_x, NARROW) + [
            one._replace(cost=one.cost + TRIPLETS_COST) for one in in_triplets
        ]

    def rhythm(self, quarters: Fraction) -> Rhythm:
        """The best reading under a meter of this length."""
        if quarters not in self._by_length:
            best = _best(self, self.free, quarters)
            if best.cost > CLEAN_COST and len(self.chords) <= MOST_CHORDS:
                wide = solve(self.chords, self.end_x, WIDE, quarters, most_cost=best.cost - 0.01)
                best = _best(self, [*(_before_overrun(one, quarters) for one in wide), *self.free], quarters)
            self._by_length[quarters] = best
        return self._by_length[quarters]

    def advised(self, quarters: Fraction) -> Rhythm:
        """The same from one narrow search, which is enough where a file gives the onsets."""
        found = solve(self.chords, self.end_x, NARROW, quarters)
        return _best(self, [_before_overrun(one, quarters) for one in found], quarters)


def _before_overrun(rhythm: Rhythm, quarters: Fraction) -> Rhythm:
    """A reading that runs over has paid for that in the search, and is about to again."""
    return rhythm._replace(cost=rhythm.cost - OVERRUN_COST * (rhythm.quarters > quarters))


def sign_beliefs(marks: np.ndarray) -> dict[Meter, float]:
    """What the staves' meter signs at one place say together."""
    weights = marks["belief"] / marks["belief"].sum()
    tens, units, values, lettered = (weights @ marks[name] for name in ("tens", "units", "value", "lettered"))
    beliefs = np.outer(np.outer(tens[:3], units), values[: Value.SIXTY_FOURTH])
    return {
        Meter(int(beats), 2 ** int(value), bool(lettered > 0.5 and beats == 2**value)): float(beliefs[beats, value])
        for beats, value in np.argwhere(beliefs > SIGN_DOUBT)
        if beats
    }


def read_rhythms(bars: list[BarSymbols], given: dict[int, Meter] | None = None) -> list[tuple[Meter, Rhythm]]:
    """A meter that is given for a bar holds until another is printed."""
    meters, held = _meters(bars) if bars else [], None
    for index, bar in enumerate(bars) if given else ():
        held = (given or {}).get(index, None if bar.signs or bar.starts_piece else held)
        meters[index] = held or meters[index]
    return [(meter, bar.rhythm(meter.quarters)) for bar, meter in zip(bars, meters, strict=True)]


def _misfit(bar: BarSymbols, rhythm: Rhythm, quarters: Fraction) -> float:
    if rhythm.quarters == quarters or not bar.chords:
        return 0
    return LONG_COST if rhythm.quarters > quarters else _short_cost(bar)


def _short_cost(bar: BarSymbols) -> float:
    return UPBEAT_COST if bar.may_be_short else MISSING_COST


def _best(bar: BarSymbols, rhythms: list[Rhythm], quarters: Fraction) -> Rhythm:
    """With the cost of its length, and its margin over readings of any length."""
    priced = (one._replace(cost=one.cost + _misfit(bar, one, quarters)) for one in rhythms)
    best, *others = sorted(priced, key=lambda one: one.cost)
    rivals = (other.cost - best.cost for other in others if other.placed != best.placed)
    return best._replace(margin=min([best.margin, *rivals]))


def _meters(bars: list[BarSymbols]) -> list[Meter]:
    """Viterbi over the bars."""
    meters = list(dict.fromkeys([*USUAL, *(meter for bar in bars for meter in bar.signs)]))
    unsigned = np.array([(meters.index(meter) + 1) / len(USUAL) if meter in USUAL else CHANGE_COST for meter in meters])
    totals, against_sign, sources = np.zeros(len(meters)), np.zeros(len(meters)), []
    for index, bar in enumerate(bars):
        change = unsigned + (0 if not index else NEW_PIECE_COST if bar.starts_piece else CHANGE_COST)
        stay = totals
        if bar.signs:
            change = np.array([-math.log(bar.signs.get(meter, 0) + SIGN_DOUBT) for meter in meters])
            stay, against_sign = totals + change, UNSIGNED_COST * (1 - np.exp(-change))
        changed = totals.min() + change
        sources.append(np.where((stay <= changed) & (index > 0), np.arange(len(meters)), totals.argmin()))
        totals = np.minimum(stay, changed) if index else changed
        totals = totals + against_sign + _fits(bar, meters)
    path = [int(totals.argmin())]
    for source in reversed(sources[1:]):
        path.append(int(source[path[-1]]))
    return _with_compound([meters[index] for index in reversed(path)], bars)


def _fits(bar: BarSymbols, meters: list[Meter]) -> np.ndarray:
    """The bar's cost in each meter."""
    costs, lengths = np.array([(one.cost, one.quarters) for one in bar.free], float).T[:, :, None]
    full = np.array([4 * meter.beats / meter.unit for meter in meters])
    misfits = np.where(lengths > full, LONG_COST, _short_cost(bar) * (lengths < full)) * bool(bar.chords)
    fits = (costs + misfits).min(axis=0)
    return np.minimum(fits, fits.min() + MOST_BAR_COST)


def _with_compound(meters: list[Meter], bars: list[BarSymbols]) -> list[Meter]:
    """Where no sign says, beams and long notes that start on dotted beats tell 6/8 from 3/4."""
    printed = {max(bar.signs, key=bar.signs.__getitem__) for bar in bars if bar.signs}
    votes = dict.fromkeys(COMPOUND.keys() - printed, 0)
    for meter, bar in zip(meters, bars, strict=True):
        for one in min(bar.free, key=lambda rhythm: rhythm.cost).placed if meter in votes else ():
            if one.chord.beam == Beam.BEGIN or one.value <= Value.QUARTER:
                votes[meter] += ((at := one.start / QUARTER_TICKS % 3) == 1.5) - (at in (1, 2))
    return [COMPOUND[meter] if votes.get(meter, 0) > 0 else meter for meter in meters]
