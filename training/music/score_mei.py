"""Writes a score of our own notation as MEI, for Verovio to engrave."""

import itertools
from collections.abc import Iterator

import numpy as np

from scoregaze.notation.spelling import key_alteration
from training.music.score import CLEFS, Bar, Event, Score, spelling

ACCIDENTALS = {-2: "ff", -1: "f", 0: "n", 1: "s", 2: "x"}


def mei_of(score: Score) -> str:
    staves = "".join(
        f'<staffDef n="{number}" lines="5" scale="{part.size_percent}%" '
        f"{_key(part.sharps)} {_clef(part.clef, 'clef.')}/>"
        for number, part in enumerate(score.parts, 1)
    )
    if score.has_piano:
        split = staves.index(f'<staffDef n="{len(score.parts) - 1}"')
        staves = f'{staves[:split]}<staffGrp symbol="brace">{staves[split:]}</staffGrp>'
    symbol = "none" if score.has_piano else {1: "none", 2: "brace"}.get(len(score.parts), "bracket")
    return (
        '<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0">'
        f'<music><body><mdiv><score><scoreDef meter.count="{score.meter[0]}" meter.unit="{score.meter[1]}"'
        f' mnum.visible="{str(score.shows_numbers).lower()}">'
        f'<staffGrp symbol="{symbol}" bar.thru="true">{staves}</staffGrp></scoreDef>'
        f"<section>{''.join(_section(score))}</section></score></mdiv></body></music></mei>"
    )


def _key(sharps: int) -> str:
    return f'keysig="{abs(sharps)}{"fs"[sharps > 0] if sharps else ""}"'


def _clef(name: str, prefix: str = "") -> str:
    shape, line, octave = CLEFS[name]
    return f'{prefix}shape="{shape}" {prefix}line="{line}"{octave.format(prefix)}'


def _section(score: Score) -> Iterator[str]:
    bars = score.events()
    rows = [[event for staves in bars for event in staves[staff]] for staff in range(len(score.parts))]
    following = {event.identifier: after.identifier for row in rows for event, after in itertools.pairwise(row)}
    numbered = zip(score.bars, score.numbers(), bars, strict=True)
    for ending, members in itertools.groupby(numbered, lambda member: member[0].ending):
        for place, (bar, number, staves) in enumerate(members):
            yield "<sb/>" * bar.new_line + ("" if bar.sharps is None else f"<scoreDef {_key(bar.sharps)}/>")
            yield f'<ending n="{ending}" label="{ending}.">' * bool(ending and not place)
            yield from _measure(score, bar, number, staves, following)
        yield "</ending>" * bool(ending)


def _measure(
    score: Score, bar: Bar, number: int, staves: list[list[Event]], following: dict[str, str]
) -> Iterator[str]:
    barlines = "".join(f' {side}="{kind}"' for side, kind in (("left", bar.left), ("right", bar.right)) if kind)
    yield f'<measure n="{number}"{barlines}>'
    silence = f'<multiRest num="{bar.rests}"/>' if bar.rests else "<mRest/>"
    for staff, events in enumerate(staves):
        yield f'<staff n="{staff + 1}"><layer n="1">{"".join(_layer(score, events, staff)) or silence}</layer></staff>'
    for staff, events in enumerate(staves):
        yield from _signs(events, staff, following)
    yield f'<dir staff="1" place="above" tstamp="1">{bar.words}</dir>' * bool(bar.words)
    yield "</measure>"


def _layer(score: Score, events: list[Event], staff: int) -> Iterator[str]:
    is_quick = any(event.value > 8 for event in events)
    beat = 1.5 if score.meter[1] == 8 else 1 if is_quick or score.meter[0] != 4 else 2
    beams = [event.at // beat if event.names and event.value >= 8 and event.quarters else None for event in events]
    in_force: dict[tuple[int, bool], int] = {}
    for event, before, beam, after in zip(events, [None, *beams], beams, [*beams[1:], None], strict=False):
        yield f"<clef {_clef(event.clef)}/>" * event.changes_clef
        yield "<beam>" * (beam is not None and before != beam == after)
        yield _event(event, staff, score.parts[staff].sharps, in_force)
        yield "</beam>" * (beam is not None and before == beam != after)


def _event(event: Event, staff: int, sharps: int, in_force: dict[tuple[int, bool], int]) -> str:
    """`in_force` holds the bar's accidentals so far, by degree and whether it is on the staff above."""
    flagged = {"g": ' grace="unacc"', "s": ' stem.mod="1slash"', "^": f' staff="{staff}"'}
    value = f'dur="{event.value}"' + ' dots="1"' * event.dotted + "".join(flagged.get(flag, "") for flag in event.flags)
    notes = []
    for place, name in enumerate(event.names):
        degree, alteration = spelling(name)
        expected = in_force.get((degree, "^" in event.flags), key_alteration(np.array(degree), sharps))
        in_force[degree, "^" in event.flags] = alteration
        sign = f' accid="{ACCIDENTALS[alteration]}"' * bool(alteration != expected)
        octave = int(name[-1]) - ("8" in event.flags)
        notes.append(f'<note xml:id="{event.identifier}n{place}" pname="{name[0].lower()}" oct="{octave}"{sign}')
    if len(notes) > 1:
        return f"<chord {value}>{'/>'.join(notes)}/></chord>"
    return f"{notes[0] if notes else '<rest'} {value}/>"


def _signs(events: list[Event], staff: int, following: dict[str, str]) -> Iterator[str]:
    for event in events:
        for place in range(len(event.names) if "~" in event.flags else 0):
            yield f'<tie startid="#{event.identifier}n{place}" endid="#{following[event.identifier]}n{place}"/>'
        yield f'<trill staff="{staff + 1}" startid="#{event.identifier}n0"/>' * ("t" in event.flags)
    if raised := [event.identifier for event in events if "8" in event.flags]:
        ends = f'startid="#{raised[0]}n0" endid="#{raised[-1]}n0"'
        yield f'<octave staff="{staff + 1}" dis="8" dis.place="above" {ends}/>'
