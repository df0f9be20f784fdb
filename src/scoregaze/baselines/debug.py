"""A picture of each of the article's stages."""

from collections.abc import Iterator

import cv2
import numpy as np

from scoregaze.baselines.reading import observe
from scoregaze.baselines.region import LOG_RATIOS
from scoregaze.baselines.staves import StraightStaff
from scoregaze.io.pictures import Picture

ZOOM = 4
BOUNDARY, HYPOTHESIS, KEPT = (255, 255, 255), (70, 140, 230), (220, 20, 40)


def stages(picture: Picture) -> Iterator[tuple[str, np.ndarray]]:
    observed = observe(picture)
    region = observed.region
    yield "candidate-region", _zoomed(np.where(region.candidate[..., None], region.small, region.small // 4))
    heat = np.interp(region.heat, LOG_RATIOS, (0, 255)).astype(np.uint8)
    canvas = _zoomed(cv2.cvtColor(cv2.applyColorMap(heat, cv2.COLORMAP_TURBO), cv2.COLOR_BGR2RGB))
    yield (
        "heat-map",
        cv2.polylines(canvas, [(region.corners * canvas.shape[1::-1]).astype(np.int32)], True, BOUNDARY, 2),
    )
    if observed.image is None:
        return
    canvas = cv2.cvtColor(np.where(observed.image.ink, 110, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    hypotheses = [
        StraightStaff(slope, intercept, gap, 0, canvas.shape[1]) for slope, intercept, gap in observed.hypotheses
    ]
    for staves, steps, colour in ((hypotheses, [0], HYPOTHESIS), (observed.staves, [4, 2, 0, -2, -4], KEPT)):
        lines = [staff.point(np.array([staff.left_px, staff.right_px]), step) for staff in staves for step in steps]
        cv2.polylines(canvas, [np.rint(line).astype(np.int32) for line in lines], False, colour, 1, cv2.LINE_AA)
    yield "staff-hypotheses", canvas


def _zoomed(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_NEAREST)
