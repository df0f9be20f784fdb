"""Finds the onsets and lengths that best explain one bar, across all its staves.

Chords are taken from left to right. Each starts with the column before it or when an earlier chord ends, and takes
one of its lengths. A reading's cost is the sum, over its chords, of

    length    how little the chord looks like that value, dots and tuplet
    column    how far it stands from the chords that it starts with, or how near to those that it follows
    spacing   how much its distance from the last column departs from the bar's rate, which grows with time
    voice     a voice that starts, stops or overlaps itself within the bar, and a beam that is broken
    metre     a long note on a weak part of the beat
    advice    an onset other than a file has for it

and of what ends before or after the barline. Readings that leave the same voices sounding are merged, and only those
near the best are kept. Lengths are never just added up, so one misread dot does not move the rest of the bar.
"""

import functools
import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from scoregaze.notation.rhythm.chords import Chord, Length
from scoregaze.vision.vocabulary import Beam, Tuplet, Value

PLAIN_TICKS = 9 * 5 * 7 * 11 * 13  # outside a tuplet, every time is a multiple of this
QUARTER_TICKS = 64 * PLAIN_TICKS
VALUE_TICKS = [8 * QUARTER_TICKS if value == Value.BREVE else 4 * QUARTER_TICKS >> value for value in Value]

Ratio = tuple[int, int]  # so many notes in the time of so many
PLAIN, TRIPLET, ALTERNATING = (1, 1), (3, 2), (2, 1)
TUPLET_SPANS = {2: (3,), 4: (3,), 5: (4, 3, 6), 7: (4, 6, 8), 8: (6,), 9: (8, 6), 10: (8, 6), 11: (8, 6, 12)}
TUPLET_SPANS |= {13: (8, 12), 14: (8, 12), 15: (8, 12), 18: (16, 12), 20: (16, 12), 21: (16, 12), 22: (16, 12)}

# Columns
COLUMN_SLACK_SPACES, COLUMN_SPREAD_SPACES = 0.25, 0.3
WIDE_SLACK_SPACES = 0.3  # more for a rest or a whole note
NEXT_COLUMN_SPACES, CROWDED_COST = 1.15, 4.5
CENTRED_COST = 3.0  # old engravers set a long note in the middle of its time
SPACING_POWER, SPACING_SPREAD, MOST_SPACING_COST = 0.55, 0.45, 1.5
ACCIDENTAL_SPACES = 0.7
NEAR_CHORDS = 8
# Voices
TURNED_STEM_COST = 0.2
HAND_OVER_COST = 2.0  # a voice goes on in the next staff, which was silent
SPLIT_COST, ENTRY_COST = 1.2, 3.0  # a voice starts, on a staff that is sounding or silent
DROP_COST, SILENCE_COST = 0.8, 3.5  # one stops, and leaves its staff sounding or silent
UNSEEN_END_COST = 1.5  # nothing starts on any staff when it ends
OVERLAP_COST = 2.0
BROKEN_BEAM_COST = 3.5
MISSING_COST = 6.0  # a rest or note was not seen
OVERRUN_COST = 7.0
BAR_REST_COST = 0.5  # of a whole rest among notes standing for the bar
# Lengths
MOST_TRIPLET_COST, THREES_TRIPLET_COST, MOST_PLAIN_COST = 8.0, 2.0, 3.0
NEXT_TRIPLET_SHARE = 0.2
ODD_TRIPLET_FACTOR = 1.5  # a triplet mends too many a misread bar to be taken at the network's word
ASTRAY_TRIPLET_COST = 3.0  # it starts on no multiple of its own length
OTHER_TUPLET_COST, BROKEN_TUPLET_COST = 3.5, 6.0
SYNCOPATION_COSTS = (0.0, 0.4, 2.2)  # a note as long as, twice and four times the unit that it starts on
WEAK_BEAM_COST = 1.2
# Advice
UNADVISED_COST, ADVISED_GAP_COST = 4.0, 1.5
ADVISED_TICKS = QUARTER_TICKS // 48  # how exact a file's times are


class Breadth(NamedTuple):
    readings: int
    cost: float  # above the best
    threes_are_triplets: bool = False


NARROW, IN_TRIPLETS, WIDE = Breadth(6, 5.0), Breadth(6, 5.0, threes_are_triplets=True), Breadth(40, 11.0)


class Placed(NamedTuple):
    chord: Chord
    start: int  # in ticks, from the bar's start
    value: Value
    dots: int
    ratio: Ratio

    @property
    def end(self) -> int:
        return self.start + ticks(self.value, self.dots, self.ratio)


class Rhythm(NamedTuple):
    """One reading of a bar."""

    cost: float
    margin: float  # by which the next best reading of the same length costs more
    quarters: Fraction
    placed: list[Placed]


class _Voice(NamedTuple):
    """A chord that nothing has followed yet."""

    end: int
    staff: int
    stem: int
    chord: int
    ratio: Ratio
    paid: float = 0  # for stopping, once the bar has moved past its end


class _Step(NamedTuple):
    before: _Step | None
    chord: int
    onset: int
    length: Length
    ratio: Ratio


class _Reading(NamedTuple):
    cost: float
    margin: float
    now: int  # the last column's time
    x: float  # and its right edge
    rate: float | None  # of spacing so far, as a logarithm
    voices: tuple[_Voice, ...]
    last: _Step | None


@functools.lru_cache(4096)
def in_quarters(count: int) -> Fraction:
    return Fraction(count, QUARTER_TICKS)


def ticks(value: Value, dots: int, ratio: Ratio) -> int:
    return (2 * VALUE_TICKS[value] - (VALUE_TICKS[value] >> dots)) * ratio[1] // ratio[0]


def solve(
    chords: list[Chord], end_x: float, breadth: Breadth, quarters: Fraction | None = None, most_cost: float = math.inf
) -> list[Rhythm]:
    """The best reading for each length that the bar may have, unless it would cost more than `most_cost`.

    Given the `quarters` that it should have, nothing may run over cheaply, and unseen rests may fill it.
    """
    return _Search(chords, breadth, int((quarters or 0) * QUARTER_TICKS), most_cost).run(end_x)


_Column = tuple[int, float, float | None, tuple[_Voice, ...]]  # a reading's now, x, rate and voices


class _Search:
    def __init__(self, chords: list[Chord], breadth: Breadth, bar_ticks: int, most_cost: float) -> None:
        self.chords, self.breadth, self.bar_ticks, self.most_cost = chords, breadth, bar_ticks, most_cost
        self._places = {chord: index for index, chord in enumerate(chords)}
        self._found: dict[tuple[int, tuple[_Voice, ...]], _Reading] = {}
        self._limit = most_cost  # of a reading that is worth keeping

    def run(self, end_x: float) -> list[Rhythm]:
        readings = [_Reading(0, math.inf, 0, -math.inf, None, (), None)]
        for index in range(len(self.chords)):
            self._start(index)
            for reading in readings:
                self._extend(reading, index)
            readings = sorted(
                (one for one in self._found.values() if one.cost <= self._limit), key=lambda one: one.cost
            )
            del readings[self.breadth.readings :]
        self._found, self._limit = {}, math.inf
        for reading in readings:
            end = max((voice.end for voice in reading.voices), default=reading.now)
            cost = _move_on(reading.voices, reading.now, end)[0] + _spacing(reading, end_x, end)[0] / 2
            cost += BROKEN_TUPLET_COST * bool(end % PLAIN_TICKS)
            self._keep(reading._replace(cost=reading.cost + cost, now=end, voices=()))
        return [self._rhythm(reading) for reading in self._found.values()]

    def _start(self, index: int) -> None:
        """Works out what is the same for every reading that takes this chord."""
        chord = self.chords[index]
        self._found, self._limit = {}, self.most_cost
        self._advised = (
            None if chord.beat is None else round(chord.beat * QUARTER_TICKS / ADVISED_TICKS) * ADVISED_TICKS
        )
        self._beamed_to = _unbroken_beam(chord, self.chords, self._places)
        self._choices: dict[tuple[int, Ratio | None], list[tuple[float, int, Length, Ratio]]] = {}
        near = self.chords[max(index - NEAR_CHORDS, 0) : index + NEAR_CHORDS]
        self._busy_staves = {one.staff for one in near if abs(one.span[0] - chord.span[0]) < NEXT_COLUMN_SPACES}
        self._may_be_centred = chord.lengths[0].value in (Value.BREVE, Value.WHOLE, Value.HALF) and not any(
            one.staff == chord.staff and one.stem == chord.stem for one in self.chords[:index]
        )

    def _rhythm(self, reading: _Reading) -> Rhythm:
        placed, step = [], reading.last
        while step:
            placed.append(Placed(self.chords[step.chord], step.onset, step.length.value, step.length.dots, step.ratio))
            step = step.before
        return Rhythm(reading.cost, reading.margin, in_quarters(reading.now), placed[::-1])

    def _keep(self, reading: _Reading) -> None:
        if reading.cost + self.breadth.cost < self._limit:
            self._limit = reading.cost + self.breadth.cost
        if rival := self._found.get(key := (reading.now, reading.voices)):
            reading, rival = (reading, rival) if reading.cost < rival.cost else (rival, reading)
            if rival.cost - reading.cost < reading.margin:
                reading = _Reading(reading.cost, rival.cost - reading.cost, *reading[2:])
        self._found[key] = reading

    def _extend(self, reading: _Reading, index: int) -> None:
        chord = self.chords[index]
        absent = chord.absent_cost
        if not chord.heads and chord.lengths[0].value == Value.WHOLE:
            absent = min(absent, BAR_REST_COST)
        so_far = reading.cost + max(-absent, 0)
        for cost, onset, (now, x, rate, sounding) in self._onsets(reading, chord, so_far):
            voice_cost, before = self._follow(sounding, chord, onset)
            if self._advised is not None and abs(onset - self._advised) >= ADVISED_TICKS:
                cost += UNADVISED_COST
            if (cost := cost + voice_cost) > self._limit:
                continue
            others = [voice for voice in sounding if voice is not before]
            for length_cost, end, length, ratio in self._lengths(chord, onset, before and before.ratio):
                if cost + length_cost > self._limit:
                    break
                voices = tuple(sorted([*others, _Voice(end, chord.staff, chord.stem, index, ratio)]))
                step = _Step(reading.last, index, onset, length, ratio)
                self._keep(_Reading(cost + length_cost, reading.margin, now, x, rate, voices, step))
        if (
            cost := reading.cost + max(absent, 0) + UNADVISED_COST * (absent > 0 and chord.beat is not None)
        ) <= self._limit:
            self._keep(_Reading(cost, *reading[1:]))

    def _lengths(self, chord: Chord, onset: int, before: Ratio | None) -> list[tuple[float, int, Length, Ratio]]:
        """The cost and end of each length that the chord may take there, the cheapest first."""
        if (onset, before) not in self._choices:
            self._choices[onset, before] = sorted(
                (
                    cost + _metre_cost(chord, onset, end, length.value) + OVERRUN_COST * (0 < self.bar_ticks < end),
                    end,
                    length,
                    ratio,
                )
                for ratio_cost, ratio in _ratios(chord, onset, before, self.breadth.threes_are_triplets)
                for length in chord.lengths
                if (cost := ratio_cost + length.cost) < self.breadth.cost + MOST_PLAIN_COST
                for end in [onset + ticks(length.value, length.dots, ratio)]
            )
        return self._choices[onset, before]

    def _onsets(self, reading: _Reading, chord: Chord, so_far: float) -> Iterator[tuple[float, int, _Column]]:
        """When the chord may start, the cost by then, and the column that the reading has then reached."""
        _, _, now, x, rate, voices, last = reading
        left, right = chord.span
        gap, slack = max(left - x, 0), COLUMN_SLACK_SPACES + WIDE_SLACK_SPACES * (not chord.stem)
        apart = so_far + (min((max(gap - slack, 0) / COLUMN_SPREAD_SPACES) ** 2 / 2, 1 + 2 * gap) if last else 0)
        crowded = so_far + CROWDED_COST * max(1 - gap / NEXT_COLUMN_SPACES, 0)
        joined = (now, right if right > left or not last else max(x, (x + right) / 2), rate, voices)
        if apart < crowded:  # the likelier first, which tightens the limit sooner
            yield apart, now, joined
        for onset, cost in self._later_onsets(reading, chord, crowded).items() if crowded <= self._limit else ():
            stopped, left_over = _move_on(voices, now, onset)
            if cost and [voice.staff for voice in left_over] == [chord.staff]:
                stopped = 0  # the gap is paid for once
            if (cost := crowded + cost + stopped) <= self._limit:
                spacing, new_rate = _spacing(reading, left - ACCIDENTAL_SPACES * chord.has_accidental, onset)
                yield cost + spacing, onset, (onset, right, new_rate, left_over)
        if crowded <= apart <= self._limit:
            yield apart, now, joined
        for voice in voices if apart <= self._limit else ():
            if voice.end < now and voice.staff == chord.staff:  # three against four may stand in either order
                yield apart + CROWDED_COST - voice.paid, voice.end, (now, x, rate, voices)
        if now and self._may_be_centred:
            yield so_far + CENTRED_COST, 0, (now, x, rate, voices)

    def _later_onsets(self, reading: _Reading, chord: Chord, so_far: float) -> dict[int, float]:
        """The next ends of any voice and those on the chord's own staff, and at a cost the ends of unseen rests."""
        sounding = [voice for voice in reading.voices if voice.end > reading.now]
        own_ends = [voice.end for voice in sounding if voice.staff == chord.staff]
        onsets = dict.fromkeys([*dict.fromkeys(voice.end for voice in sounding)][:2] + own_ends, 0.0)
        if self._advised is not None and self._advised > reading.now:
            onsets.setdefault(self._advised, ADVISED_GAP_COST)
        if self.bar_ticks and so_far + MISSING_COST < self._limit:
            for length in VALUE_TICKS[Value.HALF : Value.THIRTY_SECOND]:
                if (onset := max(own_ends, default=reading.now) + length) < self.bar_ticks:
                    onsets.setdefault(onset, MISSING_COST - ENTRY_COST)
        return onsets

    def _follow(self, voices: tuple[_Voice, ...], chord: Chord, onset: int) -> tuple[float, _Voice | None]:
        """The cost of the chord's place among the voices, and the voice that it carries on."""
        before, cost, overlap = None, ENTRY_COST if onset else 0.0, 0.0
        for voice in voices:
            end, staff, stem, index, _, _ = voice
            if end == onset and index == self._beamed_to:
                return 0, voice
            if staff != chord.staff:
                is_free = end == onset and abs(staff - chord.staff) == 1 and staff not in self._busy_staves
                before, cost = (voice, HAND_OVER_COST) if is_free and cost > HAND_OVER_COST else (before, cost)
            elif end == onset and (turn := TURNED_STEM_COST * abs(stem - chord.stem) / 2) < cost:
                before, cost = voice, turn
            elif end > onset:
                before, cost = (None, SPLIT_COST) if cost > SPLIT_COST else (before, cost)
                overlap = OVERLAP_COST if stem == chord.stem != 0 else overlap
        return cost + overlap + BROKEN_BEAM_COST * (self._beamed_to is not None), before


def _unbroken_beam(chord: Chord, chords: list[Chord], places: dict[Chord, int]) -> int | None:
    """The chord that this one follows at once under a beam."""
    if chord.beamed_to not in places or not chord.beamed_to:
        return None
    between = chords[places[chord.beamed_to] : places[chord]]
    left, right = chord.beamed_to.x + 1, chord.x - 1
    has_rest = any(not one.heads and one.staff == chord.staff and left < one.x < right for one in between)
    return None if has_rest else places[chord.beamed_to]


def _move_on(voices: tuple[_Voice, ...], now: int, onset: int) -> tuple[float, tuple[_Voice, ...]]:
    """The cost of the voices that stop before the onset, and those that are left."""
    total, kept = 0.0, []
    for voice in voices:
        if voice.end >= onset:
            kept.append(voice)
        elif not voice.paid:
            is_covered = any(other.staff == voice.staff and other is not voice and other > voice for other in voices)
            cost = (DROP_COST if is_covered else SILENCE_COST) + UNSEEN_END_COST * (voice.end > now)
            total += cost
            if voice.end > now:
                kept.append(voice._replace(paid=cost))
    return total, tuple(kept)


def _spacing(reading: _Reading, x: float, onset: int) -> tuple[float, float | None]:
    if onset <= reading.now or not reading.last:
        return 0, reading.rate
    rate = math.log(max(x - reading.x, 1)) - SPACING_POWER * math.log((onset - reading.now) / QUARTER_TICKS)
    if reading.rate is None:
        return 0, rate
    return min(((rate - reading.rate) / SPACING_SPREAD) ** 2 / 2, MOST_SPACING_COST), (rate + 2 * reading.rate) / 3


def _ratios(chord: Chord, onset: int, before: Ratio | None, threes_are_triplets: bool) -> list[tuple[float, Ratio]]:
    """The tuplets that the chord may be in. One is paid for where it starts, and goes on until it is whole."""
    if chord.alternates:
        return [(0, ALTERNATING), (MOST_PLAIN_COST, PLAIN)]
    if threes_are_triplets and chord.is_in_threes:
        return [(0, TRIPLET)]
    none, triplet, other = (math.log(max(chord.tuplet) / (belief + 1e-6)) for belief in chord.tuplet)
    triplet, count = (
        min(triplet, THREES_TRIPLET_COST)
        if chord.is_in_threes
        else min(ODD_TRIPLET_FACTOR * triplet, MOST_TRIPLET_COST),
        len(chord.group),
    )
    if onset % PLAIN_TICKS:
        going_on = (0, before) if before and before != PLAIN else (triplet, TRIPLET)
        return sorted([going_on, (BROKEN_TUPLET_COST, PLAIN)])
    is_astray = onset % (2 * VALUE_TICKS[chord.lengths[0].value]) and onset % QUARTER_TICKS
    triplet *= NEXT_TRIPLET_SHARE if before == TRIPLET and chord.is_in_threes else 1
    ratios = [(min(none, MOST_PLAIN_COST), PLAIN), (triplet + ASTRAY_TRIPLET_COST * bool(is_astray), TRIPLET)]
    notes = chord.number or count
    if chord.number or (notes > 4 and (chord.tuplet[Tuplet.OTHER] > 0.05 or (notes % 2 and chord.beam == Beam.BEGIN))):
        cost = 0 if chord.number else min(other, OTHER_TUPLET_COST)
        ratios += [(cost + rank, (notes, span)) for rank, span in enumerate(TUPLET_SPANS.get(notes, ()))]
    return sorted(ratios)


def _metre_cost(chord: Chord, onset: int, end: int, value: Value) -> float:
    if not onset or onset % PLAIN_TICKS:
        return 0
    plain = onset // PLAIN_TICKS
    unit = (plain & -plain) * PLAIN_TICKS
    cost = WEAK_BEAM_COST * (chord.beam == Beam.BEGIN and unit < VALUE_TICKS[value] * 2 and unit < QUARTER_TICKS // 2)
    if onset % (end - onset):
        cost += SYNCOPATION_COSTS[min((VALUE_TICKS[value] // unit >> 1).bit_length(), 2)]
    return cost
