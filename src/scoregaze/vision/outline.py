"""Finds the edge of the paper around a sheet's staves."""

import cv2
import numpy as np

from scoregaze.vision.geometry import transform
from scoregaze.vision.networks import sigmoid
from scoregaze.vision.survey import Survey
from scoregaze.vision.systems import DetectedSystem
from scoregaze.vision.vocabulary import Field

STAFF_POINTS = 5
SLOPES = np.linspace(-0.3, 0.3, 21)
SLOPE_COST = 0.2
SAMPLES = 14
STRIDE_CELLS = 2
CLEAR_EDGE = 0.4
PICTURE_EDGE = 0.45  # where the paper runs out of the picture, the picture's edge is the outline
SAME_EDGE_CELLS = 6
SIDE_POINTS = 10
SNAP_CELLS = np.arange(-4.0, 5)
SNAP_STIFFNESS = 0.05


def paper_outline(glance: Survey, systems: list[DetectedSystem], size: tuple[float, float]) -> np.ndarray:
    """Moves each side out from the staves to the first clear edge. `size` is the picture's."""
    steps, to_cells = np.array([[2], [-2]]), np.linalg.inv(glance.cells_to_picture)
    lines = np.array([staff.line(steps, STAFF_POINTS) for system in systems for staff in system.staves])
    right_and_down = [
        np.mean(lines[:, 0, -1] - lines[:, 0, 0], axis=0),
        np.mean(lines[:, 1] - lines[:, 0], axis=(0, 1)),
    ]
    axes = right_and_down @ to_cells[:2, :2].T
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    printed = transform(to_cells, lines.reshape(-1, 2)) @ np.linalg.inv(axes)
    edges = sigmoid(glance.fields[Field.EDGE])
    wide_edges = cv2.dilate(edges, np.ones((3, 3), np.uint8))
    spans = np.array([printed.min(axis=0), printed.max(axis=0)]).T
    top, bottom = (_side(wide_edges, axes, printed, spans[0], way) for way in (-1, 1))
    spans[1] = [np.polyval(line, spans[0].mean()) for line in (top, bottom)]
    left, right = (_side(wide_edges, axes[::-1], printed[:, ::-1], spans[1], way) for way in (-1, 1))
    meetings = ((top, left), (top, right), (bottom, right), (bottom, left))
    corners = [_corner(*sides) for sides in meetings] @ axes
    rim = [_snapped(edges, start, stop) for start, stop in zip(corners, np.roll(corners, -1, axis=0), strict=True)]
    return np.clip(transform(glance.cells_to_picture, np.concatenate(rim)), 0, size)


def _sample(field: np.ndarray, points: np.ndarray, outside: float) -> np.ndarray:
    flat = points.reshape(len(points), -1, 2).astype(np.float32)
    return cv2.remap(field, flat, None, cv2.INTER_LINEAR, borderValue=outside).reshape(points.shape[:-1])


def _side(edges: np.ndarray, axes: np.ndarray, printed: np.ndarray, span: np.ndarray, way: int) -> np.ndarray:
    """The slope and intercept of the nearest edge that runs along the first axis, on one side of the print."""
    along = np.linspace(span[0], span[1], SAMPLES + 2)[1:-1]
    touching = way * np.max(way * (printed[:, 1] - SLOPES[:, None] * printed[:, 0]), axis=1)
    intercepts = touching[:, None] + way * np.arange(0, max(edges.shape), STRIDE_CELLS)
    forward, outward = (complex(*axis) for axis in axes)
    starts = (along[:, None] * (forward + SLOPES * outward)).astype(np.complex64)
    points = starts[..., None] + (intercepts * outward).astype(np.complex64)
    strength = _sample(edges, points[..., None].view(np.float32), PICTURE_EDGE).mean(axis=0)
    distance = way * (intercepts + SLOPES[:, None] * along.mean())
    nearest = distance[strength >= min(CLEAR_EDGE, strength.max())].min()
    merit = np.where(distance < nearest + SAME_EDGE_CELLS, strength - SLOPE_COST * np.abs(SLOPES[:, None]), -1)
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
    shifts = weights @ SNAP_CELLS / (weights.sum(axis=1) + SNAP_STIFFNESS)
    return points + np.polyval(np.polyfit(shares[1:], shifts[1:], 2), shares)[:, None] * normal
