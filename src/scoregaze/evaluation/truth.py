"""Truth files: what is really on the pages of one picture or PDF. docs/evaluate.md describes the format."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from scoregaze.errors import ScoregazeError

FORMAT = 1
MAX_SECONDS = 200_000
ANY_PITCH = -1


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
    measures: tuple[int, ...] | None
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
        truth = json.loads(path.read_bytes())
        if truth.get("format", FORMAT) != FORMAT:
            raise ValueError(f"format {truth['format']} is not known")
        if not 0 < truth["ends_at"] <= MAX_SECONDS:
            raise ValueError(f"ends_at must be above 0 and at most {MAX_SECONDS}")
        source, midi = (path.parent / truth[key] for key in ("source", "midi"))
        return Case(path.stem, source, midi, truth["ends_at"], [_page(page) for page in truth["pages"]])
    except OSError as error:
        raise ScoregazeError(f"{path}: cannot be opened ({error.strerror})") from error
    except KeyError as error:
        raise ScoregazeError(f"{path}: not a truth file ({error} is missing)") from error
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ScoregazeError(f"{path}: not a truth file ({error})") from error


def _rows(values: Any, what: str, least: int, width: int = 2) -> np.ndarray:
    rows = np.array(values, float) if len(values) else np.zeros((0, width))
    if rows.shape[1:] != (width,) or len(rows) < least or not np.isfinite(rows).all():
        raise ValueError(f"{what} must be {least} or more rows of {width} numbers")
    return rows


def _page(page: Any) -> TruePage:
    systems = [_system(system) for system in page["systems"]]
    readings = {len(system.spans_sec) for system in systems}
    if len(readings | {len(beat.times_sec) for system in systems for beat in system.beats}) > 1:
        raise ValueError("a page's systems and beats differ in their number of readings")
    if page["index"] < 0 or not page["width"] > 0:
        raise ValueError("a page needs an index from 0 and a width above 0")
    return TruePage(int(page["index"]), page["width"], systems)


def _system(system: Any) -> TrueSystem:
    notes = [
        (note["x"], note["y"], ANY_PITCH if note["pitch"] is None else note["pitch"])
        for note in system.get("notes", [])
    ]
    staves = [_rows(line, "a staff", 3) for line in system.get("staves", [])]
    if (notes or staves) and not system["space"] > 0:
        raise ValueError("space must be above 0")
    return TrueSystem(
        whole=bool(system["whole"]),
        spans_sec=_rows(system["spans"], "spans", 1),
        slack_sec=float(system["slack"]),
        outline=_rows(system["outline"], "an outline", 3) if "outline" in system else None,
        space=float(system.get("space", 0)),
        measures=tuple(system["measures"]) if "measures" in system else None,
        staves=staves,
        notes=_rows(notes, "notes", 0, 3),
        beats=[
            TrueBeat(_rows(beat["outline"], "an outline", 3), np.array([float(time) for time in beat["times"]]))
            for beat in system.get("beats", [])
        ],
    )
