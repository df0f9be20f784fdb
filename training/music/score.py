"""A small notation for scores that we make ourselves, and their performance as MIDI, with the truth about each head.

A bar of one staff is words: `F#4:8` is an eighth, `C4+E4:2.` a dotted half chord, `r:4` a rest. After the
value, `~` ties to the next, `t` trills, `s` has a stroke that repeats it in eighths, `g` is a grace note, `8` sounds
under an octave line, and `^` is printed on the staff above. A clef's name, such as `bass`, changes the clef.
"""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import mido
import numpy as np

from scoregaze.notation.spelling import LETTERS, SIGNS, natural_pitch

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
ALTERATIONS = {sign: alteration for alteration, sign in SIGNS.items()}
WORD = re.compile(r"(?P<names>[^:]+):(?P<value>16|32|[1248])(?P<dot>\.?)(?P<flags>[~tsg8^]*)")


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
    sharps: int | None = None  # a new key signature, for looks: the notes are spelt for the part's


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
class Event:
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


def spelling(name: str) -> tuple[int, int]:
    return LETTERS.index(name[0]) + 7 * (int(name[-1]) + 1), ALTERATIONS[name[1:-1]]


@dataclass
class Score:
    parts: Sequence[Part]
    bars: list[Bar]
    meter: tuple[int, int] = (4, 4)
    shows_numbers: bool = True  # of the bars that open a system
    has_piano: bool = False  # its last two staves, under other parts

    @property
    def bar_quarters(self) -> float:
        return 4 * self.meter[0] / self.meter[1]

    def events(self) -> list[list[list[Event]]]:
        """By bar and staff."""
        clefs = [part.clef for part in self.parts]
        bars: list[list[list[Event]]] = []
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
                        identifier, value = f"b{index}s{staff}e{len(events)}", (int(found["value"]), bool(found["dot"]))
                        events.append(Event(identifier, names, *value, found["flags"], clefs[staff], changes, at))
                        changes = False
                    else:
                        raise ValueError(f"cannot read {word!r}")
        return bars

    def _lengths(self) -> list[float]:
        filled = [max(sum(event.quarters for event in events) for events in staves) for staves in self.events()]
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
        bars, lengths, numbers = self.events(), self._lengths(), self.numbers()
        heads = {}
        for staff, part in enumerate(self.parts):
            held: list[str] = []
            for number, staves in zip(numbers, bars, strict=True):
                for event in staves[staff]:
                    clef = self.parts[staff - 1].clef if "^" in event.flags else event.clef
                    for index, name in enumerate(event.names):
                        degree, alteration = spelling(name)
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


def _sound(head: Head, event: Event, start: float, staff: int, sounds: list[Sound]) -> None:
    end = start + event.quarters
    if "g" in event.flags:
        start -= GRACE_QUARTERS
    head.onsets_sec.append(start * QUARTER_SEC)
    ends_here = (index for index, sound in enumerate(sounds) if sound == Sound(sound.start, start, head.pitch, staff))
    held = list(ends_here) if head.tied else []
    if held:
        sounds[held[0]] = Sound(sounds[held[0]].start, end, head.pitch, staff)
    elif "t" in event.flags:
        sounds += [
            Sound(at, at + TRILL_QUARTERS, head.pitch + 2 * (turn % 2), staff)
            for turn, at in enumerate(np.arange(start, end, TRILL_QUARTERS).tolist())
        ]
    elif "s" in event.flags:
        sounds += [Sound(at, at + 0.5, head.pitch, staff) for at in np.arange(start, end, 0.5).tolist()]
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
