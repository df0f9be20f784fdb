"""Joins tied notes, also across barlines, systems and pages."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from scoregaze.notation.transcription import Bar, Event, WrittenNote

Place = tuple[int, int]  # a bar's index and a head


def with_ties(bars: Sequence[Bar], beliefs: dict[Place, tuple[float, float]]) -> list[Bar]:
    """`beliefs` are that a tie ends at a head and that one starts there. The two ends of a tie vote together."""
    sounding: dict[tuple[int, int, int, Fraction], tuple[Place, int]] = {}  # by staff, degree, bar and end
    tied: dict[Place, int] = {}  # to the alteration that it takes over
    held: set[Place] = set()
    for index, bar in enumerate(bars):
        for event in sorted((event for voice in bar.voices for event in voice.events), key=lambda event: event.onset):
            end = event.onset + event.quarters
            until = (index, end) if end < bar.quarters else (index + 1, Fraction(0))
            for note in event.notes if event.quarters else ():
                place, alteration = (index, note.head), note.alteration
                before, carried = sounding.get((event.staff, note.degree, index, event.onset), (None, 0))
                if (
                    before
                    and beliefs[place][0] + beliefs[before][1] > 1
                    and (carried == alteration or not note.has_accidental)
                ):
                    tied[place] = alteration = carried
                    held.add(before)
                sounding[event.staff, note.degree, *until] = (place, alteration)

    def joined(index: int, event: Event) -> Event:
        notes = tuple(tie(note, (index, note.head)) for note in event.notes)
        return event if notes == event.notes else replace(event, notes=notes)

    def tie(note: WrittenNote, place: Place) -> WrittenNote:
        if not (note.is_tied or note.ties_on or place in tied or place in held):
            return note
        return replace(note, alteration=tied.get(place, note.alteration), is_tied=place in tied, ties_on=place in held)

    return [
        replace(bar, voices=tuple(replace(v, events=tuple(joined(index, e) for e in v.events)) for v in bar.voices))
        for index, bar in enumerate(bars)
    ]


def retied(bars: Sequence[Bar], given: Mapping[Place, bool]) -> list[Bar]:
    """After notes have changed: a tie stays if its ends still meet, unless `given` says whether one ends there."""
    beliefs: dict[Place, tuple[float, float]] = {
        (index, note.head): (note.is_tied, note.ties_on)
        for index, bar in enumerate(bars)
        for voice in bar.voices
        for event in voice.events
        for note in event.notes
    }
    for place in given.keys() & beliefs.keys():
        beliefs[place] = (2 * given[place], beliefs[place][1])
    return with_ties(bars, beliefs)
