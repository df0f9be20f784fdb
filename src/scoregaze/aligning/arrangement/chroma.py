"""The file as pitch classes in frames of time, with what it says for a printed note to be at each."""

import cv2
import numpy as np

from scoregaze.reference import Reference

FRAME_SEC = 0.05
LEAD_FRAMES = 20  # before the first note
NEAR = np.array([[0.45, 0.9, 1, 0.9, 0.45]], np.float32)  # how well a strike fits the frames around it
USUAL_FRAMES = 161
LEAST_USUAL = 0.07
TOP_MISS, OTHER_MISS = 0.1, 0.35  # the chance that the file lacks a printed note
ON_TOP_SHARE = 0.6  # of the tune's notes that the file has, those on top of their part
STRUCK_GAIN = 1.35  # that anything is struck when the page says so is weak evidence too
TOGETHER_FRAMES = 1
RINGING_FRAMES = 6  # a pedal holds notes, and a bass may come a little before its chord


class Chroma:
    """Frames follow the file's quarter notes, so that its changes of tempo cost nothing."""

    def __init__(self, reference: Reference, notes: np.ndarray) -> None:
        self._first = float(notes["start"][0])
        span_sec = max(float(notes["end_sec"].max() - notes["start_sec"][0]), FRAME_SEC)
        self.frame_quarters = FRAME_SEC * max(reference.end - self._first, FRAME_SEC) / span_sec
        starts, ends, classes = self.frames(notes["start"]), self.frames(notes["end"]), notes["pitch"] % 12
        self.size = int(ends.max()) + LEAD_FRAMES + RINGING_FRAMES
        self.counts = np.bincount(classes, minlength=12)
        is_top = _is_top(notes, starts, self.size)
        self.struck, on_top = (self._spread(classes[chosen], starts[chosen]) for chosen in (slice(None), is_top))
        busy = _usual(self.struck.max(axis=0, keepdims=True)) + 1e-3
        surprises = [found / np.maximum(_usual(found) / busy, LEAST_USUAL) for found in (on_top, self.struck)]
        tune = STRUCK_GAIN * (ON_TOP_SHARE * surprises[0] + (1 - ON_TOP_SHARE) * surprises[1])
        self.top = np.log(TOP_MISS + (1 - TOP_MISS) * tune)  # (12, frames)
        edges = np.zeros((12, self.size + 1), np.float32)
        np.add.at(edges, (classes, starts), 1)
        np.add.at(edges, (classes, np.maximum(ends, starts + RINGING_FRAMES)), -1)
        self.sounding = np.maximum(np.cumsum(edges, axis=1)[:, :-1] > 0.5, self.struck)
        self.other = np.log(
            OTHER_MISS + (1 - OTHER_MISS) * self.sounding / np.maximum(_usual(self.sounding), 2 * LEAST_USUAL)
        )

    def frames(self, quarters: np.ndarray) -> np.ndarray:
        return np.rint((quarters - self._first) / self.frame_quarters).astype(int) + LEAD_FRAMES

    def _spread(self, classes: np.ndarray, frames: np.ndarray) -> np.ndarray:
        found = np.zeros((12, self.size), np.float32)
        found[classes, frames] = 1
        return np.minimum(cv2.filter2D(found, -1, NEAR), 1)


def _usual(found: np.ndarray) -> np.ndarray:
    return cv2.blur(found, (USUAL_FRAMES, 1))


def _is_top(notes: np.ndarray, starts: np.ndarray, size: int) -> np.ndarray:
    """Whether each note is the highest that its part strikes then."""
    highest = np.zeros((int(notes["part"].max()) + 1, size), np.uint8)
    np.maximum.at(highest, (notes["part"], starts), notes["pitch"].astype(np.uint8))
    return cv2.dilate(highest, np.ones((1, 2 * TOGETHER_FRAMES + 1)))[notes["part"], starts] == notes["pitch"]
