"""The music as it sounds, whatever file it came from. Musical time is in quarter notes from the file's start."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoregaze.immutable import Immutable

ON_GRID_QUARTERS = 0.1  # a note or a change of meter this near a barline is on it
# A part is one channel of one track. Track, tick and pitch identify a note in its file.
NOTE = np.dtype(
    [
        ("start", "f8"), ("end", "f8"), ("start_sec", "f8"), ("end_sec", "f8"), ("pitch", "i8"),
        ("tick", "i8"), ("track", "i4"), ("part", "i4"), ("channel", "i4"), ("velocity", "i4"),
    ],
    align=True,
)  # fmt: skip
METER = np.dtype([("start", "f8"), ("beats", "i8"), ("beat_value", "i8")])
PEDAL = np.dtype([("start", "f8"), ("channel", "i4"), ("down", "?")])


@dataclass(frozen=True, eq=False)
class Reference(Immutable):
    name: str
    notes: np.ndarray  # of NOTE, in order of time, without drums
    tempo_map: np.ndarray  # (2, n): quarters, and the seconds at which they fall
    meters: np.ndarray  # of METER, the first at 0; they may be untrue
    bar_starts: np.ndarray  # the grid: by those meters, and on past the last note
    pedals: np.ndarray  # of PEDAL: each move of a sustain pedal
    track_names: tuple[str, ...]
    is_counted_in: bool  # drums play before the first note

    def seconds(self, quarters: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(quarters, *self.tempo_map))

    def quarters(self, seconds: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(seconds, *self.tempo_map[::-1]))

    @cached_property
    def end(self) -> float:
        return float(self.notes["end"].max())
