"""The music as it sounds, whatever file it came from. Musical time is in quarter notes from the file's start."""

from dataclasses import dataclass, field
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
# A note as a score writes it, each time that it is reached. Tied ones are apart, and a grace note has no length.
WRITTEN_NOTE = np.dtype([("start", "f8"), ("quarters", "f8"), ("pitch", "i8"), ("letter", "i8"), ("track", "i8"),
                         ("voice", "i8"), ("id", "O")])  # fmt: skip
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
    # What only a score file states
    bar_numbers: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # for each bar of the grid
    written: np.ndarray = field(default_factory=lambda: np.zeros(0, WRITTEN_NOTE))

    def seconds(self, quarters: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(quarters, *self.tempo_map))

    def quarters(self, seconds: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(seconds, *self.tempo_map[::-1]))

    @cached_property
    def end(self) -> float:
        return float(self.notes["end"].max())

    def written_at(self, notes: np.ndarray, quarters: np.ndarray) -> np.ndarray:
        """For some of its notes, the written one on that staff and pitch that starts nearest to each time."""
        order, keys = self._written_keys
        wanted = self._key(notes) + quarters
        after = np.searchsorted(keys, wanted).clip(1, max(len(keys) - 1, 1)) % len(keys)
        is_nearer_before = wanted - keys[after - 1] <= keys[after] - wanted
        return self.written.take(order.take(after - is_nearer_before))

    def _key(self, notes: np.ndarray) -> np.ndarray:
        return (notes["track"].astype(int) * 128 + notes["pitch"]) * 2 * (self.end + 1)

    @cached_property
    def _written_keys(self) -> tuple[np.ndarray, np.ndarray]:
        keys = self._key(self.written) + self.written["start"]
        return (order := np.argsort(keys, kind="stable")), keys[order]
