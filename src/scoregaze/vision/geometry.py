"""Maps and fits that several stages use."""

import numpy as np


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points (..., 2) through an affine map (3, 3)."""
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def smooth(xs: np.ndarray, ys: np.ndarray, weights: np.ndarray, at: np.ndarray, reach: float) -> np.ndarray:
    """Local straight-line fits to ys (n, k), read off at `at`. They carry on straight past the ends."""
    centres = np.maximum(np.minimum(at, xs[-1] - reach), xs[0] + reach)
    distances = 1 + np.square((xs - centres[:, None]) / (2 * reach))
    terms = np.column_stack([np.ones(len(xs)), xs, xs * xs, ys, xs[:, None] * ys])
    moments = (weights / (distances * distances * distances)) @ terms
    moments /= moments[:, :1]
    mean_x, mean_xx, mean_y, mean_xy = np.split(moments[:, 1:], (1, 2, 2 + ys.shape[1]), axis=1)
    slopes = (mean_xy - mean_x * mean_y) / (mean_xx - mean_x * mean_x + 1e-6)
    return mean_y + slopes * (at[:, None] - mean_x)
