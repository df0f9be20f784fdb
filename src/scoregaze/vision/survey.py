"""Looks over a picture with the staff network, at the scale and angle at which it sees best."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from scoregaze import threads
from scoregaze.io.pictures import Picture
from scoregaze.vision import networks
from scoregaze.vision.geometry import transform
from scoregaze.vision.light import local_contrast
from scoregaze.vision.pyramid import Pyramid
from scoregaze.vision.vocabulary import CELL_PX, FIELD_SPACE_PX, SIDE_MULTIPLE_PX, Field

GLANCE_PIXELS = 490_000  # a quarter of each side of an 8-megapixel photo
GLANCE_ZOOMS = (1, 2.3, 0.35)  # then for very small print, and for very large
GLANCE_LEEWAY = 1.12
DECODE_ZOOM = 2  # the glance's JPEG is decoded this much finer, which is mostly enough for the strips
DARK_LEVEL = 90
PRINT_SURROUNDINGS = (9, 9)  # in every third pixel
STAFF_LOGIT = 0.5
RIDGE_HEIGHT_SPACES = 2.4  # of the band in which the network says that a middle line is near
LEAST_STAFF_SPACES = 20  # with less staff than this in all, nothing was found

# The close look
SHARP_SPACES_PX = (3.2, 9.0)
LEVEL_RAD = 0.25
BEST_SPACE_PX = 4.3
CLOSE_LEEWAY = 1.35
HINT_LOGIT = -1
MARGIN_SPACES = 30
MAX_SURVEY_PIXELS = 6_000_000

# The cuts between tiles change the answers a little, so they do not depend on the number of threads.
TILES_AT_ONCE = 2
TILE_ROWS_PX = 640
TILE_OVERLAP_PX = 48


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
        return self.fields[:, self.fields[Field.STAFF] > STAFF_LOGIT]

    @cached_property
    def staff_spaces(self) -> float:
        """About how much staff was seen."""
        return float(np.sum(np.exp(-2 * self._on_staves[Field.LOG_SPACE]))) / RIDGE_HEIGHT_SPACES

    @cached_property
    def space_px(self) -> float:
        return FIELD_SPACE_PX * float(np.exp(np.median(self._on_staves[Field.LOG_SPACE])))

    @cached_property
    def angle_rad(self) -> float:
        return float(np.arctan2(self._on_staves[Field.SIN].sum(), self._on_staves[Field.COS].sum())) / 2

    @property
    def scale(self) -> float:
        return float(np.hypot(*self.to_pixels[:2, 0]))

    def staff_points(self, least_logit: float) -> np.ndarray:
        """(n, 2): places in the picture that are near a middle line."""
        return transform(self.cells_to_picture, np.argwhere(self.fields[Field.STAFF] > least_logit)[:, ::-1])


def glance_scale(picture: Picture) -> float:
    return float(np.sqrt(GLANCE_PIXELS / (picture.width * picture.height)))


def open_pyramid(picture: Picture) -> Pyramid:
    return Pyramid(picture, DECODE_ZOOM * glance_scale(picture))


def glances(pyramid: Pyramid) -> Iterator[Survey]:
    """Surveys of the whole picture that show some staff, the likeliest way of looking first."""
    for zoom in GLANCE_ZOOMS:
        grey, to_pixels = pyramid.at(zoom * glance_scale(pyramid.picture), GLANCE_LEEWAY)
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
    sample = grey[::3, ::3]
    if np.median(sample[::4, ::4]) > DARK_LEVEL:
        return False
    detail = sample - cv2.boxFilter(sample, cv2.CV_32F, PRINT_SURROUNDINGS)
    return bool(np.mean(detail * detail * detail) > 0)


def close_look(pyramid: Pyramid, glance: Survey) -> Survey:
    """The glance itself if it will do, or else a survey of just the music, level and at the best scale."""
    if SHARP_SPACES_PX[0] <= glance.space_px <= SHARP_SPACES_PX[1] and abs(glance.angle_rad) < LEVEL_RAD:
        return glance
    scale = glance.scale * BEST_SPACE_PX / glance.space_px
    cos, sin = np.cos(glance.angle_rad), np.sin(glance.angle_rad)
    to_pixels = np.array([[cos * scale, sin * scale, 0], [-sin * scale, cos * scale, 0], [0, 0, 1]])
    hints = transform(to_pixels, glance.staff_points(HINT_LOGIT))
    width, height = pyramid.picture.width, pyramid.picture.height
    corners = transform(to_pixels, np.array([[0, 0], [0, height], [width, 0], [width, height]]))
    low = np.maximum(hints.min(axis=0) - MARGIN_SPACES * BEST_SPACE_PX, corners.min(axis=0))
    size = np.minimum(hints.max(axis=0) + MARGIN_SPACES * BEST_SPACE_PX, corners.max(axis=0)) - low
    to_pixels[:2, 2] = -low
    shrink = min(np.sqrt(MAX_SURVEY_PIXELS / size.prod()), 1)
    to_pixels[:2] *= shrink
    grey, to_grey = pyramid.at(scale * shrink, CLOSE_LEEWAY)
    levelling, size_px = (to_pixels @ np.linalg.inv(to_grey))[:2], np.ceil(size * shrink).astype(int).tolist()
    return survey_pixels(cv2.warpAffine(grey, levelling, size_px, borderMode=cv2.BORDER_REPLICATE), to_pixels)


def survey_pixels(grey: np.ndarray, to_pixels: np.ndarray) -> Survey:
    height, width = grey.shape
    padded = cv2.copyMakeBorder(grey, 0, -height % SIDE_MULTIPLE_PX, 0, -width % SIDE_MULTIPLE_PX, cv2.BORDER_REPLICATE)
    blocks = len(padded) // SIDE_MULTIPLE_PX
    tiles = min(TILES_AT_ONCE * -(-height // (TILES_AT_ONCE * TILE_ROWS_PX)), blocks)
    cuts = SIDE_MULTIPLE_PX * np.linspace(0, blocks, tiles + 1).astype(int)

    def survey_rows(rows_px: tuple[int, int]) -> np.ndarray:
        top, bottom = rows_px
        first = max(top - TILE_OVERLAP_PX, 0)
        (fields,) = networks.run("staves", local_contrast(padded[first : bottom + TILE_OVERLAP_PX]))
        return fields[:, (top - first) // CELL_PX : (bottom - first) // CELL_PX]

    fields = np.concatenate(list(threads.workers().map(survey_rows, itertools.pairwise(cuts))), axis=1)
    return Survey(fields[:, : -(-height // CELL_PX), : -(-width // CELL_PX)], to_pixels)
