"""What a user says about a reading. Each correction is tied to a place in a picture, and is taken at its word."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from scoregaze.notation.rhythm.meters import Meter
from scoregaze.notation.rhythm.search import PLAIN, TRIPLET
from scoregaze.notation.score import HEAD, VALUE_QUARTERS, PrintedScore, PrintedSystem
from scoregaze.notation.spelling import key_alteration, spelling_of
from scoregaze.notation.ties import Place, retied
from scoregaze.notation.transcription import Bar, Event, Transcription, Voice, WrittenNote
from scoregaze.vision.vocabulary import Beam, Value

SAME_HEAD_SPACES = 0.45
SAME_CHORD_SPACES = 1.3  # a second's heads stand side by side
MOST_STEPS = 20  # from a staff's middle line


@dataclass(frozen=True)
class NoteCorrection:
    page: int
    point: tuple[float, float]
    name: str | None = None
    value: Value | None = None
    dotted: bool | None = None
    added: bool = False
    removed: bool = False
    triplet: bool | None = None
    tied: bool | None = None  # over from the note before


@dataclass(frozen=True)
class BarCorrection:
    """A key holds until the reading has another, and a meter until another is printed."""

    page: int
    point: tuple[float, float]
    key: int | None = None
    meter: Meter | None = None
    checked: bool = False  # the user has found it right
    repeat_start: bool | None = None
    repeat_end: bool | None = None


class _Spot(NamedTuple):
    system: PrintedSystem
    staff: int
    staff_x: float
    x: float
    step: float


def _spot(score: PrintedScore, correction: NoteCorrection | BarCorrection) -> _Spot | None:
    spots = []
    for system in score.pages[correction.page].systems:
        for index, staff in enumerate(system.staves):
            xs, steps = staff.curve.place(np.array([correction.point]))
            if staff.left <= xs[0] <= staff.right and abs(steps[0]) < MOST_STEPS:
                spots.append(_Spot(system, index, xs.item(), staff.system_x(xs).item(), steps.item()))
    return min(spots, key=lambda spot: abs(spot.step), default=None)


def given_meters(score: PrintedScore, corrections: Sequence[BarCorrection]) -> list[tuple[PrintedSystem, float, Meter]]:
    """These go to the solver, since the rhythm is read by them."""
    return [(spot.system, spot.x, one.meter) for one in corrections if one.meter and (spot := _spot(score, one))]


def corrected(
    score: PrintedScore, transcription: Transcription, notes: Sequence[NoteCorrection], bars: Sequence[BarCorrection]
) -> tuple[PrintedScore, Transcription]:
    """The score gains a head for each added note."""
    edited = list(transcription.bars)
    found = [(index, one) for one in bars if (index := _bar_at(edited, _spot(score, one))) is not None]
    for index, one in sorted(found, key=lambda pair: pair[0]):
        if one.key is not None:
            _set_key(edited, index, one.key)
        if one.checked:
            edited[index] = replace(edited[index], confidence=1)
        if one.repeat_start is not None:
            edited[index] = replace(edited[index], repeat_start=one.repeat_start)
        if one.repeat_end is not None:
            edited[index] = replace(edited[index], repeat_end=one.repeat_end)
    ties: dict[Place, bool] = {}
    for note in notes:
        if (spot := _spot(score, note)) and (index := _bar_at(edited, spot)) is not None:
            if note.added:
                score, spot = _with_head(score, spot)
                edited[index] = _with_note(edited[index], spot)
            if (head := _head_at(edited[index], spot.system, note.point)) is not None:
                edited[index] = _corrected_bar(edited[index], head, note)
                ties |= {} if note.tied is None else {(index, head): note.tied}
    return score, replace(transcription, bars=tuple(retied(edited, ties) if notes else edited))


def _bar_at(bars: Sequence[Bar], spot: _Spot | None) -> int | None:
    own = (
        index
        for index, bar in enumerate(bars)
        if spot and (bar.page, bar.system) == (spot.system.page, spot.system.number)
    )
    return next((index for index in own if spot and bars[index].bounds_x[0] <= spot.x < bars[index].bounds_x[1]), None)


def _notes(bar: Bar) -> Iterator[tuple[Event, WrittenNote]]:
    events = sorted((event for voice in bar.voices for event in voice.events), key=lambda event: event.onset)
    return ((event, note) for event in events for note in event.notes)


def _each_event(bar: Bar, change: Callable[[Event], Event]) -> Bar:
    return replace(bar, voices=tuple(replace(one, events=tuple(map(change, one.events))) for one in bar.voices))


def _set_key(bars: list[Bar], first: int, sharps: int) -> None:
    read = set(bars[first].keys)
    for index in range(first, len(bars)):
        if not read & set(bars[index].keys) or (index > first and bars[index].starts_piece):
            return
        bars[index] = _in_key(bars[index], sharps)


def _in_key(bar: Bar, sharps: int) -> Bar:
    signed, altered, keys = set(), {}, dict(zip(bar.staves, bar.keys, strict=True))
    for event, note in _notes(bar):
        if note.has_accidental or note.alteration != key_alteration(np.array(note.degree), keys[event.staff]):
            signed.add((event.staff, note.degree))
        if (event.staff, note.degree) not in signed:
            altered[note] = replace(note, alteration=int(key_alteration(np.array(note.degree), sharps)))
    bar = _each_event(bar, lambda event: replace(event, notes=tuple(altered.get(one, one) for one in event.notes)))
    return replace(bar, keys=(sharps,) * len(bar.keys))


def _with_head(score: PrintedScore, spot: _Spot) -> tuple[PrintedScore, _Spot]:
    """It is the system's last head, and has the clef of the nearest on its staff."""
    system, head = spot.system, np.zeros(1, HEAD)
    if len(own := system.heads[system.heads["staff"] == spot.staff]):
        head[["clef", "octave"]] = own[["clef", "octave"]][np.abs(own["x"] - spot.x).argmin()]
    head[["staff", "column", "x", "staff_x", "step"]] = (
        spot.staff,
        len(system.columns_x),
        spot.x,
        spot.staff_x,
        round(spot.step),
    )
    system = replace(system, heads=np.append(system.heads, head), columns_x=np.append(system.columns_x, spot.x))
    page = score.pages[system.page]
    page = replace(page, systems=tuple(system if one is spot.system else one for one in page.systems))
    pages = (*score.pages[: system.page], page, *score.pages[system.page + 1 :])
    return PrintedScore(pages), spot._replace(system=system)


def _with_note(bar: Bar, spot: _Spot) -> Bar:
    """The last head joins the chord that it stands in, or else goes between its neighbours."""
    heads, staff = spot.system.heads, bar.staves[spot.staff]
    if not heads["clef"][-1]:  # its staff has no other head
        heads = heads.copy()
        heads["clef"][-1] = bar.clefs[spot.staff].middle
    degree = int(heads["clef"][-1] + heads["step"][-1] + 7 * heads["octave"][-1])
    earlier = [
        one
        for event, one in _notes(bar)
        if event.staff == staff and one.degree == degree and heads["x"][one.head] < spot.x
    ]
    alteration = earlier[-1].alteration if earlier else int(key_alteration(np.array(degree), bar.keys[spot.staff]))
    note = WrittenNote(len(heads) - 1, degree, alteration)

    def away(other: WrittenNote) -> tuple[bool, int]:
        return abs(heads["x"][other.head] - spot.x) > SAME_CHORD_SPACES, abs(other.degree - degree)

    near = min(
        ((event, one) for event, one in _notes(bar) if event.staff == staff),
        key=lambda pair: away(pair[1]),
        default=None,
    )
    if near and not away(near[1])[0]:
        joined = replace(near[0], notes=tuple(sorted((*near[0].notes, note), key=lambda one: one.degree)))
        return _each_event(bar, lambda event: joined if event is near[0] else event)
    voice = next((one for one in bar.voices if near and near[0] in one.events), Voice(staff, 0, ()))
    before = [index for index, one in enumerate(voice.events) if one.notes and heads["x"][one.notes[0].head] < spot.x]
    place = before[-1] + 1 if before else 0
    onset = voice.events[place - 1].onset + voice.events[place - 1].quarters if place else Fraction(0)
    value = near[0].value if near else Value.QUARTER
    event = Event(onset, Fraction(0), value, 0, staff, (note,), clef=near[0].clef if near else bar.clefs[spot.staff])
    # A rest there was read in its place.
    stop = place + (place < len(voice.events) and not voice.events[place].notes)
    event = replace(voice.events[place], notes=(note,), clef=event.clef) if stop > place else event
    added = replace(voice, events=(*voice.events[:place], event, *voice.events[stop:]))
    added = added if stop > place else _with_length(added, place, value, 0)
    others = [one for one in bar.voices if one is not voice and (near or one.staff != staff)]
    return _with_voices(bar, sorted([*others, added], key=lambda one: (one.staff, one.number)))


def _head_at(bar: Bar, system: PrintedSystem, point: tuple[float, float]) -> int | None:
    places = system.head_places()
    apart = np.linalg.norm(places[:, :2] - point, axis=1) / places[:, 2]
    near = (note.head for _, note in _notes(bar) if apart[note.head] <= SAME_HEAD_SPACES)
    return min(near, key=apart.__getitem__, default=None)


def _corrected_bar(bar: Bar, head: int, correction: NoteCorrection) -> Bar:
    voices, keys = list(bar.voices), dict(zip(bar.staves, bar.keys, strict=True))
    for index, voice in enumerate(bar.voices):
        for place, event in enumerate(voice.events):
            if any(note.head == head for note in event.notes):
                voices[index] = _corrected_voice(voice, place, head, keys[event.staff], correction, bar.meter)
    return _with_voices(bar, voices)


def _corrected_voice(voice: Voice, place: int, head: int, key: int, correction: NoteCorrection, meter: Meter) -> Voice:
    event = voice.events[place]
    notes = [note for note in event.notes if note.head != head]
    if not correction.removed:
        note = next(note for note in event.notes if note.head == head)
        if correction.name:
            degree, alteration = spelling_of(correction.name)
            # Without a sign of its own, a tied note would take its pitch from the one before.
            is_signed = note.is_tied or alteration != key_alteration(np.array(degree), key)
            note = replace(note, degree=degree, alteration=alteration, has_accidental=bool(is_signed))
        notes.append(note)
    event = replace(event, notes=tuple(sorted(notes, key=lambda one: one.degree)))
    voice = replace(voice, events=(*voice.events[:place], event, *voice.events[place + 1 :]))
    if not notes:  # it leaves a rest, unless the bar has no time for one
        if event.quarters and _end(voice) <= meter.quarters:
            return _unbeamed(voice)
        voice = _with_length(voice, place, None, 0)
        return replace(voice, events=voice.events[:place] + voice.events[place + 1 :])
    if {correction.value, correction.dotted, correction.triplet} == {None}:
        return voice
    value = event.value if correction.value is None else correction.value
    dots = event.dots if correction.dotted is None else int(correction.dotted)
    return _with_length(voice, place, value, dots, correction.triplet)


def _nominal(value: Value, dots: int) -> Fraction:
    return Fraction(VALUE_QUARTERS[value].item()) * (2 - Fraction(1, 2**dots))


def _with_length(voice: Voice, place: int, value: Value | None, dots: int, triplet: bool | None = None) -> Voice:
    """What follows the event moves with its end, as far as a gap in the voice."""
    events = list(voice.events)
    event = events[place]
    in_tuplet = event.quarters / _nominal(event.value, event.dots) or 1
    if triplet is not None:
        event = replace(event, ratio=TRIPLET if triplet else PLAIN)
        in_tuplet = Fraction(*event.ratio[::-1])
    quarters = Fraction(0) if value is None else _nominal(value, dots) * in_tuplet
    events[place] = replace(event, quarters=quarters, value=event.value if value is None else value, dots=dots)
    for index in range(place + 1, len(events)):
        end = events[index - 1].onset + events[index - 1].quarters
        before = voice.events[index - 1]
        if events[index].onset <= max(end, before.onset + before.quarters):
            events[index] = replace(events[index], onset=end)
    return _unbeamed(replace(voice, events=tuple(events)))


def _unbeamed(voice: Voice) -> Voice:
    return replace(voice, events=tuple(replace(event, beam=Beam.NONE) for event in voice.events))


def _end(voice: Voice) -> Fraction:
    return max((event.onset + event.quarters for event in voice.events), default=Fraction(0))


def _with_voices(bar: Bar, voices: Sequence[Voice]) -> Bar:
    quarters, full = max(map(_end, voices), default=Fraction(0)) or bar.quarters, bar.meter.quarters
    is_upbeat = bar.adds_up and max(bar.quarters, quarters) < full
    kept = tuple(voice for voice in voices if voice.events)
    return replace(bar, voices=kept, quarters=quarters, adds_up=quarters == full or is_upbeat)
