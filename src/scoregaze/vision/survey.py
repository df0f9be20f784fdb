"""Looks over a picture with the staff network, at the scale and angle at which it sees best."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from scoregaze.pictures import Picture
from scoregaze.vision import networks
from scoregaze.vision.light import local_contrast
from scoregaze.vision.vocabulary import CELL_PX, FIELD_SPACE_PX, Field

GLANCE_PIXELS = 490_000  # a quarter of each side of an 8-megapixel photo
GLANCE_ZOOMS = (1, 2.3, 0.35)  # then for very small print, and for very large
DECODE_ZOOM = 2  # the glance's JPEG is decoded this much finer, which is mostly enough for the strips
SHARP_SPACES_PX = (3.2, 9.0)
BEST_SPACE_PX = 4.3
DARK_LEVEL = 90
LEVEL_RAD = 0.25
LEAST_STAFF_SPACES = 20  # with less staff than this in all, nothing was found
MARGIN_SPACES = 30
MAX_SURVEY_PIXELS = 6_000_000
TILE_ROWS_PX = 640
TILE_OVERLAP_PX = 48


class Pyramid:
    """A picture's grey pixels at any scale, decoded again only when a finer one is asked for."""

    def __init__(self, picture: Picture, scale: float) -> None:
        self.picture, self.negative = picture, False
        self._grey = picture.pixels(scale)

    def invert(self) -> None:
        self._grey, self.negative = cv2.bitwise_not(self._grey), not self.negative

    def at(self, scale: float, leeway: float = 1) -> tuple[np.ndarray, np.ndarray]:
        """Pixels within a factor `leeway` of `scale`, or the finest there are, and the map (3, 3) to them."""
        scale = min(scale, self.picture.finest_scale)
        if self._grey.shape[1] * leeway < scale * self.picture.width - 1:
            self._grey = self.picture.pixels(scale)
            self._grey = cv2.bitwise_not(self._grey) if self.negative else self._grey
        grey = self._grey
        while (excess := grey.shape[1] / (scale * self.picture.width)) > 1.02 * leeway and min(grey.shape) > 1:
            shrink = 0.5 if excess * leeway >= 1.96 else 1 / excess  # halving is by far the fastest
            grey = cv2.resize(
                grey,
                (max(round(grey.shape[1] * shrink), 1), max(round(grey.shape[0] * shrink), 1)),
                interpolation=cv2.INTER_AREA,
            )
        across, down = grey.shape[1] / self.picture.width, grey.shape[0] / self.picture.height
        return grey, np.array([[across, 0, -0.5], [0, down, -0.5], [0, 0, 1]])


@dataclass
class Survey:
    fields: np.ndarray  # (Field, rows, columns)
    to_pixels: np.ndarray  # (3, 3), from the picture's units to the pixels that were surveyed

    @cached_property
    def cells_to_picture(self) -> np.ndarray:
        centre = (CELL_PX - 1) / 2
        return np.linalg.inv(self.to_pixels) @ np.array([[CELL_PX, 0, centre], [0, CELL_PX, centre], [0, 0, 1]])

    @cached_property
    def _on_staves(self) -> np.ndarray:
        return self.fields[:, self.fields[Field.STAFF] > 0.5]

    @cached_property
    def staff_spaces(self) -> float:
        """About how much staff was seen."""
        return float(np.sum(np.exp(-2 * self._on_staves[Field.LOG_SPACE]))) / 2.4

    @cached_property
    def space_px(self) -> float:
        return FIELD_SPACE_PX * float(np.exp(np.median(self._on_staves[Field.LOG_SPACE])))

    @cached_property
    def angle_rad(self) -> float:
        return float(np.arctan2(self._on_staves[Field.SIN].sum(), self._on_staves[Field.COS].sum())) / 2

    @property
    def scale(self) -> float:
        return float(np.hypot(*self.to_pixels[:2, 0]))


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def open_pyramid(picture: Picture) -> Pyramid:
    return Pyramid(picture, DECODE_ZOOM * glance_scale(picture))


def glances(pyramid: Pyramid) -> Iterator[Survey]:
    """Surveys of the whole picture that show some staff, the likeliest way of looking first."""
    for zoom in GLANCE_ZOOMS:
        grey, to_pixels = pyramid.at(zoom * glance_scale(pyramid.picture), leeway=1.12)
        light_on_dark = _is_light_on_dark(grey)
        for negative in (light_on_dark, not light_on_dark):
            survey = survey_pixels(cv2.bitwise_not(grey) if negative else grey, to_pixels)
            if survey.staff_spaces >= LEAST_STAFF_SPACES:
                if negative:
                    pyramid.invert()
                yield survey
                if negative:
                    pyramid.invert()


def _is_light_on_dark(grey: np.ndarray) -> bool:
    """Print is the rare extreme among its surroundings: dark on paper, and light on a screen in dark mode."""
    if np.median(grey[::16, ::16]) > DARK_LEVEL:
        return False
    sample = grey[::3, ::3].astype(np.float32)
    detail = sample - cv2.blur(sample, (9, 9))
    return bool(np.mean(detail * detail * detail) > 0)


def close_look(pyramid: Pyramid, glance: Survey) -> Survey:
    """The glance itself if it will do, or else a survey of just the music, level and at the best scale."""
    if SHARP_SPACES_PX[0] <= glance.space_px <= SHARP_SPACES_PX[1] and abs(glance.angle_rad) < LEVEL_RAD:
        return glance
    scale = glance.scale * BEST_SPACE_PX / glance.space_px
    cos, sin = np.cos(glance.angle_rad), np.sin(glance.angle_rad)
    to_pixels = np.array([[cos * scale, sin * scale, 0], [-sin * scale, cos * scale, 0], [0, 0, 1]])
    hints = transform(to_pixels @ glance.cells_to_picture, np.argwhere(glance.fields[Field.STAFF] > -1)[:, ::-1])
    corners = transform(
        to_pixels, np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * (pyramid.picture.width, pyramid.picture.height)
    )
    low = np.maximum(hints.min(axis=0) - MARGIN_SPACES * BEST_SPACE_PX, corners.min(axis=0))
    size = np.minimum(hints.max(axis=0) + MARGIN_SPACES * BEST_SPACE_PX, corners.max(axis=0)) - low
    to_pixels[:2, 2] = -low
    shrink = min(np.sqrt(MAX_SURVEY_PIXELS / size.prod()), 1)
    to_pixels[:2] *= shrink
    grey, to_grey = pyramid.at(scale * shrink, leeway=1.35)
    width, height = np.ceil(size * shrink).astype(int)
    level = cv2.warpAffine(
        grey, (to_pixels @ np.linalg.inv(to_grey))[:2], (width, height), borderMode=cv2.BORDER_REPLICATE
    )
    return survey_pixels(level, to_pixels)


def glance_scale(picture: Picture) -> float:
    return float(np.sqrt(GLANCE_PIXELS / (picture.width * picture.height)))


def survey_pixels(grey: np.ndarray, to_pixels: np.ndarray) -> Survey:
    height, width = grey.shape
    padded = cv2.copyMakeBorder(grey, 0, -height % 16, 0, -width % 16, cv2.BORDER_REPLICATE)
    tiles = min(networks.WORKERS * -(-height // (networks.WORKERS * TILE_ROWS_PX)), len(padded) // 16)
    cuts = 16 * np.linspace(0, len(padded) // 16, tiles + 1).astype(int)

    def survey_rows(rows_px: tuple[int, int]) -> np.ndarray:
        top, bottom = rows_px
        first = max(top - TILE_OVERLAP_PX, 0)
        fields = networks.run("staves", local_contrast(padded[first : bottom + TILE_OVERLAP_PX]))
        return fields[:, (top - first) // CELL_PX : (bottom - first) // CELL_PX]

    fields = np.concatenate(list(networks.workers().map(survey_rows, itertools.pairwise(cuts))), axis=1)
    return Survey(fields[:, : -(-height // CELL_PX), : -(-width // CELL_PX)], to_pixels)
