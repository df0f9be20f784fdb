"""Takes sound, and keeps the follower and the tuning up with it."""

from collections.abc import Collection, Iterator

import numpy as np

from scoregaze.listening.chords import Chords
from scoregaze.listening.following import Follower
from scoregaze.listening.hearing import ONSET, SOUNDING, Hearing
from scoregaze.listening.spectrum import KEYS, keys_of
from scoregaze.listening.tuning import Tuning, peaks_by_key

LESSON_FRAMES = 4  # between two in which the tuning is learnt
STRUCK, DIED = 0.5, 0.1  # as probabilities, of an onset and of sounding


class Ear:
    def __init__(self, chords: Chords, rate_hz: float, start_sec: float = 0) -> None:
        self.hearing, self.follower, self.tuning = Hearing(rate_hz), Follower(chords, start_sec), Tuning()
        self.bins = np.zeros(0)  # of the last frame
        self._frames = 0
        self._ignored: np.ndarray | None = None  # the keys whose sound is not the player's

    def frames(
        self, block: np.ndarray, due: Collection[int] = (), ignore: Collection[int] = ()
    ) -> Iterator[np.ndarray]:
        """Yields each frame's (ONSET and SOUNDING, keys). The follower rests while some pitches are due."""
        chords = self.follower.chords
        for batch in self.hearing.hear(block):
            for self.bins, peaks in zip(batch, peaks_by_key(batch), strict=True):
                keys = self.tuning.keys(peaks)
                if ignore or self._ignored is not None:
                    self._leave_out(keys, keys_of(ignore))
                if not due:
                    self.follower.step(keys[ONSET], keys[SOUNDING])
                self._frames += 1
                if self._frames % LESSON_FRAMES == 0:
                    if due:
                        self.tuning.learn(peaks[SOUNDING], keys_of(due))
                    elif best := self.follower.best:
                        self.tuning.learn(peaks[SOUNDING], chords.sounding[best.chord])
                yield keys

    def _leave_out(self, keys: np.ndarray, starting: np.ndarray) -> None:
        """A note stays ignored until it dies away, or the player strikes it."""
        ignored = np.zeros(KEYS, bool) if self._ignored is None else self._ignored
        ignored = starting | (ignored & (keys[ONSET] < STRUCK) & (keys[SOUNDING] > DIED))
        keys[:, ignored] = 0
        self._ignored = ignored if ignored.any() else None
