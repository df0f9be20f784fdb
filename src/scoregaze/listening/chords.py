"""The reference as rows of chords to listen for. A row is one way to play it, such as with the left hand alone."""

import numpy as np

from scoregaze.listening.spectrum import KEYS, LOWEST_PITCH

SOUNDED = np.dtype([("start_sec", "f8"), ("end_sec", "f8"), ("pitch", "i8"), ("part", "i8")])
TOGETHER_SEC = 0.025
HELD_SEC = 0.05  # a note that lasts this far past a later chord's start sounds in it
STEPS = 3  # a player goes on to the next chord, or leaves out one or two


class Chords:
    """All rows lie end to end, each closed by a chord with no notes, which nothing matches."""

    def __init__(self, rows: list[np.ndarray], bars_sec: np.ndarray) -> None:
        """Each row is SOUNDED notes in order of time."""
        times, struck, sounding = zip(*map(_row, rows), strict=True)
        self.times_sec, self.struck, self.sounding = map(np.concatenate, (times, struck, sounding))
        self.row = np.repeat(np.arange(len(rows)), list(map(len, times)))
        self.sizes = self.struck.sum(axis=1)
        self.is_end = self.sizes == 0
        bars = np.searchsorted(bars_sec, self.times_sec + TOGETHER_SEC)
        self.opens_bar = (np.diff(bars, prepend=-1) != 0) | np.roll(self.is_end, 1)
        self.link()

    def __len__(self) -> int:
        return len(self.times_sec)

    def link(self, loop_sec: tuple[float, float] | None = None) -> None:
        """Sets `onward`, (STEPS, chords): where each leads, and `gaps_sec`: how long it takes to get there."""
        following = np.arange(len(self)) + ~self.is_end
        gaps_sec = self.times_sec[following] - self.times_sec
        if loop_sec:
            firsts, stops = map(self.first_from, loop_sec)
            firsts, lasts = firsts[firsts < stops], stops[firsts < stops] - 1
            following[lasts] = firsts
            gaps_sec[lasts] = loop_sec[1] - self.times_sec[lasts] + self.times_sec[firsts] - loop_sec[0]
        onward, gaps = [following], [np.maximum(gaps_sec, TOGETHER_SEC)]
        for _ in range(STEPS - 1):
            gaps.append(gaps[-1] + gaps[0][onward[-1]])
            onward.append(following[onward[-1]])
        self.onward, self.gaps_sec = np.array(onward), np.array(gaps)

    def first_from(self, time_sec: float) -> np.ndarray:
        """Each row's first chord at or after a time."""
        later = np.flatnonzero((self.times_sec > time_sec - TOGETHER_SEC) | self.is_end)
        return later[np.diff(self.row[later], prepend=-1) > 0]


def _row(notes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The times of the chords and of the end, and the keys that are struck and that sound, each (chords + 1, keys)."""
    is_first = np.diff(notes["start_sec"], prepend=-np.inf) > TOGETHER_SEC
    starts_sec, chords = notes["start_sec"][is_first], np.cumsum(is_first) - 1
    keys = (notes["pitch"] - LOWEST_PITCH).clip(0, KEYS - 1)
    struck, changes = np.zeros((len(starts_sec) + 1, KEYS), bool), np.zeros((len(starts_sec) + 1, KEYS), np.int16)
    struck[chords, keys] = True
    np.add.at(changes, (chords, keys), 1)
    np.add.at(changes, (np.maximum(np.searchsorted(starts_sec, notes["end_sec"] - HELD_SEC), chords + 1), keys), -1)
    return np.append(starts_sec, notes["end_sec"].max()), struck, np.cumsum(changes, axis=0, dtype=np.int16) > 0
