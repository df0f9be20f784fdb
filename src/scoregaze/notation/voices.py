"""Threads a bar's timed chords into voices, with their grace notes and beams."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from scoregaze.notation.rhythm.chords import Chord
from scoregaze.notation.rhythm.search import PLAIN, Placed
from scoregaze.vision.vocabulary import Beam, Value


@dataclass
class Thread:
    staff: int
    number: int
    placed: list[Placed] = field(default_factory=list)
    end: int = 0


def thread_voices(placed: Sequence[Placed], graces: Sequence[Chord], parts: Sequence[int]) -> list[Thread]:
    """`parts` has the part of each staff. A beam keeps its voice when it crosses to another staff of its part."""
    in_order = sorted(placed, key=lambda one: (one.start, -one.chord.stem, -one.chord.step))
    ends, crowded = dict.fromkeys(range(len(parts)), 0), set()
    for one in in_order:
        if one.start < ends[one.chord.staff]:
            crowded.add(one.chord.staff)
        ends[one.chord.staff] = max(ends[one.chord.staff], one.end)
    threads: dict[tuple[int, int], Thread] = {}
    of_chord: dict[Chord | None, Thread] = {}
    for one in sorted(in_order, key=lambda one: (one.start, one.chord.beamed_to is None)):
        chord = one.chord
        thread = of_chord.get(chord.beamed_to)
        if not thread or thread.end > one.start or parts[thread.staff] != parts[chord.staff]:
            is_lower = chord.staff in crowded and (chord.stem < 0 if chord.stem else chord.step < 0)
            numbers = (is_lower, not is_lower, *range(2, len(placed) + 2))
            every = (threads.setdefault((chord.staff, int(n)), Thread(chord.staff, int(n))) for n in numbers)
            thread = next(free for free in every if free.end <= one.start)
        thread.placed.append(one)
        thread.end, of_chord[chord] = one.end, thread
    for grace in graces:
        _add_grace(grace, placed, of_chord)
    return [thread for _, thread in sorted(threads.items()) if thread.placed]


def _add_grace(grace: Chord, placed: Sequence[Placed], threads: dict[Chord | None, Thread]) -> None:
    """It goes before the next note on its staff, or after the last."""
    notes = [one for one in placed if one.chord.staff == grace.staff and one.chord.heads]
    following = [one for one in notes if one.chord.x > grace.x]
    length = grace.lengths[0]
    if following:
        main = min(following, key=lambda one: (one.start, abs(one.chord.step - grace.step)))
        own = threads[main.chord].placed
        own.insert(own.index(main), Placed(grace, main.start, length.value, length.dots, PLAIN))
    elif notes:
        thread = threads[notes[-1].chord]
        thread.placed.append(Placed(grace, thread.end, length.value, length.dots, PLAIN))


def _beam_of(placed: Placed) -> Chord | None:
    """The first chord under it."""
    return placed.chord.group[0] if placed.chord.group and Value.EIGHTH <= placed.value <= Value.SIXTY_FOURTH else None


def beams(thread: Thread, graces: Sequence[Chord]) -> list[Beam]:
    """Each event's place under a beam. Only what stayed in one voice stays beamed."""
    groups: list[list[int]] = []
    for is_grace in (False, True):
        notes = [
            (index, one)
            for index, one in enumerate(thread.placed)
            if one.chord.heads and (one.chord in graces) == is_grace
        ]
        for beam, run in itertools.groupby(notes, lambda pair: _beam_of(pair[1])):
            groups += [[index for index, _ in run]] * bool(beam)
    found = [Beam.NONE] * len(thread.placed)
    for first, *middle, last in (group for group in groups if len(group) > 1):
        found[first], found[last] = Beam.BEGIN, Beam.END
        for index in middle:
            found[index] = Beam.CONTINUE
    return found
