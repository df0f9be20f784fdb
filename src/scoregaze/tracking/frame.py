"""One frame of a video, and what is measured on it. Nothing is computed until it is asked for."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

FEATURE_PIXELS = 700_000  # half of each side of 1080p
THUMBNAIL_PIXELS = 40_000
FRAME_FEATURES = 1200
FRAME_FEATURE_LEVELS = 6
FINE_FEATURE_PIXELS, FINEST_FEATURE_ZOOM, FINE_FEATURES, FINE_FEATURE_LEVELS = 2_100_000, 1.3, 5000, 3
FEATURE_LEVEL_STEP = 1.3
FEATURE_EDGE_PX, CORNER_CONTRAST = 16, 12
DESCRIPTOR_BYTES = 32
LEAST_THUMBNAIL_PX = 8
LEAST_PEAK = 0.15  # of the phase correlation of two frames that show one scene
CHANGED_LIGHT = 0.15
GRAIN = 3


@dataclass(frozen=True)
class Features:
    """Corners that can be told again from another distance or angle."""

    points: np.ndarray
    descriptors: np.ndarray

    @classmethod
    def of(cls, grey: np.ndarray, count: int, levels: int, mask: np.ndarray | None = None) -> Features:
        detector = cv2.ORB.create(count, FEATURE_LEVEL_STEP, levels, FEATURE_EDGE_PX, fastThreshold=CORNER_CONTRAST)
        corners, descriptors = (
            detector.detectAndCompute(grey, mask) if min(grey.shape) > 2 * FEATURE_EDGE_PX else ((), None)
        )
        points = np.array([corner.pt for corner in corners]).reshape(-1, 2)
        return cls(points, np.zeros((0, DESCRIPTOR_BYTES), np.uint8) if descriptors is None else descriptors)


@dataclass(frozen=True)
class Motion:
    """From one frame to the next."""

    swing_px: float
    changed: np.ndarray  # the squares that the swing does not explain
    square_px: int

    def changed_share(self, around_px: np.ndarray) -> float:
        """In the box around some points."""
        (left, top), (right, bottom) = (
            (corner / self.square_px).clip(0).astype(int) for corner in (around_px.min(axis=0), around_px.max(axis=0))
        )
        box = self.changed[top:bottom, left:right]
        return float(box.sum() / max(box.size, 1))


class Frame:
    def __init__(self, grey: np.ndarray, time_sec: float = 0) -> None:
        self.grey, self.time_sec = grey, time_sec
        self.size = np.array(grey.shape[::-1])
        self._halves = {0: grey}

    def halved(self, times: int) -> np.ndarray:
        """Its pixel i lies on the frame's pixel i * 2 ** times."""
        if times not in self._halves:
            self._halves[times] = cv2.pyrDown(self.halved(times - 1))
        return self._halves[times]

    def holds(self, points: np.ndarray, margin_px: float = 0) -> np.ndarray:
        x, y = points[..., 0], points[..., 1]
        return (np.minimum(x, self.size[0] - x) >= margin_px) & (np.minimum(y, self.size[1] - y) >= margin_px)

    @cached_property
    def features(self) -> Features:
        times = self._halvings_to(FEATURE_PIXELS)
        found = Features.of(self.halved(times), FRAME_FEATURES, FRAME_FEATURE_LEVELS)
        return Features(found.points * 2**times + 0.5, found.descriptors)

    @cached_property
    def fine_features(self) -> Features:
        """For print that is too small for the usual ones."""
        zoom = min(np.sqrt(FINE_FEATURE_PIXELS / self.grey.size), FINEST_FEATURE_ZOOM)
        grey = cv2.resize(self.grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        found = Features.of(grey, FINE_FEATURES, FINE_FEATURE_LEVELS)
        return Features((found.points + 0.5) / zoom, found.descriptors)

    @cached_property
    def sharpness(self) -> float:
        """Fine detail, whatever the exposure. Only frames of one scene compare."""
        grey = self.halved(self._halvings_to(FEATURE_PIXELS))
        return float(cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1][0, 0] / (cv2.mean(grey)[0] + 1))

    def motion_since(self, earlier: Frame) -> Motion:
        times = self._halvings_to(THUMBNAIL_PIXELS)
        if earlier.grey.shape != self.grey.shape or min(self.halved(times).shape) < LEAST_THUMBNAIL_PX:
            return Motion(0, np.zeros((1, 1), bool), self.size.max())
        before, after = (np.asarray(frame.halved(times), np.float32) for frame in (earlier, self))
        size = after.shape[::-1]
        shift, peak = cv2.phaseCorrelate(before.copy(), after.copy(), cv2.createHanningWindow(size, cv2.CV_32F))
        shift = shift if peak > LEAST_PEAK else (0, 0)
        swung = cv2.warpAffine(before, np.c_[np.eye(2), shift], size, borderMode=cv2.BORDER_REPLICATE)
        changed = np.abs(after - swung) > CHANGED_LIGHT * np.maximum(after, swung) + GRAIN
        return Motion(float(np.hypot(*shift) * 2**times), changed, 2**times)

    def _halvings_to(self, pixels: int) -> int:
        return max(int(np.ceil(np.log2(self.grey.size / pixels) / 2)), 0)
