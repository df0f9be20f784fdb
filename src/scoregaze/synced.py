"""A recording, and the place in its reference at each moment."""

import bisect
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from scoregaze.io.inputs import InputFile
from scoregaze.result import Alignment, Span

EDGE_SEC = 0.025  # a note this near to a stretch's first chord is of that chord


@dataclass(frozen=True)
class Synced:
    """What `sync` gives.

    Attributes:
        recording: The recording's name.
        duration: Its length in seconds.
        stretches: Each is a run of playing with no jump in it, as a list of [seconds in the recording, seconds in the
            reference]. Between two such points, both go on evenly.
        alignment: The reference's pages, if it was given as an alignment. Otherwise it has none.
        file: The recording, for the exports that have its sound.
    """

    recording: str
    duration: float
    stretches: list[list[list[float]]]
    alignment: Alignment = field(repr=False)
    file: InputFile = field(repr=False)

    def at(self, seconds: float) -> float | None:
        """The reference's seconds at a moment of the recording, or None where the piece is not being played."""
        moments, steps = self._steps
        if (index := bisect.bisect(moments, seconds) - 1) < 0 or (step := steps[index]) is None:
            return None
        return step[0] + step[1] * (seconds - moments[index])

    def times_of(self, plays: list[Span]) -> list[Span]:
        """[start, end] in the recording of each time that some spans of the reference are played, such as a note's."""
        found = []
        for moments, places in self._arrays:
            for start, end in plays:
                if places[0] - EDGE_SEC <= start < places[-1]:
                    found.append(np.interp((start, end), places, moments).round(3).tolist())
        return sorted(found)

    def to_dict(self) -> dict[str, Any]:
        """The alignment's, with `recording`, and with `recorded` in each note and measure."""
        whole = self.alignment.to_dict()
        for system in (system for page in whole["pages"] for system in page["systems"]):
            for note in system["notes"]:
                note["recorded"] = self.times_of(note["plays"])
            for measure in system["measures"]:
                measure["recorded"] = self.times_of(measure["passes"])
        return whole | {"recording": {"name": self.recording, "duration": self.duration, "stretches": self.stretches}}

    def save(self, path: str | os.PathLike[str]) -> list[Path]:
        """Writes .json, .csv, .html or .mp4, as `Alignment.save` does. All but .json need the pages.

        Raises:
            ScoregazeError: The ending is unknown, the file cannot be written, or the pages are not known.
        """
        from scoregaze.export import synced

        return synced.save(self, Path(path))

    @cached_property
    def _arrays(self) -> list[np.ndarray]:
        return [np.array(stretch).T.copy() for stretch in self.stretches]

    @cached_property
    def _steps(self) -> tuple[list[float], list[tuple[float, float] | None]]:
        """The moments of all points, and from each, the place and its speed."""
        moments, steps = [], list[tuple[float, float] | None]()
        for own, places in self._arrays:
            moments += own.tolist()
            steps += [*zip(places.tolist(), (np.diff(places) / np.diff(own)).tolist(), strict=False), None]
        return moments, steps
