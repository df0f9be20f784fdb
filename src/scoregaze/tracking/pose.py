"""An area of a sheet's paper, and where it is in a frame."""

from dataclasses import dataclass

import cv2
import numpy as np

from scoregaze.tracking.frame import Frame
from scoregaze.tracking.warp import SPACE, Warp

CELL = 8  # the warp is computed, and the page checked, once for each square of this side
FINEST_ZOOM = 0.8  # a frame is halved for as long as it keeps this many pixels for each unit
WIDER_THAN_INK = np.ones((int(3 * SPACE),) * 2, np.uint8)
SUPPORT_REACH = 4.5 * SPACE


def halvings_for(zoom: float) -> int:
    return max(int(np.log2(zoom / FINEST_ZOOM)), 0)


@dataclass(frozen=True)
class Area:
    """A rectangle of whole cells on the paper."""

    corner: np.ndarray
    cells: tuple[int, int]  # rows, columns

    @classmethod
    def around(cls, points: np.ndarray) -> Area:
        low, high = np.floor(points.min(axis=0) / CELL), np.ceil(points.max(axis=0) / CELL)
        return cls(CELL * low, (int(high[1] - low[1]), int(high[0] - low[0])))

    @property
    def size(self) -> tuple[int, int]:
        return CELL * self.cells[1], CELL * self.cells[0]

    @property
    def corners(self) -> np.ndarray:
        return self.corner + np.array([(0, 0), self.size])

    def places_px(self, warp: Warp) -> np.ndarray:
        """Where each cell's centre is in the frame."""
        ys, xs = ((np.arange(count) + 0.5) * CELL for count in self.cells)
        return warp.grid_to_frame(self.corner[0] + xs, self.corner[1] + ys)

    def cells_at(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        columns, rows = ((points - self.corner) / CELL).astype(int).T
        return rows.clip(0, self.cells[0] - 1), columns.clip(0, self.cells[1] - 1)

    def density(self, points: np.ndarray) -> np.ndarray:
        """For each cell, about how many of the points are within reach."""
        counts = np.zeros(self.cells, np.float32)
        np.add.at(counts, self.cells_at(points), np.float32(2 * np.pi * (SUPPORT_REACH / CELL) ** 2))
        return cv2.GaussianBlur(counts, (0, 0), SUPPORT_REACH / CELL, borderType=cv2.BORDER_CONSTANT)

    def rectify(self, frame: Frame, warp: Warp, zoom: float) -> np.ndarray:
        """The frame laid flat, as ink on even paper: light, shadows and the paper's edge differ from frame to frame."""
        times = halvings_for(zoom)
        where = cv2.resize(((self.places_px(warp) - 0.5) / 2**times).astype(np.float32), self.size)
        grey = cv2.remap(frame.halved(times), where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.divide(grey, cv2.morphologyEx(grey, cv2.MORPH_CLOSE, WIDER_THAN_INK), scale=255)

    def enlarge(self, by_cell: np.ndarray) -> np.ndarray:
        return cv2.resize(by_cell.astype(np.uint8), self.size, interpolation=cv2.INTER_NEAREST)


@dataclass(frozen=True)
class Pose:
    """Where a sheet is in one frame, and which cells of it show there as they did when it was read."""

    warp: Warp
    area: Area
    shown: np.ndarray
    anchors: np.ndarray  # those that matched, in the template's pixels
    share: float  # of the telling anchors in the frame
    centre: np.ndarray  # of the matches, on the paper

    @property
    def matches(self) -> int:
        return len(self.anchors)

    @property
    def space_px(self) -> float:
        return SPACE * self.warp.zoom(self.centre)

    def shows(self, points: np.ndarray) -> np.ndarray:
        return self.shown[self.area.cells_at(points)]
