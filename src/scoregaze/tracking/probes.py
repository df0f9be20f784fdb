"""Follows a sheet by a few small patches of it, which is enough between two full matches while nothing covers it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from scoregaze.tracking.frame import Frame
from scoregaze.tracking.pose import Pose, halvings_for
from scoregaze.tracking.template import FLOW_STOP, FLOW_WINDOW, LEAST_LIKENESS, Template, patches_of, relief_of
from scoregaze.tracking.warp import BENT_TOLERANCE, SPACE, Warp

PROBES, LEAST_PROBES, MOST_LOST = 44, 20, 1
TILE = (40, 28)  # across and down
_OFFSETS = np.stack(np.meshgrid(*(np.arange(side, dtype=np.float32) - side // 2 for side in TILE)), -1).reshape(-1, 2)


@dataclass(frozen=True)
class Probes:
    """Tiles around some anchors, one under another in a single picture."""

    points: np.ndarray  # on the paper, with its bend
    centres: np.ndarray  # in that picture
    relief: np.ndarray
    patches: np.ndarray

    @classmethod
    def of(cls, template: Template, pose: Pose) -> Probes | None:
        """Spread over the anchors that the pose matched."""
        if len(pose.anchors) < LEAST_PROBES:
            return None
        by_height = pose.anchors[np.argsort(pose.anchors[:, 1], kind="stable")]
        anchors = by_height[np.linspace(0, len(by_height) - 1, min(PROBES, len(by_height))).astype(int)]
        relief = relief_of(_tiles(template.grey, anchors[:, None] + _OFFSETS))
        downs = TILE[1] * np.arange(len(anchors)) + TILE[1] // 2
        centres, points = (
            np.c_[np.full(len(anchors), TILE[0] // 2), downs].astype(np.float32),
            anchors + template.area.corner + 0.5,
        )
        return cls(points + pose.warp.bend.at(points), centres, relief, patches_of(relief, centres))

    def follow(self, frame: Frame, pose: Pose, guess: Warp) -> Pose | None:
        """The pose with a new perspective, or None if the sheet needs a full match."""
        flat, zoom = Warp(guess.homography), guess.zoom(pose.centre)
        here, right, down = flat.to_frame(
            (self.points + np.array([(0, 0), (1, 0), (0, 1)])[:, None]).reshape(-1, 2)
        ).reshape(3, -1, 2)
        if not zoom or not frame.holds(here, 2 * SPACE * zoom).all():
            return None
        times = halvings_for(zoom)
        where = (here[:, None] - 0.5 + _OFFSETS @ np.stack([right - here, down - here], axis=1)) / 2**times
        relief = relief_of(_tiles(frame.halved(times), where))
        found, _, _ = cv2.calcOpticalFlowPyrLK(
            self.relief, relief, self.centres, None, winSize=(FLOW_WINDOW,) * 2, maxLevel=1, criteria=FLOW_STOP
        )
        alike = np.einsum("ij,ij->i", self.patches, patches_of(relief, found)) > LEAST_LIKENESS
        if np.count_nonzero(~alike) > MOST_LOST:
            return None
        points, targets = self.points[alike], (self.points + found - self.centres)[alike]
        step, _ = cv2.findHomography(points, targets)
        if step is None or np.abs(Warp(step).to_frame(points) - targets).max() > BENT_TOLERANCE:
            return None
        return replace(pose, warp=Warp(guess.homography @ step, guess.bend))


def _tiles(grey: np.ndarray, where: np.ndarray) -> np.ndarray:
    places = where.reshape(-1, TILE[0], 2).astype(np.float32)
    return cv2.remap(grey, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
