"""From the network's bins to keys, on an instrument that may be out of tune."""

import numpy as np

from scoregaze.listening.spectrum import KEY_BINS, KEYS

REACH = 2  # bins to either side of a key's own: two thirds of a semitone
AROUND = KEY_BINS * np.arange(KEYS)[:, None] + np.arange(2 * REACH + 1)  # in bins that have one more at each end
EXPECTED = np.array([1, 2.5, 3, 2.5, 1], np.float32)  # frames' worth of belief, before any note is heard
KEPT_SHARE = 0.995  # of what has been learnt, at each lesson
FULL_SHARE = 0.5  # a bin that gets this share of the likeliest one's notes counts in full
SPILL = np.array([0.25, 1, 0.25], np.float32)


def peaks_by_key(bins: np.ndarray) -> np.ndarray:
    """(..., keys, bins around each), with only the bins that stand above both neighbours."""
    padded = np.zeros((*bins.shape[:-1], bins.shape[-1] + 2), np.float32)
    padded[..., 1:-1] = bins
    padded[..., 1:-1] = bins * ((bins > padded[..., :-2]) & (bins >= padded[..., 2:]))
    return padded.take(AROUND, axis=-1)


class Tuning:
    """Learns in which bins the expected notes are heard. A piano keeps to one, and a voice needs several."""

    def __init__(self) -> None:
        self._counts = np.zeros(len(EXPECTED), np.float32)
        self.learn(np.zeros((KEYS, len(EXPECTED)), np.float32), np.zeros(KEYS, bool))

    def keys(self, peaks: np.ndarray) -> np.ndarray:
        return np.minimum(peaks @ self._weights, 1)

    def learn(self, sounding_peaks: np.ndarray, expected: np.ndarray) -> None:
        self._counts = KEPT_SHARE * self._counts + expected @ sounding_peaks**2
        belief = EXPECTED + np.convolve(self._counts, SPILL, "same")
        self._weights = np.minimum(belief / (FULL_SHARE * belief.max()), 1)
