"""Section 3.1: finds the sheet as the four-sided region whose colours are most like paper's."""

import warnings
from dataclasses import dataclass

import cv2
import numpy as np

from scoregaze.errors import ScoregazeError

REDUCTION = 10
LEAST_SIDE_PX = 100  # a small picture is reduced less
SMOOTHING_PX = 5
COMPONENTS = 3
EM_ROUNDS = 10
EM_PIXELS = 3000
COLOUR_VARIANCE = 9.0  # added to each component, so that a grey picture has a density too
LEAST_CLASS_SHARE = 0.03  # with less background than this, the picture is all sheet
LOG_RATIOS = (-4.0, 4.0)  # clipped, so that a few pixels of ink cannot outweigh the paper around them

# The shape prior
ANGLES_RAD = np.radians(np.arange(-24, 25, 2))
LEAST_EXTENT_SHARE = 0.2  # of the picture's width and height
OUTWARD_RAD = np.array([0, 0.5, 1, 1.5]) * np.pi  # right, bottom, left, top
SEARCH_STARTS = 3
SEARCH_ROUNDS = 3


@dataclass(frozen=True)
class Region:
    small: np.ndarray  # the down-sampled picture
    candidate: np.ndarray  # its bright pixels, smoothed
    heat: np.ndarray  # equation 2
    corners: np.ndarray  # (n, 2), as shares of the picture's width and height


def locate_sheet(rgb: np.ndarray) -> Region:
    scale = min(max(1 / REDUCTION, LEAST_SIDE_PX / max(rgb.shape)), 1)
    size_px = np.maximum(np.rint(scale * np.array(rgb.shape[1::-1])), 1).astype(int)
    small = cv2.resize(rgb, size_px.tolist(), interpolation=cv2.INTER_AREA)
    candidate = candidate_region(small)
    heat = heat_map(small, candidate)
    return Region(small, candidate, heat, best_boundaries(heat, candidate) / size_px)


def candidate_region(small: np.ndarray) -> np.ndarray:
    """Figure 2: threshold, smoothing and hole-filling."""
    bright = cv2.threshold(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), 0, 1, cv2.THRESH_OTSU)[1]
    for operation in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN):
        bright = cv2.morphologyEx(bright, operation, np.ones((SMOOTHING_PX, SMOOTHING_PX), np.uint8))
    outer_contours = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(bright, outer_contours, -1, (1,), cv2.FILLED) > 0


def heat_map(small: np.ndarray, candidate: np.ndarray) -> np.ndarray:
    """The log ratio of two Gaussian mixtures of colour, learnt inside and outside the candidate region."""
    try:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture
    except ImportError as error:
        raise ScoregazeError("the published method needs scikit-learn: install scoregaze's `paper` extra") from error

    if min(candidate.sum(), (~candidate).sum()) < max(LEAST_CLASS_SHARE * candidate.size, COMPONENTS):
        return np.ones(candidate.shape)
    colours = small.reshape(-1, 3).astype(float)
    densities = []
    for members in (colours[candidate.ravel()], colours[~candidate.ravel()]):
        mixture = GaussianMixture(
            COMPONENTS, reg_covar=COLOUR_VARIANCE, max_iter=EM_ROUNDS, init_params="k-means++", random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixture.fit(members[:: len(members) // EM_PIXELS + 1])
        densities.append(mixture.score_samples(colours))
    return np.clip(densities[0] - densities[1], *LOG_RATIOS).reshape(candidate.shape)


def best_boundaries(heat: np.ndarray, candidate: np.ndarray) -> np.ndarray:
    """Equation 1: the corners of the region, inside the picture, whose heat has the greatest sum."""
    height, width = heat.shape
    frame = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    boxes = cv2.connectedComponentsWithStats(candidate.astype(np.uint8))[2][1:]
    starts = [box[:4] for box in sorted(boxes.tolist(), key=lambda box: -box[4])[:SEARCH_STARTS]]
    _, sides = max((_ascend(heat, box) for box in [*starts, [0, 0, width, height]]), key=lambda found: found[0])
    normals = np.c_[np.cos(sides[:, 0]), np.sin(sides[:, 0])]
    corners = [np.linalg.solve(normals[[side - 1, side]], sides[[side - 1, side], 1]) for side in range(4)]
    area, inside = cv2.intersectConvexConvex(cv2.convexHull(np.array(corners, np.float32)), frame)
    return inside.reshape(-1, 2) if area > 0 else frame


def _ascend(heat: np.ndarray, box: list[int]) -> tuple[float, np.ndarray]:
    """Each side in turn takes its best angle and intercept, the others held. A side is (normal's angle, reach)."""
    left, top, width, height = box
    sides = np.c_[OUTWARD_RAD, [left + width, top + height, -left, -top]]
    ys, xs = np.indices(heat.shape, np.float32).reshape(2, -1) + 0.5
    total = -np.inf
    for side in list(range(4)) * SEARCH_ROUNDS:
        others = np.delete(sides, side, axis=0).tolist()
        held = np.all([xs * np.cos(angle) + ys * np.sin(angle) <= reach for angle, reach in others], axis=0)
        x, y, values = xs[held], ys[held], heat.ravel()[held]
        least_px = int(LEAST_EXTENT_SHARE * heat.shape[1 - side % 2])
        choices = []
        for angle in (OUTWARD_RAD[side] + ANGLES_RAD).tolist() if len(values) else ():
            reaches = x * np.float32(np.cos(angle)) + y * np.float32(np.sin(angle))
            nearest = float(reaches.min())
            sums = np.bincount((reaches - nearest).astype(int), values, least_px + 1).cumsum()[least_px:]
            choices.append((float(sums.max()), angle, nearest + least_px + int(sums.argmax()) + 1))
        if choices:
            total, sides[side, 0], sides[side, 1] = max(choices)
    return total, sides
