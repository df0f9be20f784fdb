"""The binarised score region, from which the staff models are proposed and voted for."""

from dataclasses import dataclass

import cv2
import numpy as np

WORKING_GAP_PX = 10.0
LEAST_GAP_PX = 3.5
MOST_SIDE_PX = 4000
BLUR_PX = (1.5, 0.8)  # more along the lines than across
PAPER_WINDOW_PX = 15
BRIGHT_PERCENTILE = 90
LEAST_DARKNESS = 0.045  # as a share of the paper's brightness
DIMMEST_PAPER = 0.55  # against the brightest, or the noise of a dark background would be ink
NOISE_MARGIN = 3.0  # times the median darkness, which is the paper's grain
EVEN_SHARE = 0.025  # of a staff's height, by which its gaps may differ
LEAST_COMBS = 50  # columns with five evenly spaced strokes


@dataclass(frozen=True)
class ScoreImage:
    """The region's bounding box, scaled so that staff lines are about `gap_px` apart."""

    grey: np.ndarray
    ink: np.ndarray  # binarised, and blank outside the region
    strokes: np.ndarray  # the ink, thinned to the darkest pixel of each vertical run
    gap_px: float
    origin: np.ndarray  # where its top left corner is in the picture, as shares of the width and height
    pixel: np.ndarray  # the size of a pixel, likewise

    def shares(self, points_px: np.ndarray) -> np.ndarray:
        return self.origin + (points_px + 0.5) * self.pixel


def score_image(grey: np.ndarray, corners: np.ndarray) -> ScoreImage | None:
    """None if the region holds nothing like a staff."""
    size_px = np.array(grey.shape[::-1])
    left, top, width, height = cv2.boundingRect(np.clip(corners * size_px, 0, size_px - 1).astype(np.int32))
    crop, origin = grey[top : top + height, left : left + width], np.array([left, top]) / size_px

    def scaled(scale: float, gap_px: float) -> ScoreImage:
        size = np.maximum(np.rint(scale * np.array([width, height])), 1).astype(int)
        pixels = cv2.resize(crop, size.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
        pixel = np.array([width, height]) / size / size_px
        inside = cv2.fillPoly(np.zeros_like(pixels), [((corners - origin) / pixel).astype(np.int32)], (1,)) > 0
        return ScoreImage(pixels, *_binarise(pixels, inside), gap_px, origin, pixel)

    if (gap_px := commonest_gap(scaled(1, 0).strokes)) is None:
        return None
    scale = min(WORKING_GAP_PX / gap_px, MOST_SIDE_PX / max(width, height))
    return scaled(scale, scale * gap_px)


def _binarise(grey: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigmaX=BLUR_PX[0], sigmaY=BLUR_PX[1]) + 1
    paper = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((PAPER_WINDOW_PX,) * 2, np.uint8))
    darkness = (paper - smooth) / np.maximum(paper, DIMMEST_PAPER * np.percentile(paper[::4, ::4], BRIGHT_PERCENTILE))
    ink = inside & (darkness > max(LEAST_DARKNESS, NOISE_MARGIN * float(np.median(darkness[::4, ::4]))))
    return ink, ink & (smooth < np.roll(smooth, 1, axis=0)) & (smooth <= np.roll(smooth, -1, axis=0))


def commonest_gap(strokes: np.ndarray) -> float | None:
    """The commonest distance between five evenly spaced strokes of a column."""
    steps = np.diff(np.flatnonzero(strokes[:, ::2].T))
    if len(steps) < LEAST_COMBS:
        return None
    fours = np.lib.stride_tricks.sliding_window_view(steps, 4)
    spans = fours.sum(axis=1)
    even = (np.ptp(fours, axis=1) <= 1 + EVEN_SHARE * spans) & (spans >= 4 * LEAST_GAP_PX) & (spans < len(strokes))
    # Weighted by their height, since the grain of the paper makes many narrow combs.
    return float(np.bincount(spans[even], spans[even]).argmax() / 4) if even.sum() >= LEAST_COMBS else None
