"""Smooth lines, rings and lettering, drawn in place on an RGB array. Pixel i covers i to i + 1."""

import functools

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from scoregaze.result import Point

Colour = tuple[int, int, int]

SUBPIXEL_BITS = 4
SUBPIXELS = 1 << SUBPIXEL_BITS
RING_PX = 2
LEAST_TEXT_PX = 8
HALO_PX, BOLDNESS_PX = 2, 0.3


def lines(
    canvas: np.ndarray,
    polylines: list[list[Point]],
    scale: float,
    colour: Colour,
    width_px: int = 1,
    closed: bool = False,
) -> None:
    points = [np.rint(SUBPIXELS * (np.array(line) * scale - 0.5)).astype(np.int32) for line in polylines]
    cv2.polylines(canvas, points, closed, colour, width_px, cv2.LINE_AA, SUBPIXEL_BITS)


def ring(canvas: np.ndarray, x: float, y: float, radius_px: float, colour: Colour, filled: bool = False) -> None:
    centre, radius = (round(SUBPIXELS * (x - 0.5)), round(SUBPIXELS * (y - 0.5))), round(SUBPIXELS * radius_px)
    cv2.circle(canvas, centre, radius, colour, cv2.FILLED if filled else RING_PX, cv2.LINE_AA, SUBPIXEL_BITS)


def label(canvas: np.ndarray, text: str, centre: np.ndarray, size_px: float, colour: Colour) -> None:
    """Left out if it would cross the canvas's edge."""
    paint, through = _lettering(text, max(round(size_px), LEAST_TEXT_PX), colour)
    top, left = round(centre[1] - paint.shape[0] / 2), round(centre[0] - paint.shape[1] / 2)
    under = canvas[top : top + paint.shape[0], left : left + paint.shape[1]]
    if min(top, left) >= 0 and under.shape == paint.shape:
        under[:] = under * through + paint


@functools.lru_cache(maxsize=2048)
def _lettering(text: str, size_px: int, colour: Colour) -> tuple[np.ndarray, np.ndarray]:
    """The text on a white halo, as premultiplied colour and the share of the picture that shows through."""
    font = ImageFont.load_default(size_px)
    sprite = Image.new("RGBA", (int(font.getlength(text)) + 3 * HALO_PX, size_px + 4 * HALO_PX))
    centre = (sprite.width / 2, sprite.height / 2)
    for width_px, fill in ((HALO_PX, "white"), (BOLDNESS_PX, colour)):
        ImageDraw.Draw(sprite).text(centre, text, colour, font, anchor="mm", stroke_width=width_px, stroke_fill=fill)
    pixels = np.asarray(sprite, np.float32)
    return pixels[..., :3] * pixels[..., 3:] / 255, 1 - pixels[..., 3:] / 255
