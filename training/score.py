"""A small notation for scores that we make ourselves, written out as MEI and as MIDI, with the truth about each head.

A bar of one staff is words: `F#4:8` is an eighth, `C4+E4:2.` a dotted half chord, `r:4` a rest. After the
value, `~` ties to the next, `t` trills, `g` is a grace note, `8` sounds under an octave line, and `^` is printed
on the staff above. A clef's name, such as `bass`, changes the clef.
"""

import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import mido
import numpy as np

from scoregaze.piece.spelling import LETTERS, SIGNS, key_alteration, natural_pitch

TICKS_PER_QUARTER = 480
QUARTER_SEC = 0.5
GRACE_QUARTERS = 0.125
TRILL_QUARTERS = 0.125
CLEFS = {
    "treble": ("G", 2, ""),
    "bass": ("F", 4, ""),
    "alto": ("C", 3, ""),
    "tenor": ("C", 4, ""),
    "treble8": ("G", 2, ' {0}dis="8" {0}dis.place="below"'),
}
ACCIDENTALS = {-2: "ff", -1: "f", 0: "n", 1: "s", 2: "x"}
ALTERATIONS = {sign: alteration for alteration, sign in SIGNS.items()}
WORD = re.compile(r"(?P<names>[^:]+):(?P<value>16|32|[1248])(?P<dot>\.?)(?P<flags>[~tg8^]*)")


@dataclass(frozen=True)
class Part:
    """One staff."""

    clef: str = "treble"
    sharps: int = 0
    transposition: int = 0  # semitones by which it sounds above the print
    size_percent: int = 100


@dataclass
class Bar:
    staves: Sequence[str]
    left: str = ""  # MEI's names: rptstart
    right: str = ""  # rptend, dbl, end
    ending: int = 0
    words: str = ""  # printed above, such as D.C. al Fine
    rests: int = 0  # it is a multi-bar rest of so many
    new_line: bool = False


@dataclass
class Head:
    """The truth about one printed head."""

    name: str
    clef: str
    bar: int  # its printed number
    staff: int
    pitch: int
    tied: bool
    onsets_sec: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Sound:
    start: float  # in quarters
    end: float
    pitch: int
    staff: int


@dataclass(frozen=True)
class _Event:
    identifier: str
    names: list[str]  # none for a rest
    value: int
    dotted: bool
    flags: str
    clef: str
    changes_clef: bool
    at: float  # quarters into its bar

    @property
    def quarters(self) -> float:
        return 0 if "g" in self.flags else 4 / self.value * (1.5 if self.dotted else 1)


def _spelling(name: str) -> tuple[int, int]:
    return LETTERS.index(name[0]) + 7 * (int(name[-1]) + 1), ALTERATIONS[name[1:-1]]


@dataclass
class Score:
    parts: Sequence[Part]
    bars: list[Bar]
    meter: tuple[int, int] = (4, 4)

    @property
    def bar_quarters(self) -> float:
        return 4 * self.meter[0] / self.meter[1]

    def _events(self) -> list[list[list[_Event]]]:
        """By bar and staff."""
        clefs = [part.clef for part in self.parts]
        bars: list[list[list[_Event]]] = []
        for index, bar in enumerate(self.bars):
            bars.append([[] for _ in self.parts])
            for staff, (text, events) in enumerate(zip(bar.staves, bars[-1], strict=False)):
                changes = False
                for word in text.split():
                    if word in CLEFS:
                        clefs[staff], changes = word, True
                    elif found := WORD.fullmatch(word):
                        names = [] if found["names"] == "r" else found["names"].split("+")
                        at = events[-1].at + events[-1].quarters if events else 0
                        events.append(
                            _Event(
                                f"b{index}s{staff}e{len(events)}",
                                names,
                                int(found["value"]),
                                bool(found["dot"]),
                                found["flags"],
                                clefs[staff],
                                changes,
                                at,
                            )
                        )
                        changes = False
                    else:
                        raise ValueError(f"cannot read {word!r}")
        return bars

    def _lengths(self) -> list[float]:
        filled = [max(sum(event.quarters for event in events) for events in staves) for staves in self._events()]
        return [length or self.bar_quarters * max(bar.rests, 1) for length, bar in zip(filled, self.bars, strict=True)]

    def numbers(self) -> list[int]:
        """Each bar's printed number."""
        lengths, numbers = self._lengths(), []
        number = int(lengths[0] >= self.bar_quarters)
        for index, bar in enumerate(self.bars):
            if index > 1 and lengths[index - 1] + lengths[index] == self.bar_quarters:
                number -= 1
            numbers.append(number)
            number += max(bar.rests, 1)
        return numbers

    def perform(
        self, order: Sequence[int] | None = None, lead_in_quarters: float = 0
    ) -> tuple[list[Sound], dict[str, Head]]:
        """Plays the bars in this order, by default as printed. Heads go by their identifiers in the MEI."""
        bars, lengths, numbers = self._events(), self._lengths(), self.numbers()
        heads = {}
        for staff, part in enumerate(self.parts):
            held: list[str] = []
            for number, staves in zip(numbers, bars, strict=True):
                for event in staves[staff]:
                    clef = self.parts[staff - 1].clef if "^" in event.flags else event.clef
                    for index, name in enumerate(event.names):
                        degree, alteration = _spelling(name)
                        pitch = int(natural_pitch(np.array(degree))) + alteration + part.transposition
                        heads[f"{event.identifier}n{index}"] = Head(
                            name, clef.removesuffix("8"), number, staff - ("^" in event.flags), pitch, name in held
                        )
                    held = event.names if "~" in event.flags else []
        sounds: list[Sound] = []
        now = lead_in_quarters
        for bar in range(len(bars)) if order is None else order:
            for staff, events in enumerate(bars[bar]):
                for event in events:
                    for index in range(len(event.names)):
                        _sound(heads[f"{event.identifier}n{index}"], event, now + event.at, staff, sounds)
            now += lengths[bar]
        return sounds, heads

    def mei(self) -> str:
        staves = "".join(
            f'<staffDef n="{number}" lines="5" scale="{part.size_percent}%" '
            f'keysig="{abs(part.sharps)}{"fs"[part.sharps > 0] if part.sharps else ""}" {_clef(part.clef, "clef.")}/>'
            for number, part in enumerate(self.parts, 1)
        )
        symbol = {1: "none", 2: "brace"}.get(len(self.parts), "bracket")
        return (
            '<mei xmlns="http://www.music-encoding.org/ns/mei" meiversion="5.0">'
            f'<music><body><mdiv><score><scoreDef meter.count="{self.meter[0]}" meter.unit="{self.meter[1]}">'
            f'<staffGrp symbol="{symbol}" bar.thru="true">{staves}</staffGrp></scoreDef>'
            f"<section>{''.join(self._measures())}</section></score></mdiv></body></music></mei>"
        )

    def _measures(self) -> Iterator[str]:
        bars, numbers = self._events(), self.numbers()
        rows = [[event for staves in bars for event in staves[staff]] for staff in range(len(self.parts))]
        following = {event.identifier: after.identifier for row in rows for event, after in itertools.pairwise(row)}
        for index, (bar, staves) in enumerate(zip(self.bars, bars, strict=True)):
            before, after = (self.bars[at].ending if 0 <= at < len(self.bars) else 0 for at in (index - 1, index + 1))
            yield "<sb/>" * bar.new_line + f'<ending n="{bar.ending}" label="{bar.ending}.">' * (
                bar.ending not in (0, before)
            )
            yield (
                f'<measure n="{numbers[index]}"'
                + "".join(f' {side}="{kind}"' for side, kind in (("left", bar.left), ("right", bar.right)) if kind)
                + ">"
            )
            for staff, events in enumerate(staves):
                silence = f'<multiRest num="{bar.rests}"/>' if bar.rests else "<mRest/>"
                layer = "".join(self._layer(events, staff)) or silence
                yield f'<staff n="{staff + 1}"><layer n="1">{layer}</layer></staff>'
            for staff, events in enumerate(staves):
                yield from _signs(events, staff, following)
            yield (
                f'<dir staff="1" place="above" tstamp="1">{bar.words}</dir>' * bool(bar.words)
                + "</measure>"
                + "</ending>" * (bar.ending not in (0, after))
            )

    def _layer(self, events: list[_Event], staff: int) -> Iterator[str]:
        beat = 1.5 if self.meter[1] == 8 else 1 if any(event.value > 8 for event in events) or self.meter[0] != 4 else 2
        beams = [
            int(event.at // beat) if event.names and event.value >= 8 and event.quarters else None for event in events
        ]
        in_force: dict[tuple[int, bool], int] = {}
        for index, (event, beam) in enumerate(zip(events, beams, strict=True)):
            joins_before, joins_after = (
                beam is not None and 0 <= at < len(beams) and beams[at] == beam for at in (index - 1, index + 1)
            )
            yield f"<clef {_clef(event.clef, '')}/>" * event.changes_clef + "<beam>" * (
                joins_after and not joins_before
            )
            value = (
                f'dur="{event.value}"'
                + ' dots="1"' * event.dotted
                + ' grace="unacc"' * ("g" in event.flags)
                + f' staff="{staff}"' * ("^" in event.flags)
            )
            notes = []
            for place, name in enumerate(event.names):
                degree, alteration = _spelling(name)
                expected = in_force.get(
                    (degree, "^" in event.flags), key_alteration(np.array(degree), self.parts[staff].sharps)
                )
                in_force[degree, "^" in event.flags] = alteration
                sign = f' accid="{ACCIDENTALS[alteration]}"' * bool(alteration != expected)
                octave = int(name[-1]) - ("8" in event.flags)
                notes.append(
                    f'<note xml:id="{event.identifier}n{place}" pname="{name[0].lower()}" oct="{octave}"{sign}'
                )
            if len(notes) > 1:
                yield f"<chord {value}>{'/>'.join(notes)}/></chord>"
            else:
                yield f"{notes[0] if notes else '<rest'} {value}/>"
            yield "</beam>" * (joins_before and not joins_after)


def _clef(name: str, prefix: str) -> str:
    shape, line, octave = CLEFS[name]
    return f'{prefix}shape="{shape}" {prefix}line="{line}"{octave.format(prefix)}'


def _signs(events: list[_Event], staff: int, following: dict[str, str]) -> Iterator[str]:
    for event in events:
        for place in range(len(event.names) if "~" in event.flags else 0):
            yield f'<tie startid="#{event.identifier}n{place}" endid="#{following[event.identifier]}n{place}"/>'
        yield f'<trill staff="{staff + 1}" startid="#{event.identifier}n0"/>' * ("t" in event.flags)
    if raised := [event.identifier for event in events if "8" in event.flags]:
        ends = f'startid="#{raised[0]}n0" endid="#{raised[-1]}n0"'
        yield f'<octave staff="{staff + 1}" dis="8" dis.place="above" {ends}/>'


def _sound(head: Head, event: _Event, start: float, staff: int, sounds: list[Sound]) -> None:
    end = start + event.quarters
    if "g" in event.flags:
        start -= GRACE_QUARTERS
    head.onsets_sec.append(start * QUARTER_SEC)
    held = (
        [index for index, sound in enumerate(sounds) if sound == Sound(sound.start, start, head.pitch, staff)]
        if head.tied
        else []
    )
    if held:
        sounds[held[0]] = Sound(sounds[held[0]].start, end, head.pitch, staff)
    elif "t" in event.flags:
        sounds += [
            Sound(at, at + TRILL_QUARTERS, head.pitch + 2 * (turn % 2), staff)
            for turn, at in enumerate(np.arange(start, end, TRILL_QUARTERS).tolist())
        ]
    else:
        sounds.append(Sound(start, end, head.pitch, staff))


def midi_bytes(
    sounds: Sequence[Sound], meter: tuple[int, int] | None = (4, 4), quarter_sec: float = QUARTER_SEC
) -> bytes:
    """Track 0 has the tempo and meter, and each staff a track after it. Staff 9 is on the drum channel."""
    file = mido.MidiFile(ticks_per_beat=TICKS_PER_QUARTER)
    file.add_track().append(mido.MetaMessage("set_tempo", tempo=round(quarter_sec * 1e6)))
    if meter:
        file.tracks[0].append(mido.MetaMessage("time_signature", numerator=meter[0], denominator=meter[1]))
    for staff in sorted({sound.staff for sound in sounds}):
        edges = [
            (round(at * TICKS_PER_QUARTER), velocity, sound.pitch)
            for sound in sounds
            if sound.staff == staff
            for at, velocity in ((sound.start, 72), (sound.end, 0))
        ]
        track, now = file.add_track(f"Staff {staff + 1}"), 0
        for tick, velocity, pitch in sorted(edges):
            track.append(mido.Message("note_on", channel=staff, note=pitch, velocity=velocity, time=tick - now))
            now = tick
    written = io.BytesIO()
    file.save(file=written)
    return written.getvalue()
