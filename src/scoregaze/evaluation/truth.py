"""Truth files: what is really on the pages of one picture or PDF. docs/evaluate.md describes the format."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import cv2
import msgspec
import numpy as np
from msgspec import Meta, Struct, field

from scoregaze.errors import ScoregazeError

FORMAT = 1
MAX_SECONDS = 200_000
ANY_PITCH = -1

Number = Annotated[float, Meta(ge=-1e12, le=1e12)]  # so neither NaN nor infinite
Positive = Annotated[float, Meta(gt=0, le=1e12)]
Polyline = Annotated[list[tuple[Number, Number]], Meta(min_length=3)]


def encloses(outline: np.ndarray, points: np.ndarray) -> np.ndarray:
    polygon = outline.astype(np.float32)
    return np.array([cv2.pointPolygonTest(polygon, point, False) >= 0 for point in points.tolist()], bool)


@dataclass(frozen=True)
class TrueBeat:
    outline: np.ndarray
    times_sec: np.ndarray  # for each reading


@dataclass(frozen=True, eq=False)
class TrueSystem:
    whole: bool
    spans_sec: np.ndarray  # (readings, 2): more than one if the file plays the page again
    slack_sec: float
    outline: np.ndarray | None
    space: float
    measures: tuple[int | None, int | None] | None
    staves: list[np.ndarray]  # middle lines
    notes: np.ndarray  # rows of (x, y, pitch)
    beats: list[TrueBeat]


@dataclass(frozen=True)
class TruePage:
    index: int
    width: float
    systems: list[TrueSystem]

    @property
    def whole_systems(self) -> list[TrueSystem]:
        return [system for system in self.systems if system.whole]

    def system_around(self, points: np.ndarray) -> TrueSystem | None:
        """The system whose outline holds more than half of the points."""
        for system in self.systems:
            if system.outline is not None and encloses(system.outline, points).mean() > 0.5:
                return system
        return None


@dataclass(frozen=True)
class Case:
    name: str
    source: Path
    midi: Path
    end_sec: float
    pages: list[TruePage]


def read_cases(folder: Path) -> list[Case]:
    if not (paths := sorted(folder.glob("*.json"))):
        raise ScoregazeError(f"{folder}: not a folder with truth files (*.json)")
    return [read_case(path) for path in paths]


def read_case(path: Path) -> Case:
    try:
        truth = msgspec.convert(json.loads(path.read_bytes()), _FileEntry, strict=False)
    except OSError as error:
        raise ScoregazeError(f"{path}: cannot be opened ({error.strerror})") from error
    except (ValueError, RecursionError) as error:
        raise ScoregazeError(f"{path}: not a truth file ({error})") from error
    pages = [TruePage(page.index, page.width, list(map(_system, page.systems))) for page in truth.pages]
    return Case(path.stem, path.parent / truth.source, path.parent / truth.midi, truth.ends_at, pages)


class _NoteEntry(Struct):
    x: Number
    y: Number
    pitch: int | None


class _BeatEntry(Struct):
    outline: Polyline
    times: list[Number]


class _SystemEntry(Struct):
    whole: bool
    spans: Annotated[list[tuple[Number, Number]], Meta(min_length=1)]
    slack: Number
    outline: Polyline | None = None
    space: Number = 0
    measures: tuple[int | None, int | None] | None = None
    staves: list[Polyline] = field(default_factory=list)
    notes: list[_NoteEntry] = field(default_factory=list)
    beats: list[_BeatEntry] = field(default_factory=list)

    def __post_init__(self) -> None:
        if (self.notes or self.staves) and self.space <= 0:
            raise ValueError("space must be above 0")


class _PageEntry(Struct):
    index: Annotated[int, Meta(ge=0)]
    width: Positive
    systems: list[_SystemEntry]

    def __post_init__(self) -> None:
        readings = {len(system.spans) for system in self.systems}
        if len(readings | {len(beat.times) for system in self.systems for beat in system.beats}) > 1:
            raise ValueError("a page's systems and beats differ in their number of readings")


class _FileEntry(Struct):
    source: str
    midi: str
    ends_at: Annotated[float, Meta(gt=0, le=MAX_SECONDS)]
    pages: list[_PageEntry]
    format: Annotated[int, Meta(ge=FORMAT, le=FORMAT)] = FORMAT


def _system(system: _SystemEntry) -> TrueSystem:
    notes = [(note.x, note.y, ANY_PITCH if note.pitch is None else note.pitch) for note in system.notes]
    return TrueSystem(
        whole=system.whole,
        spans_sec=np.array(system.spans),
        slack_sec=system.slack,
        outline=np.array(system.outline) if system.outline else None,
        space=system.space,
        measures=system.measures,
        staves=list(map(np.array, system.staves)),
        notes=np.array(notes, float).reshape(-1, 3),
        beats=[TrueBeat(np.array(beat.outline), np.array(beat.times)) for beat in system.beats],
    )
