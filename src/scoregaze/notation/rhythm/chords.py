"""Gathers a system's heads into chords, a stem each, and lists the lengths that each chord and rest may have.

A cost is a negative log probability, less that of the likeliest choice.
"""

import itertools
import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from scoregaze.notation.advice import no_advice
from scoregaze.notation.score import VALUE_QUARTERS, PrintedSystem
from scoregaze.vision.vocabulary import NO_STEM, Accidental, Beam, Kind, Tuplet, Value

FAINTEST = 0.12  # a fainter head or rest is not even considered
CHORD_HEAD = 0.45  # the belief that a head needs to join a clearer one's chord
SECOND_STEM = 0.25
STACKED_SPACES = 0.6  # heads on one side of a stem
ACROSS_STEM_SPACES, ACROSS_WHOLE_SPACES = 1.55, 2.1
SAME_VALUE = 0.02  # the chance of it that two heads need to share a stem
ASIDE_SPACES = 3.2
# However sure the network is, real print proves it wrong about this often.
VALUE_DOUBT, DOT_DOUBT, DOUBLE_DOT_DOUBT, SYMBOL_DOUBT = 0.0015, 0.002, 0.001, 0.0004
HEAD_WEIGHT = 1.7  # a clear head is a ghost far less often than its belief says
SHARED_DOT_DOUBT = 0.7
COSTLIEST_LENGTH = 8.0
NUMBER_REACH_SPACES = 2.5
# A file holds a note for this share of its length, or half as long if it is staccato.
HELD_SHARES, STACCATO_SHARE = (0.88, 1.02), 0.3
CUT_SHORT_COST, HELD_OVER_COST = 2.5, 5.0
FILE_VALUE_DOUBT = 0.003


class Length(NamedTuple):
    cost: float
    value: Value
    dots: int


@dataclass(eq=False)
class Chord:
    """The heads on one stem, or a rest."""

    staff: int
    x: float
    step: float
    heads: list[int]  # into the system's; none for a rest
    stem: int  # 1 up, -1 down, 0 none
    belief: float  # that it is there
    small: float
    lengths: list[Length]  # the likeliest first
    tuplet: list[float]  # the belief in each `Tuplet`
    beam: Beam = Beam.NONE
    alternates: bool = False
    has_accidental: bool = False
    with_left: float = 0
    with_right: float = 0
    span: tuple[float, float] = (0, 0)  # the x of itself and of the chords that it stands aside from
    beamed_to: Chord | None = None  # the chord before it under its beam
    group: list[Chord] = field(default_factory=list)  # all under its beam
    number: int | None = None  # a tuplet's, printed near it
    beat: float | None = None  # at which a file has it

    @property
    def is_grace(self) -> bool:
        return self.small > 0.5

    @cached_property
    def is_in_threes(self) -> bool:
        """Whether it is beamed as unmarked triplets are."""
        return not len(self.group) % 3 and len({one.lengths[0][1:] for one in self.group}) == 1

    @cached_property
    def absent_cost(self) -> float:
        """Of its taking no time, as a grace note or a speck does. Negative if that is the likelier."""
        counts = self.belief * (1 - self.small)
        logit = math.log((counts + SYMBOL_DOUBT) / (1 - counts + SYMBOL_DOUBT))
        return logit * HEAD_WEIGHT if self.heads and logit > 0 else logit


class _Stemmed(NamedTuple):
    """A head, once for each of its stems. All after its step are beliefs."""

    x: float
    head: int
    step: int
    belief: float
    values: list[float]
    beams: list[float]
    tuplets: list[float]
    shared: float  # that it has another stem too
    small: float
    dotted: float
    double_dotted: float
    alternates: float
    with_left: float
    with_right: float
    unsigned: float


def find_chords(system: PrintedSystem, advice: np.ndarray | None = None) -> list[Chord]:
    """From left to right. `advice` is of ADVICE."""
    advice = no_advice(system.heads) if advice is None else advice
    chords, times = _rests(system), advice[["beat", "sounding"]].tolist()
    for (staff, stem), heads in _by_stem(system, advice["belief"]).items():
        chords += [_chord(staff, stem, group, times) for group in _on_one_stem(heads, stem)]
    chords.sort(key=lambda chord: chord.x)
    _set_spans(chords)
    _join_beams(chords)
    _add_numbers(chords, system)
    return sorted(chords, key=lambda chord: chord.span[0])


def _lengths(values: list[float], dotted: float, double_dotted: float, dot_doubt: float = DOT_DOUBT) -> list[Length]:
    likeliest = _likeliest(values)
    chances = [chance + VALUE_DOUBT * (abs(value - likeliest) == 1) for value, chance in enumerate(values)]
    twice = dotted * (double_dotted + DOUBLE_DOT_DOUBT)
    dots = (1 - dotted + dot_doubt, max(dotted - twice, 0) + DOT_DOUBT, twice)
    best = max(chances) * max(dots)
    least = best * math.exp(-COSTLIEST_LENGTH)
    return sorted(
        Length(math.log(best / (chance * share)), Value(value), count)
        for value, chance in enumerate(chances)
        if chance > least
        for count, share in enumerate(dots)
        if chance * share > least
    )


def _rests(system: PrintedSystem) -> list[Chord]:
    rests = []
    for index, staff in enumerate(system.staves):
        marks = staff.marks.compress((staff.marks["kind"] == Kind.REST) & (staff.marks["belief"] > FAINTEST))
        for x, mark in zip(system.staves[index].system_x(marks["x"]).tolist(), marks, strict=True):
            lengths = _lengths(mark["value"].tolist(), float(mark["dotted"]), float(mark["double_dotted"]))
            belief, small = float(mark["belief"]), float(mark["small"]) / 2  # a second voice's rests are often small
            rests.append(Chord(index, x, int(mark["step"]), [], 0, belief, small, lengths, mark["tuplet"].tolist()))
    return rests


def _held_lengths(mean: _Stemmed, held: float) -> list[Length]:
    """The lengths of a chord that a file holds for so many quarters."""

    def cost(length: Length) -> float:
        share = held / (VALUE_QUARTERS.item(length.value) * (2 - 0.5**length.dots))
        if HELD_SHARES[0] < share < HELD_SHARES[1] or (
            not length.dots and HELD_SHARES[0] < 1.5 * share < HELD_SHARES[1]
        ):
            return length.cost
        return length.cost + (CUT_SHORT_COST if STACCATO_SHARE < share < 1 else HELD_OVER_COST)

    lengths = _lengths([chance + FILE_VALUE_DOUBT for chance in mean.values], mean.dotted, mean.double_dotted)
    costs = list(map(cost, lengths))
    least = min(costs)
    return sorted(Length(own - least, *length[1:]) for length, own in zip(lengths, costs, strict=True))


def _by_stem(system: PrintedSystem, beliefs: np.ndarray) -> dict[tuple[int, int], list[_Stemmed]]:
    """The heads of each staff with stems up, down and without."""
    found: dict[tuple[int, int], list[_Stemmed]] = {}
    chosen = np.flatnonzero(beliefs >= FAINTEST)
    marks = system.head_marks().take(chosen)
    rows = zip(
        chosen.tolist(),
        beliefs[chosen].tolist(),
        system.heads.take(chosen)[["staff", "x", "step"]].tolist(),
        *(marks[name].tolist() for name in ("value", "up", "down", "beam_up", "beam_down", "tuplet")),
        marks[["small", "dotted", "double_dotted", "alternates", "with_left", "with_right"]].tolist(),
        marks["accidental"][:, Accidental.NONE].tolist(),
        strict=True,
    )
    for index, belief, (staff, x, step), values, up, down, beam_up, beam_down, tuplets, traits, unsigned in rows:
        ways = sorted([(1 - up[NO_STEM], 1, up, beam_up), (1 - down[NO_STEM], -1, down, beam_down)], reverse=True)
        shared = ways[0][0] + ways[1][0] - 1
        if values[Value.WHOLE] + values[Value.BREVE] > 0.5:
            ways = [(1, 0, values, [1, 0, 0, 0])]
        elif shared > SECOND_STEM:
            ways = [(1, *ways[0][1:]), (shared, *ways[1][1:])]
        else:
            ways = [(1, ways[0][1], values, ways[0][3])]
        for chance, stem, on_stem, beams in ways:
            if on_stem is not values:
                on_stem = [0, *(share / (1 - on_stem[NO_STEM]) for share in on_stem[1:]), 0]
            head = _Stemmed._make([x, index, step, belief * chance, on_stem, beams, tuplets, shared, *traits, unsigned])
            found.setdefault((staff, stem), []).append(head)
    return found


def _share_a_stem(one: _Stemmed, other: _Stemmed, stem: int) -> bool:
    """Across a stem, the upper head of a second is on the right, and both have the same place under a beam."""
    apart = one.x - other.x
    if abs(apart) >= STACKED_SPACES:
        is_second = one.step - other.step == 1 and apart < (ACROSS_STEM_SPACES if stem else ACROSS_WHOLE_SPACES)
        if not is_second or one.small > 0.5 or _likeliest(one.beams) != _likeliest(other.beams):
            return False
    return math.sumprod(one.values, other.values) > SAME_VALUE and abs(one.small - other.small) < 0.9


def _likeliest(chances: list[float]) -> int:
    return chances.index(max(chances))


def _on_one_stem(heads: list[_Stemmed], stem: int) -> Iterator[list[_Stemmed]]:
    groups: list[list[_Stemmed]] = []
    for head in sorted(heads):
        joined = [group for group in groups[-3:] if any(_share_a_stem(head, other, stem) for other in group)]
        groups[-3:] = [group for group in groups[-3:] if not any(group is one for one in joined)]
        groups.append([*itertools.chain(*joined), head])
    for group in groups:
        least = min(CHORD_HEAD, max(head.belief for head in group))
        yield [head for head in group if head.belief >= least]


def _together(heads: list[_Stemmed]) -> _Stemmed:
    """The mean of the heads, the clearer counting for more."""
    if len(heads) == 1:
        return heads[0]
    total = sum(head.belief for head in heads)
    weights = [head.belief / total for head in heads]

    def mean(numbers: tuple[Any, ...]) -> Any:
        is_lists = isinstance(numbers[0], list)
        return list(map(mean, zip(*numbers, strict=True))) if is_lists else math.sumprod(weights, numbers)

    return _Stemmed._make(map(mean, zip(*heads, strict=True)))


def _chord(staff: int, stem: int, heads: list[_Stemmed], times: list[tuple[float, float]]) -> Chord:
    """`times` has the advice on each head of the system: its beat, and how long it is held."""
    mean, leftmost, rightmost = _together(heads), min(heads), max(heads)
    stacked = [head.x for head in heads if abs(head.x - (rightmost if stem < 0 else leftmost).x) < STACKED_SPACES]
    # A dot beside a head that two voices share may be either's alone.
    dot_doubt = SHARED_DOT_DOUBT if all(head.shared > SECOND_STEM for head in heads) else DOT_DOUBT
    beats = [times[one.head][0] for one in heads if times[one.head][0] >= 0]
    # A head that two voices share is held for the longer of its lengths, so the file says nothing of either.
    held = [times[one.head][1] for one in heads if times[one.head][1] > 0 and one.shared < SECOND_STEM]
    return Chord(
        staff,
        sum(stacked) / len(stacked),
        mean.step,
        [one.head for one in heads],
        stem,
        max(head.belief for head in heads),
        mean.small,
        _held_lengths(mean, statistics.median_low(held))
        if held
        else _lengths(mean.values, mean.dotted, mean.double_dotted, dot_doubt),
        mean.tuplets,
        Beam(_likeliest(mean.beams)),
        mean.alternates > 0.5,
        any(head.unsigned < 0.5 for head in heads),
        leftmost.with_left,
        rightmost.with_right,
        beat=statistics.median_low(beats) if beats else None,
    )


def _set_spans(chords: list[Chord]) -> None:
    """A voice that would collide with another stands aside, and still starts with it."""
    for index, chord in enumerate(chords):
        chord.span = (chord.x, chord.x)
        near = [one for one in chords[max(index - 8, 0) : index] if one.staff == chord.staff]
        lefts = [one for one in near if chord.x - one.x < ASIDE_SPACES and one.with_right + chord.with_left > 1]
        if lefts and not chord.is_grace:
            left = max(lefts, key=lambda one: one.with_right - abs(chord.x - one.x - 1) / 4)
            span = (left.span[0], chord.x)
            for one in (chord, *(one for one in near if one.x >= span[0] - STACKED_SPACES / 2)):
                one.span = span


def _may_be_beamed(before: Chord, chord: Chord) -> bool:
    """Opposite stems on two staves must point at each other."""
    staves_apart = before.staff - chord.staff
    is_in_reach = abs(staves_apart) <= 1 if before.stem == chord.stem else staves_apart in (0, before.stem)
    return is_in_reach and before.is_grace == chord.is_grace and before.x < chord.x - STACKED_SPACES


def _join_beams(chords: list[Chord]) -> None:
    """A chord in or at the end of a beam goes on from an open one, on its own staff and side if there is one."""
    unfinished: list[Chord] = []
    for chord in (chord for chord in chords if chord.belief > 0.5 and chord.beam != Beam.NONE):
        near = [one for one in unfinished[-6:] if _may_be_beamed(one, chord)]
        chord.group = [chord]
        if near and chord.beam != Beam.BEGIN:
            before = min(near, key=lambda one: (one.staff != chord.staff or one.stem != chord.stem, -one.x))
            unfinished.remove(before)
            chord.beamed_to, chord.group = before, before.group
            chord.group.append(chord)
        own = (chord.staff, chord.stem, chord.is_grace)
        unfinished = [one for one in unfinished if (one.staff, one.stem, one.is_grace) != own]
        unfinished += [chord] * (chord.beam != Beam.END)


def _add_numbers(chords: list[Chord], system: PrintedSystem) -> None:
    for index, staff in enumerate(system.staves):
        for mark in staff.marks.compress((staff.marks["kind"] == Kind.TUPLET) & (staff.marks["belief"] > 0.5)):
            x, number = float(staff.system_x(mark["x"])), 10 * mark["tens"].argmax() + mark["units"].argmax()
            for chord in chords:
                if chord.staff == index and abs(chord.x - x) < NUMBER_REACH_SPACES and chord.tuplet[Tuplet.NONE] < 0.9:
                    for one in chord.group or [chord]:
                        one.number = int(number)
