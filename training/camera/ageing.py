"""Makes a clean engraving look like a used copy of an old plate."""

import functools
import string

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from training.engraving.pages import PAGE_SPACE_PX

# From Debian's fonts-urw-base35, fonts-dejavu-core, fonts-oldstandard and fonts-cmu.
TYPEFACES = (
    "C059-Bold.otf",
    "C059-BdIta.otf",
    "C059-Italic.otf",
    "C059-Roman.otf",
    "NimbusRoman-Bold.otf",
    "NimbusSans-Regular.otf",
    "DejaVuSerif-Bold.ttf",
    "NimbusRoman-Regular.otf",
    "NimbusRoman-Italic.otf",
    "NimbusRoman-BoldItalic.otf",
    "OldStandard-Regular.ttf",
    "OldStandard-Bold.ttf",
    "OldStandard-Italic.ttf",
    "cmunbx.ttf",
    "cmunbi.ttf",
)
NOISE_SIDE_PX = 1024


@functools.cache
def _noise_tile() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((2 * NOISE_SIDE_PX, 2 * NOISE_SIDE_PX), np.float32)


def noise(rng: np.random.Generator, shape: tuple[int, ...], grain_px: float = 1) -> np.ndarray:
    """Noise of about unit variance that is smooth over `grain_px`."""
    if grain_px > 1:
        coarse = noise(rng, (int(shape[0] / grain_px) + 2, int(shape[1] / grain_px) + 2))
        return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
    if max(shape) > NOISE_SIDE_PX:
        return rng.standard_normal(shape, np.float32)
    top, left = rng.integers(NOISE_SIDE_PX, size=2)
    return _noise_tile()[top : top + shape[0], left : left + shape[1]]


@functools.cache
def _font(typeface: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(typeface)


def lettering(text: str, typeface: str | None, size_px: float) -> np.ndarray:
    """The text as ink, from 0 to 1. Without a typeface it takes Pillow's own, which every machine has."""
    font = _font(typeface).font_variant(size=size_px) if typeface else ImageFont.load_default(size_px)
    left, top, right, bottom = font.getbbox(text)
    picture = Image.new("L", (int(right - left) + 2, int(bottom - top) + 2))
    ImageDraw.Draw(picture).text((1 - left, 1 - top), text, 255, font)
    return np.asarray(picture, np.float32) / 255


def random_word(rng: np.random.Generator) -> str:
    return "".join(rng.choice(list(string.ascii_lowercase + "aeeioo"), rng.integers(2, 9)))


@functools.cache
def _stamps() -> tuple[list[np.ndarray], list[np.ndarray]]:
    rng = np.random.default_rng(0)
    digits = [
        lettering(digit, face, size * PAGE_SPACE_PX)
        for digit in "12345"
        for face in TYPEFACES
        if "It" not in face and face != "cmunbi.ttf"  # a sloping 3 is a triplet's
        for size in (1.3, 1.6, 1.9)
    ]
    words = [
        lettering(random_word(rng), rng.choice(TYPEFACES), rng.uniform(1.7, 2.8) * PAGE_SPACE_PX) for _ in range(150)
    ]
    return digits, words


def stamp(ink: np.ndarray, shape: np.ndarray, left_px: float, top_px: float, most_ink: float = 0.2) -> bool:
    """Prints a shape, unless there is too much ink there already. Its sides may run off the patch."""
    top, left = round(top_px), round(left_px)
    shape = shape[:, max(-left, 0) : max(ink.shape[1] - left, 0)]
    under = ink[max(top, 0) : top + shape.shape[0], max(left, 0) : max(left, 0) + shape.shape[1]]
    if has_room := top >= 0 and under.shape == shape.shape and under.size > 0 and under.mean() < most_ink:
        np.maximum(under, shape, out=under)
    return bool(has_room)


def annotate(rng: np.random.Generator, ink: np.ndarray, heads_px: np.ndarray) -> None:
    """Adds an editor's fingerings and words around the heads, and long slurs, which are no octave lines."""
    digits, words = _stamps()
    if len(heads_px) and rng.random() < 0.15:
        xs = np.linspace(*np.sort(rng.uniform(-0.5, 1.5, 2)) * ink.shape[1], 24)
        arch = rng.uniform(0, 2.5) * (1 - np.linspace(-1, 1, 24) ** 2) + rng.uniform(1, 4)
        path = np.c_[xs, heads_px[:, 1].min() - arch * PAGE_SPACE_PX]
        slur = cv2.polylines(
            np.zeros(ink.shape, np.uint8), [(16 * path).astype(np.int32)], False, 255, 1, cv2.LINE_AA, 4
        )
        np.maximum(ink, slur * np.float32(1 / 255), out=ink)
    for shapes, share, spaces in ((digits, rng.choice((0, 0.1, 0.5)), (1.4, 4.5)), (words, 0.02, (3, 7))):
        for x, y in heads_px[rng.random(len(heads_px)) < share]:
            shape, away_px = shapes[rng.integers(len(shapes))], rng.uniform(*spaces) * PAGE_SPACE_PX
            y += away_px if rng.random() < 0.5 else -away_px
            stamp(ink, shape, x + rng.normal(0, 2) - shape.shape[1] / 2, y - len(shape) / 2)


def wear(rng: np.random.Generator, ink: np.ndarray) -> np.ndarray:
    """Thick or thin ink, with ragged and broken lines."""
    if rng.random() < 0.3:
        return ink
    spread = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.5, 1.15))
    level = rng.uniform(0.15, 0.5) + rng.uniform(0, 0.06) * noise(rng, ink.shape, 25)
    ragged = rng.uniform(0, 0.11) * noise(rng, ink.shape, rng.uniform(1.5, 4))
    inked = np.minimum(6 * spread, 1)
    worn = np.clip((spread - level + ragged) * rng.uniform(2.5, 7) + 0.5, 0, 1) * inked
    return np.maximum(worn, rng.uniform(0.4, 1) * ink) if rng.random() < 0.8 else worn  # hairlines mostly survive


def _break_lines(rng: np.random.Generator, ink: np.ndarray, space_px: float) -> np.ndarray:
    """Drops stretches of the thin level lines, as a worn plate or a copier does."""
    height, width = ink.shape
    without_lines = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((3, 1), np.uint8))
    coarse = noise(
        rng, (int(height / max(space_px * rng.uniform(0.5, 2), 1)) + 2, int(width / space_px / rng.uniform(0.5, 4)) + 2)
    )
    return np.where(cv2.resize(coarse, (width, height)) > rng.uniform(-0.2, 0.8), without_lines, ink)


def soil(rng: np.random.Generator, ink: np.ndarray, space_px: float = PAGE_SPACE_PX) -> np.ndarray:
    """Pencil, specks, and the print of the leaf's other side."""
    height, width = ink.shape
    if rng.random() < 0.12:
        ink = _break_lines(rng, ink, space_px)
    if rng.random() < 0.3:
        other_side = np.roll(ink[:, ::-1], rng.integers(height), axis=0)
        ink = np.maximum(
            ink, rng.uniform(0.02, 0.2) * cv2.GaussianBlur(other_side, (0, 0), space_px * rng.uniform(0.05, 0.2))
        )
    if rng.random() < 0.25:
        pencil = np.zeros(ink.shape, np.uint8)
        for _ in range(rng.integers(1, 4)):
            turns = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(rng.normal(0, 0.2), 0.2, rng.integers(4, 25)))
            path = (
                rng.uniform(0, (width, height))
                + np.cumsum(np.c_[np.cos(turns), np.sin(turns)], axis=0) * space_px * 0.7
            )
            cv2.polylines(
                pencil,
                [path.astype(np.int32)],
                False,
                rng.uniform(40, 200),
                1 + int(rng.random() * space_px / 6),
                cv2.LINE_AA,
            )
        ink = np.maximum(ink, pencil * np.float32(1 / 255))
    if rng.random() < 0.15:
        specks = noise(rng, ink.shape, max(rng.uniform(0.08, 0.25) * space_px, 1))
        threshold = rng.uniform(1.9, 3.2)
        ink = np.where(specks > threshold, 1, np.where(specks < -threshold, 0, ink))
    return ink.astype(np.float32)
