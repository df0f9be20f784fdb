"""The map from a photographed page to a flat one, in staff spaces.

It is a cubic spline surface, fitted by least squares to what the alignment knows: a staff line keeps its height, a
barline keeps its place, and a staff is four spaces tall.
"""

import numpy as np

from scoregaze.result import Point, System

KNOTS = 10
STIFFNESS = 0.03
LEVEL_WEIGHT = 3
LENGTH_WEIGHT = 0.15  # a slanted view shortens a staff and its spaces differently
FLUSH_WEIGHT = 0.7
FLUSH_SPACES = 2.5  # systems that end this nearly under each other were printed flush
INVERSE_ROUNDS, INVERSE_STEP = 24, 0.7


class Levelling:
    """Holds within a box (2, 2) of the picture."""

    def __init__(self, systems: list[System], box: np.ndarray) -> None:
        self._origin, self._size = box[0], box[1] - box[0]
        staves = [np.array(staff.lines) for system in systems for staff in system.staves]
        top, middle, bottom = (np.concatenate([lines[line] for lines in staves]) for line in (0, 2, 4))
        along = np.concatenate([np.gradient(lines[2], axis=0) for lines in staves])
        along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-9
        across = along[:, ::-1] * (-1, 1)
        spaces = np.sum((bottom - top) * across, axis=1, keepdims=True) / 4
        self.space = float(np.median(np.abs(spaces)))
        ways = along * np.abs(spaces), across * spaces  # in a mirror image, `across` points up and `spaces` is negative
        forward, down = (self._rise(middle - 2 * way, middle + 2 * way) for way in ways)
        heights = self._fit([(LEVEL_WEIGHT * forward, 0), (down, 4)])

        barlines = np.array([pair for system in systems for pair in _barlines(system)])
        upright = [(LENGTH_WEIGHT * forward, 4 * LENGTH_WEIGHT), (self._rise(barlines[:, 0], barlines[:, 1]), 0)]
        places = self._fit(upright)
        for end in (0, -1):
            ends = np.array([system.staves[0].lines[2][end] for system in systems])
            steps = self._rise(ends[:-1], ends[1:])
            upright.append((FLUSH_WEIGHT * steps[np.abs(steps @ places) < FLUSH_SPACES], 0))
        self._weights = np.stack([self._fit(upright), heights], axis=1).reshape(KNOTS, KNOTS * 2)
        self._anchors = np.concatenate([top, bottom])

    def __call__(self, points: np.ndarray) -> np.ndarray:
        columns, rows = self._splines(points.reshape(-1, 2))
        flat = np.einsum("nk,nkc->nc", columns, (rows @ self._weights).reshape(-1, KNOTS, 2))
        return flat.reshape(points.shape)

    def inverse(self, flat: np.ndarray) -> np.ndarray:
        """(n, 2) back to the picture, by iteration from the nearest affine map."""
        affine = np.linalg.lstsq(np.c_[self(self._anchors), np.ones(len(self._anchors))], self._anchors)[0]
        points = flat @ affine[:2] + affine[2]
        for _ in range(INVERSE_ROUNDS):
            points += INVERSE_STEP * (flat - self(points)) @ affine[:2]
            points = np.clip(points, self._origin, self._origin + self._size)
        return points

    def _splines(self, points: np.ndarray) -> np.ndarray:
        shares = np.clip((points - self._origin) / self._size, 0, 1)
        distances = np.abs(shares.T[..., None] * (KNOTS - 3) + 1 - np.arange(KNOTS))
        outer, inner = np.maximum(2 - distances, 0), np.maximum(1 - distances, 0)
        return (outer * outer * outer - 4 * inner * inner * inner) / 6

    def _rise(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Rows that give, from the weights, how much a coordinate grows from each start to its end."""
        before, after = (np.einsum("nx,ny->nyx", *self._splines(points)) for points in (starts, ends))
        return (after - before).reshape(-1, KNOTS * KNOTS)

    @staticmethod
    def _fit(demands: list[tuple[np.ndarray, float]]) -> np.ndarray:
        same, slope, bend = (np.diff(np.eye(KNOTS), order, axis=0) for order in range(3))
        bending = STIFFNESS * np.vstack([np.kron(same, bend), np.kron(bend, same), np.kron(slope, slope)])
        normal = bending.T @ bending + 1e-9 * np.eye(KNOTS * KNOTS) + sum(rows.T @ rows for rows, _ in demands)
        return np.linalg.solve(normal, sum(rows.sum(axis=0) * wanted for rows, wanted in demands))


def _barlines(system: System) -> list[tuple[Point, Point]]:
    """The top and bottom of each barline, or of the system's ends where no bar is known."""
    top, bottom = system.staves[0].lines[0], system.staves[-1].lines[4]
    bars = [(measure.outline[0], measure.outline[-1]) for measure in system.measures]
    return bars[1:] or [(top[0], bottom[0]), (top[-1], bottom[-1])]
