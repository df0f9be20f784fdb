"""A staff's shape in the picture, and the straight strip that it unrolls into."""

from dataclasses import dataclass

import cv2
import numpy as np

from scoregaze.vision.survey import transform
from scoregaze.vision.vocabulary import STRIP_SPACE_PX

NODE_SPACES = 2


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

    def _at(self, nodes: np.ndarray, x_spaces: np.ndarray) -> np.ndarray:
        place = np.asarray(x_spaces) / NODE_SPACES
        before = np.minimum(np.maximum(place.astype(int), 0), len(nodes) - 2)
        plane = nodes.view(complex).ravel()  # as complex numbers, x and y take one pass
        start = plane.take(before)
        return np.asarray(start + (plane.take(before + 1) - start) * (place - before))[..., None].view(float)

    def point(self, x_spaces: np.ndarray | float, step: np.ndarray | float = 0) -> np.ndarray:
        x_spaces = np.asarray(x_spaces)
        return self._at(self.middle, x_spaces) - self._at(self.down, x_spaces) * (np.asarray(step)[..., None] / 2)

    def place(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (x, step) of points (n, 2) in the picture."""
        apart = points[:, None] - self.middle
        sideways = (apart[..., 0] * self.down[:, 1] - apart[..., 1] * self.down[:, 0]) / np.sum(self.down**2, axis=1)
        before = np.minimum(np.maximum((sideways > 0).sum(axis=1) - 1, 0), len(self.middle) - 2)
        near, far = sideways[np.arange(len(points)), before], sideways[np.arange(len(points)), before + 1]
        x_spaces = NODE_SPACES * (before + near / np.maximum(near - far, 0.1))
        down = self._at(self.down, x_spaces)
        return x_spaces, -2 * np.sum((points - self._at(self.middle, x_spaces)) * down, axis=1) / np.sum(
            down**2, axis=1
        )

    def turned_over(self) -> "Curve":
        return Curve(self.middle[::-1].copy(), -self.down[::-1])

    def unroll(self, grey: np.ndarray, to_grey: np.ndarray, x_spaces: np.ndarray, rows_px: np.ndarray) -> np.ndarray:
        """The strip with a column at each x, and a row at each distance under the middle line."""
        middle = self._at(transform(to_grey, self.middle), x_spaces)
        down = self._at(self.down @ to_grey[:2, :2].T / STRIP_SPACE_PX, x_spaces)
        rows = np.stack([np.ones(len(rows_px)), rows_px], axis=1).astype(np.float32)
        places = (rows @ np.array([middle.ravel(), down.ravel()], np.float32)).reshape(len(rows), -1, 2)
        return cv2.remap(grey, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
