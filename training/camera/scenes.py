"""Pages in cluttered scenes: examples for the staff network, and whole simulated photos."""

import dataclasses

import cv2
import numpy as np

from scoregaze.vision.light import local_contrast
from scoregaze.vision.vocabulary import CELL_PX, FIELD_SPACE_PX, Field
from training.camera import ageing, clutter, lens
from training.camera.lens import View
from training.engraving.pages import PAGE_SPACE_PX, LabelledPage

CROP_PX = 224
TEXTURES = 250
BAND_SPACES = 2.2  # the geometry is taught this far from a middle line
RIDGE_SPACES = 1.2


def _cell_centres(size_px: tuple[int, int]) -> np.ndarray:
    xs, ys = ((np.arange(side // CELL_PX) + 0.5) * CELL_PX - 0.5 for side in size_px)
    return np.stack(np.meshgrid(xs, ys), axis=-1)


def _lay_page(
    rng: np.random.Generator, scene: np.ndarray, ink: np.ndarray, scale: float, places_px: np.ndarray, shade: float
) -> np.ndarray:
    """Puts a page over the scene. `ink` is the page times `scale`; `places_px` says where on it each cell falls."""
    where = cv2.resize(((places_px + 0.5) * scale - 0.5).astype(np.float32), scene.shape[::-1])
    seen = cv2.remap(ink, where, None, cv2.INTER_LINEAR).astype(np.float32) / 255
    margin_px = np.minimum(where + 0.5, np.float32(ink.shape[::-1]) - 0.5 - where)
    cover = np.clip(np.minimum(margin_px[..., 0], margin_px[..., 1]) + 0.5, 0, 1)
    gutter = 1 - shade * np.exp(-np.maximum(margin_px[..., 0], 0) / (ink.shape[1] * rng.uniform(0.005, 0.05)))
    seen = cv2.pow(seen, rng.uniform(0.65, 1.35))
    paper = (
        (1 - rng.uniform(0.5, 0.95) * ageing.soil(rng, seen, PAGE_SPACE_PX * scale / 2)) * gutter * rng.uniform(0.88, 1)
    )
    return scene + cover * (paper - scene)


def photograph(
    rng: np.random.Generator,
    page: LabelledPage,
    size_px: tuple[int, int],
    space_px: float,
    turn_rad: float = 0,
    blur_px: float = 0.7,
    facing: LabelledPage | None = None,
    bent: bool = True,
) -> tuple[np.ndarray, View]:
    """A simulated photo of a whole page, with `facing` to its left if it is in an open book."""
    height, width = page.pixels.shape
    zoom = space_px / float(page.spaces_px.max())
    view = View.random(
        rng, (width, height), (0 if facing else width / 2, height / 2), size_px, zoom, turn_rad, severity=0.6
    )
    view = view if bent else dataclasses.replace(view, curl=0 * view.curl, waves=0 * view.waves)
    places_px = view.to_page(_cell_centres(size_px))
    scene = clutter.backdrop(rng, clutter.texture(rng), size_px, zoom=3)
    scale = min(1.5 * zoom, 1)
    for leaf, shift_px in [(page, 0), *([(facing, facing.pixels.shape[1])] if facing else [])]:
        ink = cv2.resize(255 - leaf.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        scene = _lay_page(rng, scene, ink, scale, places_px + np.array([shift_px, 0]), 0.3 if facing else 0)
    return lens.expose(rng, lens.illuminate(rng, scene, 2 * space_px), blur_px, grain=0.5), view


class SceneExamples:
    """Draws (picture, targets, weights) for the staff network."""

    source = LabelledPage

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.textures = [clutter.texture(rng, many_typefaces=True) for _ in range(TEXTURES)]
        self._shrunk: dict[tuple[int, float], np.ndarray] = {}

    def _ink(self, page: LabelledPage, scale: float) -> np.ndarray:
        if scale == 1:
            return cv2.bitwise_not(page.pixels)
        if (id(page), scale) not in self._shrunk:
            finer = self._ink(page, 2 * scale)
            self._shrunk[id(page), scale] = cv2.resize(finer, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return self._shrunk[id(page), scale]

    def draw(self, page: LabelledPage, facing: LabelledPage) -> tuple[np.ndarray, ...]:
        rng, size_px = self.rng, (CROP_PX, CROP_PX)
        scene = clutter.backdrop(rng, self.textures[rng.integers(TEXTURES)], size_px)
        targets = np.zeros((len(Field), CROP_PX // CELL_PX, CROP_PX // CELL_PX), np.float32)
        weights = np.zeros_like(targets)
        weights[[Field.STAFF, Field.PAPER, Field.EDGE]] = 1
        space_px = float(np.exp(rng.uniform(*np.log((2.4, 7.5) if rng.random() < 0.65 else (1.5, 14)))))
        if rng.random() < 0.93:
            scene = self._add_pages((page, facing), scene, space_px, targets, weights)
        blur_px = rng.uniform(0.25, 0.6 if rng.random() < 0.6 else 0.4 + 0.2 * space_px)
        picture = lens.expose(rng, lens.illuminate(rng, scene, space_px), blur_px, grain=0.5)
        return local_contrast(picture)[None].astype(np.float16), targets.astype(np.float16), weights.astype(bool)

    def _add_pages(
        self,
        pages: tuple[LabelledPage, ...],
        scene: np.ndarray,
        space_px: float,
        targets: np.ndarray,
        weights: np.ndarray,
    ) -> np.ndarray:
        rng, first = self.rng, pages[0]
        height, width = first.pixels.shape
        aim_px = rng.uniform(-0.05, 1.05, 2) * (width, height)
        if rng.random() < 0.6:
            aim_px[1] = rng.choice(first.middles[:, 0, 1]) + rng.normal(0, 60)
        turn_rad = rng.normal(0, 0.1) if rng.random() < 0.8 else rng.uniform(-np.pi, np.pi)
        view = View.random(
            rng,
            (width, height),
            tuple(aim_px),
            (CROP_PX, CROP_PX),
            space_px / PAGE_SPACE_PX,
            turn_rad,
            rng.uniform(0, 1.3),
        )
        places_px = view.to_page(_cell_centres((CROP_PX, CROP_PX)))
        is_book = rng.random() < 0.35
        shade = rng.uniform(0.05, 0.5) if is_book else 0
        scale = 1 if space_px > 6 else 0.5 if space_px > 2.8 else 0.25
        for side, page in enumerate(pages[: 1 + is_book]):
            on_page_px = places_px + np.array([side * page.pixels.shape[1], 0])
            if on_page_px[..., 0].min() < page.pixels.shape[1] and on_page_px[..., 0].max() > 0:
                scene = _lay_page(rng, scene, self._ink(page, scale), scale, on_page_px, shade)
                _teach(page, on_page_px, targets, weights)
        return scene


def _teach(page: LabelledPage, places_px: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None:
    u, v = places_px[..., 0], places_px[..., 1]
    (u_y, u_x), (v_y, v_x) = np.gradient(u, CELL_PX), np.gradient(v, CELL_PX)
    page_px_per_px = np.hypot(v_x, v_y)
    angle = np.arctan2(-v_x, v_y)
    lean = (np.arctan2(u_y, u_x) - angle + np.pi / 2) % np.pi - np.pi / 2
    height, width = page.pixels.shape
    inside_cells = np.minimum(np.minimum(u, width - u), np.minimum(v, height - v)) / page_px_per_px / CELL_PX
    targets[Field.PAPER][inside_cells > 0] = 1
    targets[Field.EDGE] = np.maximum(targets[Field.EDGE], np.clip(1.3 - np.abs(inside_cells), 0, 1))
    for middle, space in zip(page.middles, page.spaces_px, strict=True):
        if not v.min() - 3 * space < middle[0, 1] < v.max() + 3 * space:
            continue
        offset = (np.interp(u, *middle.T) - v) / space
        within = np.minimum(u - middle[0, 0], middle[-1, 0] - u) / page_px_per_px / CELL_PX
        cell_spaces = CELL_PX * page_px_per_px / space
        ridge = np.clip((np.maximum(RIDGE_SPACES, 0.8 * cell_spaces) - np.abs(offset)) / cell_spaces + 0.5, 0, 1)
        targets[Field.STAFF] = np.maximum(targets[Field.STAFF], ridge * np.clip(within + 0.5, 0, 1))
        band = (np.abs(offset) < np.maximum(BAND_SPACES, cell_spaces)) & (within > 0)
        for field, value in (
            (Field.OFFSET, offset * np.sign(v_y)),
            (Field.LOG_SPACE, np.log(space / page_px_per_px / FIELD_SPACE_PX)),
            (Field.COS, np.cos(2 * angle)),
            (Field.SIN, np.sin(2 * angle)),
            (Field.LEAN, lean),
        ):
            targets[field][band] = value[band]
            weights[field][band] = 1
        weights[Field.OFFSET][band & (np.abs(np.cos(angle)) < 0.6)] = 0  # "down" means little across a steep staff
