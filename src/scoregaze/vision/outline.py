"""Finds the edge of the paper around a leaf's staves."""

import cv2
import numpy as np

from scoregaze.vision.networks import sigmoid
from scoregaze.vision.survey import Survey, transform
from scoregaze.vision.vocabulary import Field

SLOPES = np.linspace(-0.3, 0.3, 21)
SAMPLES = 14
CLEAR_EDGE = 0.4
SIDE_POINTS = 10
SNAP_CELLS = np.arange(-4.0, 5)


def paper_outline(glance: Survey, staff_points: np.ndarray, axes: np.ndarray, size: tuple[float, float]) -> np.ndarray:
    """Moves each side out from the staves to the first clear edge. `axes` are the page's directions right and down."""
    to_cells = np.linalg.inv(glance.cells_to_picture)
    axes = axes @ to_cells[:2, :2].T
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    printed = transform(to_cells, staff_points) @ np.linalg.inv(axes)
    edges = sigmoid(glance.fields[Field.EDGE])
    wide_edges = cv2.dilate(edges, np.ones((3, 3), np.uint8))
    spans = np.array([printed.min(axis=0), printed.max(axis=0)]).T
    top, bottom = (_side(wide_edges, axes, printed, spans[0], way) for way in (-1, 1))
    spans[1] = [np.polyval(line, spans[0].mean()) for line in (top, bottom)]
    left, right = (_side(wide_edges, axes[::-1], printed[:, ::-1], spans[1], way) for way in (-1, 1))
    corners = (
        np.array([_corner(*sides) for sides in ((top, left), (top, right), (bottom, right), (bottom, left))]) @ axes
    )
    rim = [_snapped(edges, start, stop) for start, stop in zip(corners, np.roll(corners, -1, axis=0), strict=True)]
    return np.clip(transform(glance.cells_to_picture, np.concatenate(rim)), 0, size)


def _sample(field: np.ndarray, points: np.ndarray, outside: float) -> np.ndarray:
    flat = points.reshape(len(points), -1, 2).astype(np.float32)
    return cv2.remap(field, flat[..., 0], flat[..., 1], cv2.INTER_LINEAR, borderValue=outside).reshape(
        points.shape[:-1]
    )


def _side(edges: np.ndarray, axes: np.ndarray, printed: np.ndarray, span: np.ndarray, way: int) -> np.ndarray:
    """The slope and intercept of the nearest edge that runs along the first axis, on one side of the print."""
    along = np.linspace(span[0], span[1], SAMPLES + 2)[1:-1]
    touching = way * np.max(way * (printed[:, 1] - SLOPES[:, None] * printed[:, 0]), axis=1)
    intercepts = touching[:, None] + way * np.arange(0, max(edges.shape), 2)
    across = intercepts[..., None] + (SLOPES[:, None] * along)[:, None]
    # Where the paper runs out of the picture, the picture's edge is the outline.
    points = along * complex(*axes[0]) + across * complex(*axes[1])
    strength = _sample(edges, points[..., None].view(float), CLEAR_EDGE + 0.05).mean(axis=2)
    distance = way * (intercepts + SLOPES[:, None] * along.mean())
    nearest = distance[strength >= min(CLEAR_EDGE, strength.max())].min()
    merit = np.where(distance < nearest + 6, strength - 0.2 * np.abs(SLOPES[:, None]), -1)
    slope, step = np.unravel_index(merit.argmax(), merit.shape)
    return np.array([SLOPES[slope], intercepts[slope, step]])


def _corner(level: np.ndarray, upright: np.ndarray) -> np.ndarray:
    return np.linalg.solve([[-level[0], 1], [1, -upright[0]]], [level[1], upright[1]])


def _snapped(edges: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """A side, bent to follow the paper."""
    shares = np.linspace(0, 1, SIDE_POINTS, endpoint=False)
    points = start + shares[:, None] * (stop - start)
    normal = (stop - start)[::-1] * (1, -1) / (np.linalg.norm(stop - start) + 1e-6)
    weights = _sample(edges, points[:, None] + SNAP_CELLS[:, None] * normal, 0) ** 2
    shifts = weights @ SNAP_CELLS / (weights.sum(axis=1) + 0.05)
    return points + np.polyval(np.polyfit(shares[1:], shifts[1:], 2), shares)[:, None] * normal
