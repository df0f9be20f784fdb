"""The music that the pages say, as a musician would copy it out: parts, bars, voices and notes.

Times and lengths are in quarter notes. Staves are counted from 0 down the fullest system.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from scoregaze.notation.rhythm.meters import Meter
from scoregaze.notation.rhythm.search import PLAIN, Ratio
from scoregaze.notation.spelling import SEMITONES
from scoregaze.repeats import SignedBar
from scoregaze.vision.vocabulary import Beam, Value

SURE_BAR = 0.88  # a bar with less confidence is flagged


class Clef(NamedTuple):
    middle: int  # the degree of the middle line, as `spelling` has it
    octave: int = 0  # by which an 8 on it moves the notes


@dataclass(frozen=True)
class WrittenNote:
    head: int  # into its system's heads
    degree: int
    alteration: int  # in semitones
    has_accidental: bool = False
    is_tied: bool = False  # over from the note before
    ties_on: bool = False

    @property
    def pitch(self) -> int:
        """As a MIDI note number."""
        return min(max(12 * (self.degree // 7) + SEMITONES.item(self.degree % 7) + self.alteration, 0), 127)


@dataclass(frozen=True)
class Event:
    """A chord, a single note or a rest."""

    onset: Fraction  # from its bar's start
    quarters: Fraction  # 0 for a grace note
    value: Value
    dots: int
    staff: int
    notes: tuple[WrittenNote, ...]  # from the lowest; none for a rest
    ratio: Ratio = PLAIN
    stem: int = 0  # 1 up, -1 down
    beam: Beam = Beam.NONE
    clef: Clef | None = None  # in force at a note
    octave_line: int = 0  # octaves by which one moves it


@dataclass(frozen=True)
class Voice:
    staff: int  # where it starts
    number: int  # on that staff, from 0
    events: tuple[Event, ...]


@dataclass(frozen=True)
class Bar(SignedBar):
    page: int
    system: int  # on its page
    place: int  # in its system
    bounds_x: tuple[float, float]
    staves: tuple[int, ...]  # those that its system prints
    meter: Meter
    quarters: Fraction  # less than its meter's in a pickup, and other than that where it does not add up
    voices: tuple[Voice, ...]
    keys: tuple[int, ...]  # in sharps, for each of its staves
    clefs: tuple[Clef, ...]  # at its start
    confidence: float  # the chance that every note in it is right
    adds_up: bool = True
    number: int = 0
    count: int = 1  # more for a multi-bar rest
    barline: str = "regular"  # at its end; or "double" or "final"
    quarters_per_minute: float | None = None  # of a metronome mark
    played_quarters_per_minute: float | None = None  # of a file that helped, which goes before the mark

    @property
    def is_flagged(self) -> bool:
        return not self.adds_up or self.confidence < SURE_BAR


@dataclass(frozen=True)
class Transcription:
    parts: tuple[range, ...]  # the staves of each
    bars: tuple[Bar, ...]
