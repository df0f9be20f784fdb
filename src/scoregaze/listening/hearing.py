"""Which notes start and which sound, by a small network that looks at the last frames."""

from collections.abc import Iterator

import numpy as np

from scoregaze import networks
from scoregaze.listening.spectrum import BINS, FRAME_SEC, WINDOWS_SEC, Spectrum

LAGS = np.array([0, 1, 2, 3, 4, 6, 10])  # the frames that the network sees, counted back
LOOK_AHEAD_SEC = 2 * FRAME_SEC  # it speaks of this long ago
FRAMES_AT_ONCE = 25
ONSET, SOUNDING = 0, 1


def stacked(frames: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The network's input for some frames."""
    return frames[chosen[:, None] - LAGS].reshape(len(chosen), -1, BINS)


class Hearing:
    def __init__(self, rate_hz: float) -> None:
        self.spectrum, self._network = Spectrum(rate_hz), networks.session("notes", 2)
        self._samples_at_once = round(FRAMES_AT_ONCE * FRAME_SEC * rate_hz)
        self._earlier = np.zeros((LAGS[-1], len(WINDOWS_SEC), BINS), np.float32)

    def hear(self, block: np.ndarray) -> Iterator[np.ndarray]:
        """The frames that the block completes, in batches of (frames, ONSET and SOUNDING, bins) as probabilities."""
        for first in range(0, len(block), self._samples_at_once):
            if len(new := self.spectrum.frames(block[first : first + self._samples_at_once])):
                frames = np.concatenate([self._earlier, new])
                self._earlier = frames[len(new) :]
                yield self._network.run(None, {"frames": stacked(frames, np.arange(LAGS[-1], len(frames)))})[0]
