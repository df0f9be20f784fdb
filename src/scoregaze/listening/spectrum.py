"""From sound at any rate to frames of loudness by pitch. Training takes its frames from here too."""

from collections.abc import Iterable

import cv2
import numpy as np

FRAME_SEC = 0.02
LOWEST_PITCH, KEYS, KEY_BINS = 21, 88, 3
BINS = 300  # up to 8.5 kHz, for the overtones of the highest keys
WINDOWS_SEC = (0.128, 0.04)  # one tells pitches apart, the other moments
RISING_SHARE = 0.8  # of a window, so that it weighs the latest sound most
FALLING_DB_PER_SEC = 3.0  # of the level that loudness is measured against
QUIETEST_DB, RANGE_DB = -62.0, 70.0


def keys_of(pitches: Iterable[int]) -> np.ndarray:
    keys = np.zeros(KEYS, bool)
    keys[[min(max(pitch - LOWEST_PITCH, 0), KEYS - 1) for pitch in pitches]] = True
    return keys


def pitches_of(keys: np.ndarray) -> list[int]:
    return (np.flatnonzero(keys) + LOWEST_PITCH).tolist()


class _Analysis:
    """Power by pitch: triangles over the Fourier bins, a bin wide on either side on whichever scale is coarser."""

    def __init__(self, length: int, rate_hz: float) -> None:
        shares = np.interp(np.arange(length) + 0.5, (0, RISING_SHARE * length, length), (0, 0.5, 1))
        window = np.sin(np.pi * shares) ** 2
        self.window = (2 * window / window.sum()).astype(np.float32)
        centres = 440 * 2 ** ((LOWEST_PITCH + (np.arange(BINS) - 1) / KEY_BINS - 69) / 12) * length / rate_hz
        widths = np.maximum(centres * (2 ** (1 / 12 / KEY_BINS) - 1), 1)
        fourier = np.arange(min(int(centres[-1] + widths[-1]), length // 2) + 1)
        weights = np.maximum(1 - np.abs(fourier - centres[:, None]) / widths[:, None], 0)
        # A transform comes as its first number, and then the real and the imaginary part of each bin.
        weights = np.repeat(weights, 2, axis=1)[:, 1 : length + 1]
        bins, self._parts = np.nonzero(weights + (np.arange(weights.shape[1]) == 0))  # so that no bin is empty
        self._weights, self._firsts = weights[bins, self._parts].astype(np.float32), np.searchsorted(bins, range(BINS))

    def powers(self, sound: np.ndarray, ends: list[int]) -> np.ndarray:
        windowed = np.array([sound[end - len(self.window) : end] for end in ends]) * self.window
        parts = cv2.dft(windowed, flags=cv2.DFT_ROWS).take(self._parts, axis=1)
        return np.add.reduceat(parts * parts * self._weights, self._firsts, axis=1)


class Spectrum:
    """Takes sound in blocks of any length. A frame ends at a multiple of FRAME_SEC."""

    def __init__(self, rate_hz: float) -> None:
        self._frame_samples = FRAME_SEC * rate_hz
        lengths = [cv2.getOptimalDFTSize(round(seconds * rate_hz)) for seconds in WINDOWS_SEC]
        self._analyses = [_Analysis(length, rate_hz) for length in lengths]
        self._kept = np.zeros(lengths[0], np.float32)
        self._samples = self._frames = 0
        self.level_db = QUIETEST_DB

    def frames(self, block: np.ndarray) -> np.ndarray:
        """(frames, windows, BINS), from 0 to 1 at the level of the loudest recent sound."""
        sound, self._samples = np.concatenate([self._kept, block]), self._samples + len(block)
        self._kept, done = sound[len(block) :], self._frames
        self._frames = int(self._samples / self._frame_samples + 1e-9)
        if done == self._frames:
            return np.zeros((0, len(WINDOWS_SEC), BINS), np.float32)
        ends = [len(sound) - self._samples + int(at * self._frame_samples) for at in range(done + 1, self._frames + 1)]
        powers = np.stack([analysis.powers(sound, ends) for analysis in self._analyses], axis=1)
        decibels, levels = 10 * np.log10(powers + 1e-15), []
        for loudest in decibels[:, 0].max(axis=1).tolist():
            self.level_db = max(loudest, self.level_db - FALLING_DB_PER_SEC * FRAME_SEC, QUIETEST_DB)
            levels.append(self.level_db)
        return np.maximum(1 + (decibels - np.array(levels, np.float32)[:, None, None]) / RANGE_DB, 0)
