"""How sharp or flat a single held note is."""

from collections import deque

import numpy as np

from scoregaze.listening.spectrum import KEY_BINS, LOWEST_PITCH

CLEAR, OTHERS_SHARE = 0.5, 0.6  # a note is alone if it is this likely, and all others together have this share of that
LEAST_FRAMES, MOST_FRAMES = 8, 18  # a mean over two cycles of vibrato
SAME_SEMITONES = 0.8
OFFSETS = np.arange(-2, 3)


class Intonation:
    def __init__(self) -> None:
        self._pitches = deque[float](maxlen=MOST_FRAMES)

    def hear(self, bins: np.ndarray, keys: np.ndarray) -> None:
        """Takes a frame's probabilities of sounding."""
        peak, loudest = int(bins.argmax()), float(keys.max())
        if loudest < CLEAR or keys.sum() > (1 + OTHERS_SHARE) * loudest:
            self._pitches.clear()
            return
        around = bins.take(peak + OFFSETS, mode="clip")
        pitch = LOWEST_PITCH + (peak - 1 + float(around @ OFFSETS / around.sum())) / KEY_BINS
        if self._pitches and abs(pitch - self._mean) > SAME_SEMITONES:
            self._pitches.clear()
        self._pitches.append(pitch)

    @property
    def held(self) -> tuple[int | None, float | None]:
        """The nearest MIDI pitch, and the cents above it."""
        if len(self._pitches) < LEAST_FRAMES:
            return None, None
        return (nearest := round(self._mean)), round(100 * (self._mean - nearest), 1)

    @property
    def _mean(self) -> float:
        return sum(self._pitches) / len(self._pitches)
