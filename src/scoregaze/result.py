"""The alignment. Coordinates are in the page's unit, as a viewer shows it; times are seconds in the MIDI file."""

import json
import os
import typing
from collections.abc import Callable
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any

from scoregaze.errors import ScoregazeError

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
    _draw: Callable[[], bytes] | None = field(default=None, repr=False, compare=False)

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

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), separators=(",", ":"))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Alignment":
        """The reverse of `to_dict`."""
        if data["format"] != FORMAT:
            raise ValueError(f"format {data['format']} is newer than this version of scoregaze")
        return cls(data["midi"], [_built(Page, page) for page in data["pages"]])

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Alignment":
        """Reads what `scoregaze align -o FILE.json` wrote."""
        try:
            return cls.from_dict(json.loads(Path(path).read_bytes()))
        except OSError as error:
            raise ScoregazeError(f"{path}: cannot be opened ({error.strerror})") from error
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise ScoregazeError(f"{path}: not an alignment that can be read ({error!r})") from error

    def _repr_jpeg_(self) -> bytes | None:
        """What a notebook shows."""
        return self._draw() if self._draw else None


def _built(kind: Any, data: dict[str, Any]) -> Any:
    values = {}
    for member in fields(kind):
        (item_kind, *_), value = typing.get_args(member.type) or (None,), data[member.name]
        values[member.name] = [_built(item_kind, item) for item in value] if is_dataclass(item_kind) else value
    return kind(**values)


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
