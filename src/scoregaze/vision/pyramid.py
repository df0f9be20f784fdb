"""A picture's grey pixels at any scale, decoded again only when a finer one is asked for."""

import cv2
import numpy as np

from scoregaze.io.pictures import Picture

SAME_SCALE = 1.02  # scales within this factor are not worth a resize


class Pyramid:
    def __init__(self, picture: Picture, scale: float) -> None:
        self.picture, self._is_negative = picture, False
        self._grey = picture.pixels(scale)

    def invert(self) -> None:
        self._grey, self._is_negative = cv2.bitwise_not(self._grey), not self._is_negative

    def at(self, scale: float, leeway: float) -> tuple[np.ndarray, np.ndarray]:
        """Pixels within a factor `leeway` of `scale`, or the finest there are, and the map (3, 3) to them."""
        scale = min(scale, self.picture.finest_scale)
        if self._grey.shape[1] * leeway < scale * self.picture.width - 1:
            self._grey = self.picture.pixels(scale)
            self._grey = cv2.bitwise_not(self._grey) if self._is_negative else self._grey
        grey = self._grey
        while (excess := grey.shape[1] / (scale * self.picture.width)) > SAME_SCALE * leeway and min(grey.shape) > 1:
            shrink = 0.5 if excess * leeway * SAME_SCALE >= 2 else 1 / excess  # halving is by far the fastest
            size_px = [max(round(side * shrink), 1) for side in grey.shape[::-1]]
            grey = cv2.resize(grey, size_px, interpolation=cv2.INTER_AREA)
        across, down = grey.shape[1] / self.picture.width, grey.shape[0] / self.picture.height
        return grey, np.array([[across, 0, -0.5], [0, down, -0.5], [0, 0, 1]])
