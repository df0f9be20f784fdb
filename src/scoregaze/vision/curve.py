"""A staff's shape in the picture, and the straight strip that it unrolls into."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from scoregaze.vision.geometry import transform
from scoregaze.vision.vocabulary import STRIP_SPACE_PX

NODE_SPACES = 2
LEAST_STAFF_SPACES = 9
LEAST_NODE_GAP_SPACES = 0.1  # far from a bent staff, its verticals cross


@dataclass(frozen=True)
class Curve:
    """A place on a staff is (x, step): x in spaces along it from the first node, and steps up from its middle line."""

    middle: np.ndarray  # (nodes, 2): the middle line, every NODE_SPACES, in the picture's units
    down: np.ndarray  # (nodes, 2): from one line to the next, along the page's vertical

    @property
    def length_spaces(self) -> int:
        return NODE_SPACES * (len(self.middle) - 1)

    @property
    def space(self) -> float:
        return float(np.hypot(*self.down[len(self.down) // 2]))

    def _at(self, x_spaces: np.ndarray | float) -> np.ndarray:
        """(2, ...): the middle and the way down, as complex numbers, so that x and y take one pass."""
        place = np.asarray(x_spaces) / NODE_SPACES
        before = np.minimum(np.maximum(place.astype(int), 0), len(self.middle) - 2)
        return self._nodes.take(before, axis=1) + self._steps.take(before, axis=1) * (place - before)

    @cached_property
    def _nodes(self) -> np.ndarray:
        return np.array([self.middle, self.down]).view(complex)[..., 0]

    @cached_property
    def _steps(self) -> np.ndarray:
        return self._nodes[:, 1:] - self._nodes[:, :-1]

    def point(self, x_spaces: np.ndarray | float, step: np.ndarray | float = 0) -> np.ndarray:
        middle, down = self._at(x_spaces)
        return np.asarray(middle - down * (step / 2))[..., None].view(float)

    def place(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (x, step) of points (n, 2) in the picture."""
        spots, (middles, downs) = points @ (1, 1j), self._nodes
        sideways = ((middles - spots[:, None]) / downs).imag * np.sign((downs[0] / self._steps[0, 0]).imag)
        before = np.minimum(np.maximum((sideways > 0).sum(axis=1) - 1, 0), len(middles) - 2)
        rows = np.arange(len(points))
        near, far = sideways[rows, before], sideways[rows, before + 1]
        x_spaces = NODE_SPACES * (before + near / np.maximum(near - far, LEAST_NODE_GAP_SPACES))
        middle, down = self._at(x_spaces)
        return x_spaces, 2 * ((middle - spots) / down).real

    def leaning(self, left: float, right: float) -> Curve:
        """With its vertical moved on by so many spaces for each space down, at either end."""
        along = np.gradient(self.middle, NODE_SPACES, axis=0)
        return Curve(self.middle, self.down + np.linspace(left, right, len(along))[:, None] * along)

    def turned_over(self) -> Curve:
        return Curve(self.middle[::-1].copy(), -self.down[::-1])

    def mirrored(self) -> Curve:
        return Curve(self.middle[::-1].copy(), self.down[::-1].copy())

    def unroll(self, grey: np.ndarray, to_grey: np.ndarray, x_spaces: np.ndarray, rows_px: np.ndarray) -> np.ndarray:
        """The strip with a column at each x, and a row at each distance under the middle line."""
        middle, down = self._at(x_spaces)[..., None].view(float)
        columns = np.stack([transform(to_grey, middle).T, to_grey[:2, :2] @ down.T], axis=1, dtype=np.float32)
        xs, ys = np.array([np.ones(len(rows_px)), rows_px / STRIP_SPACE_PX], np.float32).T @ columns
        return cv2.remap(grey, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
