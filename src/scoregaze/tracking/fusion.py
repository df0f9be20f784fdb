"""Fuses frames of one sheet into a sharper picture than any of them.

As the head sways, the camera's pixels fall on other places of the paper. Their mean, laid flat, has neither their
grain nor their jagged lines, so it bears the sharpening that undoes some of the lens's blur.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scoregaze.tracking.frame import Frame
from scoregaze.tracking.pose import Area
from scoregaze.tracking.warp import Warp

FUSED_ZOOM = 2  # pixels for each unit of paper
SMALL_SPACE_PX = 4.2  # larger print is read as well from one frame
BLUR_PX, SHARPENING = 0.9, 1.3  # in the frame's pixels, and the weight of the detail that is added


class Sample(NamedTuple):
    frame: Frame
    warp: Warp


def fuse(samples: Sequence[Sample], area: Area) -> np.ndarray:
    """The area's pixel i lies at `area.corner + (i + 0.5) / FUSED_ZOOM`."""
    size = (FUSED_ZOOM * area.size[0], FUSED_ZOOM * area.size[1])
    total = np.zeros(size[::-1], np.float32)
    for frame, warp in samples:
        where = cv2.resize((area.places_px(warp) - 0.5).astype(np.float32), size)
        cv2.accumulate(cv2.remap(frame.grey, where, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE), total)
    blurred = cv2.GaussianBlur(total, (0, 0), BLUR_PX * FUSED_ZOOM / samples[-1].warp.zoom(area.corners.mean(axis=0)))
    share = 1 / len(samples)
    return cv2.addWeighted(total, (1 + SHARPENING) * share, blurred, -SHARPENING * share, 0, dtype=cv2.CV_8U)
