"""The alignment. Coordinates are in the page's unit, as a viewer shows it; times are seconds in the MIDI file."""

from dataclasses import dataclass, field
from typing import Any

FORMAT = 1

Point = list[float]  # x, y
Span = list[float]  # start, end


@dataclass
class Note:
    """A notehead, and what the file plays for it."""

    id: str
    x: float
    y: float
    size: float  # its height, which is a staff space unless it is a small head
    staff: int
    measure: int | None
    clef: str
    pitch: int  # the MIDI file's
    name: str  # as printed
    value: str
    dotted: bool
    grace: bool
    tied: bool  # tied over from an earlier head
    onset: float
    plays: list[Span]
    midi: list[list[int]]  # track, tick and pitch of each note behind it, first time through


@dataclass
class UnmatchedHead:
    x: float
    y: float
    staff: int
    name: str


@dataclass
class Measure:
    number: int | None
    count: int | None  # bars that it stands for: more than 1 for a multi-bar rest
    outline: list[Point]
    start: float | None
    end: float | None
    passes: list[Span]


@dataclass
class Staff:
    lines: list[list[Point]]


@dataclass
class OtherReading:
    """Another place in the file that fits a system about as well."""

    start: float
    end: float


@dataclass
class System:
    staves: list[Staff]
    start: float | None = None
    end: float | None = None
    first_measure: int | None = None
    last_measure: int | None = None
    numbering: str | None = None
    confidence: float = 0.0
    transposition: int = 0  # semitones by which the file sounds above the top staff
    measures: list[Measure] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    unmatched: list[UnmatchedHead] = field(default_factory=list)
    other_readings: list[OtherReading] = field(default_factory=list)


@dataclass
class Page:
    source: str
    unit: str
    width: float
    height: float
    outlines: list[list[Point]]
    systems: list[System]
    problem: str | None  # if nothing matched: a key of PROBLEMS


PROBLEMS = {
    "no-staves": "no staves seen: show the printed music, flat and in good light",
    "unreadable": "the music is too small or blurred: move closer and hold still",
    "other-music": "this is other music than the MIDI file's",
}


@dataclass
class Pass:
    """One bar, played once. The first three are indices into pages, systems and measures."""

    page: int
    system: int
    measure: int
    start: float
    end: float


@dataclass
class Alignment:
    midi: str
    pages: list[Page]

    @property
    def matched(self) -> bool:
        return any(page.problem is None for page in self.pages)

    @property
    def order(self) -> list[Pass]:
        """The bars in the order of play."""
        passes = [
            Pass(p, s, m, start, end)
            for p, page in enumerate(self.pages)
            for s, system in enumerate(page.systems)
            for m, measure in enumerate(system.measures)
            for start, end in measure.passes
        ]
        return sorted(passes, key=lambda one: one.start)

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "midi": self.midi, "pages": _plain(self.pages), "order": _plain(self.order)}


def _plain(values: list[Any]) -> list[Any]:
    """A deep copy as lists and dicts. `dataclasses.asdict` does the same, but takes longer than aligning."""
    if not values or isinstance(values[0], int | float):
        return values.copy()
    if isinstance(values[0], list):
        if values[0] and not isinstance(values[0][0], list):
            return [value.copy() for value in values]
        return [_plain(value) for value in values]
    return [
        {name: _plain(part) if type(part) is list else part for name, part in vars(value).items()} for value in values
    ]
