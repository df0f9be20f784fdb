"""From a `PrintedScore` to its `Transcription`."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from scoregaze.notation.advice import UNKNOWN
from scoregaze.notation.bars import GivenMeters, SolvedBar, solve_bars
from scoregaze.notation.doubts import confidences
from scoregaze.notation.form import with_endings, with_numbers
from scoregaze.notation.parts import assign_parts
from scoregaze.notation.pitches import plain_degrees, plain_pitches
from scoregaze.notation.rhythm.search import Placed, in_quarters
from scoregaze.notation.score import PrintedPage, PrintedScore, PrintedSystem
from scoregaze.notation.spelling import BASS, TREBLE, natural_pitch
from scoregaze.notation.ties import with_ties
from scoregaze.notation.transcription import Bar, Clef, Event, Transcription, Voice, WrittenNote
from scoregaze.notation.voices import beams, thread_voices
from scoregaze.vision.vocabulary import Beam


class _Heads:
    """A system's heads as plain lists, which are quicker to pick from one by one."""

    def __init__(self, system: PrintedSystem, advice: np.ndarray | None) -> None:
        heads, degrees = system.heads.copy(), plain_degrees(system.heads)
        alterations = plain_pitches(heads) - natural_pitch(degrees)
        if advice is not None:
            told = advice["degree"] != UNKNOWN
            degrees[told], alterations[told], heads["clef"][told] = (
                advice[name][told] for name in ("degree", "alteration", "clef")
            )
            heads["octave"] = np.rint((degrees - heads["clef"] - heads["step"]) / 7)
        self.notes = list(
            map(WrittenNote, itertools.count(), degrees.tolist(), alterations.tolist(), heads["signed"].tolist())
        )
        self.contexts = heads[["clef", "clef_octave", "key", "octave"]].tolist()
        tied = heads["tied"] if advice is None else np.maximum(heads["tied"], advice["tied"])
        self.ties = list(zip(tied.tolist(), heads["ties_on"].tolist(), strict=True))


def transcribe(
    score: PrintedScore, advice: Mapping[PrintedSystem, np.ndarray] | None = None, meters: GivenMeters = ()
) -> Transcription:
    """`advice` is of ADVICE."""
    systems = [system for page in score.pages if _is_music(page) for system in page.systems if not system.is_ossia]
    if not (solved := solve_bars(systems, advice, meters)):
        return Transcription((), ())
    parts, printed_staves = assign_parts(systems)
    staves, heads = (
        dict(zip(systems, printed_staves, strict=True)),
        {system: _Heads(system, (advice or {}).get(system)) for system in systems},
    )
    part_of = [index for index, part in enumerate(parts) for _ in part]
    in_force = {staff: (Clef(BASS if staff == part[-1] != part[0] else TREBLE), 0) for part in parts for staff in part}
    for system in reversed(systems):  # a staff that opens with rests has the clef and key of its first note
        for staff, clef, octave, key in system.heads[system.heads["belief"] > 0.5][
            ["staff", "clef", "clef_octave", "key"]
        ].tolist()[::-1]:
            in_force[staves[system][staff]] = (Clef(clef, octave), key)
    printed, sure = [bar.printed for bar in solved], iter(confidences(solved))
    bars = [
        _bar(bar, place, next(sure), staves[system], heads[system], part_of, in_force)
        for system, own in itertools.groupby(solved, lambda bar: bar.printed.system)
        for place, bar in enumerate(own)
    ]
    ties = {
        (index, head): heads[bar.system].ties[head]
        for index, bar in enumerate(printed)
        for chord in bar.chords
        for head in chord.heads
    }
    bars = with_endings(with_ties(bars, ties), [bar.signs.ending for bar in printed])
    return Transcription(parts, tuple(with_numbers(bars, [bar.signs.number for bar in printed])))


def _is_music(page: PrintedPage) -> bool:
    """Stripes and piano keys pass for faint staves with heads, but have no clefs."""
    has_clef = [system.is_legible or system.heads["clef_was_seen"].any() for system in page.systems]
    return 2 * sum(has_clef) > len(has_clef)


def _bar(
    solved: SolvedBar,
    place: int,
    confidence: float,
    staves: tuple[int, ...],
    heads: _Heads,
    part_of: Sequence[int],
    in_force: dict[int, tuple[Clef, int]],
) -> Bar:
    """`in_force` has the clef and key of each staff, and is brought up to the bar's end."""
    source, symbols, meter, rhythm = solved.printed, solved.symbols, solved.meter, solved.rhythm
    system, timed = source.system, {one.chord for one in rhythm.placed}
    graces = [one for one in source.chords if one not in timed and one.heads and one.belief > 0.5 and one.small > 0.1]
    voices = []
    for thread in thread_voices(rhythm.placed, graces, [part_of[staff] for staff in staves]):
        pairs = zip(thread.placed, beams(thread, graces), strict=True)
        events = (_event(one, beam, one.chord in timed, staves, heads) for one, beam in pairs)
        voices.append(Voice(staves[thread.staff], thread.number, tuple(events)))
    contexts = [(staves[one.staff], heads.contexts[one.heads[0]]) for one in source.chords if one.heads]
    changes = [(staff, (Clef(clef, clef_octave), key)) for staff, (clef, clef_octave, key, _) in contexts]
    opening = in_force | dict(reversed(changes))
    in_force.update(changes)
    for staff in set(staves) - {staff for staff, _ in changes}:  # a silent staff has the key of its part
        keys = (key for other, (_, key) in changes if part_of[other] == part_of[staff])
        opening[staff] = in_force[staff] = (opening[staff][0], next(keys, opening[staff][1]))
    left, right = source.left, source.right
    return Bar(
        system.page,
        system.number,
        place,
        (left.x, right.x),
        staves,
        meter,
        solved.quarters,
        tuple(voices),
        tuple(opening[staff][1] for staff in staves),
        tuple(opening[staff][0] for staff in staves),
        confidence,
        solved.adds_up,
        count=solved.count,
        starts_piece=symbols.starts_piece,
        repeat_start=left.repeat_start,
        repeat_end=right.repeat_end,
        barline="regular" if not right.double or right.is_repeat else "final" if source.signs.is_heavy else "double",
        signs=frozenset(source.signs.jumps),
        quarters_per_minute=source.signs.quarters_per_minute,
    )


def _event(placed: Placed, beam: Beam, is_timed: bool, staves: tuple[int, ...], heads: _Heads) -> Event:
    chord, quarters = placed.chord, in_quarters(is_timed * (placed.end - placed.start))
    notes = sorted({heads.notes[head].degree: heads.notes[head] for head in chord.heads}.items())
    event = Event(in_quarters(placed.start), quarters, placed.value, placed.dots, staves[chord.staff], (), placed.ratio)
    if not notes:
        return event
    clef, clef_octave, _, octave = heads.contexts[chord.heads[0]]
    return replace(
        event,
        notes=tuple(note for _, note in notes),
        stem=chord.stem,
        beam=beam,
        clef=Clef(clef, clef_octave),
        octave_line=octave - clef_octave,
    )
