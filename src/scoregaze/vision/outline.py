"""Finds the edge of the paper around a leaf's staves."""

import cv2
import numpy as np

from scoregaze.vision.networks import sigmoid
from scoregaze.vision.survey import Survey, transform
from scoregaze.vision.vocabulary import Field

RAYS = 120


def paper_outline(glance: Survey, staff_points: np.ndarray, size: tuple[float, float]) -> np.ndarray:
    """Walks outward from the staves along rays, each as far as the first clear edge."""
    to_cells = np.linalg.inv(glance.cells_to_picture)
    hull = cv2.convexHull(transform(to_cells, staff_points).astype(np.float32))[:, 0]
    printed = np.zeros(glance.fields.shape[1:], np.float32)
    cv2.fillConvexPoly(printed, np.rint(hull).astype(np.int32), 1)
    centre = (hull.min(axis=0) + hull.max(axis=0)) / 2
    turns = np.linspace(0, 2 * np.pi, RAYS, endpoint=False)
    directions = np.c_[np.cos(turns), np.sin(turns)]
    rays = (centre + directions[:, None] * np.arange(sum(printed.shape))[:, None]).astype(np.float32)

    def along(field: np.ndarray, outside: float) -> np.ndarray:
        return cv2.remap(field, rays[..., 0], rays[..., 1], cv2.INTER_LINEAR, borderValue=outside)

    beyond_staves = along(printed, 0) < 0.01
    edge = sigmoid(along(glance.fields[Field.EDGE], 4)) * beyond_staves
    bare = sigmoid(-along(glance.fields[Field.PAPER], -4)) * beyond_staves
    passed = np.cumsum(edge**2 + 0.3 * bare, axis=1)
    reach = (edge - 0.8 * (passed - edge**2)).argmax(axis=1).astype(np.float32)
    # A lone ray that stops at a title, or slips through a gap in the edge, follows its neighbours.
    reach = np.median(reach[(np.arange(RAYS)[:, None] + np.arange(-3, 4)) % RAYS], axis=1)
    rim = cv2.convexHull((centre + directions * reach[:, None]).astype(np.float32))
    return np.clip(transform(glance.cells_to_picture, cv2.approxPolyDP(rim, 0.6, True)[:, 0]), 0, size)
