"""A photographed page as if it had been scanned: staves level, barlines upright, light even."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scoregaze.drawing.levelling import Levelling
from scoregaze.io.pictures import Picture
from scoregaze.result import Page, Staff, System
from scoregaze.shapes import SMALL_HEAD_SPACES, band, places

SPACE_PX = 16
LONGEST_SIDE_PX = 5000
MARGINS_SPACES = np.array([(6, 18), (5, 9)])  # (left, top), (right, bottom): as far as the paper goes
LEAST_MARGIN_SPACES = 4
RIM_POINTS = 8  # for each side of the outline
RIM_SPACES = 2.5  # the paper's edge is whitened this wide
SPARE_SHARE = 0.1  # by which the levelling reaches past the paper
INVERSE_GRID = 48
SHRINK_FIRST = 0.7  # reducing by more than this in one remap would alias

# The light is measured on a reduced picture.
LIGHT_SPACE_PX = 3
WIDER_THAN_INK = np.ones((11, 11), np.uint8)
LIGHT_BLUR_PX = (5, 5)
BLACK_PERCENTILE, LIGHTEST_BLACK = 0.7, 170
PAPER_WHITE = 0.92  # of the local paper's brightness: anything lighter becomes white
INK_GAMMA = 1.35  # gives thin, blurred staff lines their weight back


@dataclass(frozen=True)
class FlatSheet:
    """One sheet of paper of a page, flattened."""

    page: Page  # this sheet's systems, in the pixels of `pixels`
    systems: list[int]  # which of the original page's systems these are
    space_px: float
    _warp: Levelling
    _corner: np.ndarray

    def pixels(self, picture: Picture) -> np.ndarray:
        """Grey, with white paper. `picture` is the one that the original page describes."""
        width, height = int(self.page.width), int(self.page.height)
        source = picture.pixels(self.space_px / self._warp.space)
        if (shrink := self.space_px / self._warp.space * picture.width / source.shape[1]) < SHRINK_FIRST:
            source = cv2.resize(source, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        # The grid reaches a cell beyond each edge, since resizing does not extrapolate.
        cell = -(-max(width, height) // INVERSE_GRID)
        xs, ys = ((np.arange(-1, side // cell + 2) + 0.5) * cell for side in (width, height))
        grid = np.stack(np.meshgrid(xs, ys), axis=-1)
        coarse = self._warp.inverse(grid.reshape(-1, 2) / self.space_px + self._corner).reshape(grid.shape)
        coarse = coarse * np.divide(source.shape[::-1], (picture.width, picture.height)) - 0.5
        fine = cv2.resize(coarse.astype(np.float32), None, fx=cell, fy=cell)[cell:, cell:][:height, :width]
        flat = cv2.remap(source, fine, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        return _evenly_lit(flat, self.space_px) | ~self._paper(flat.shape)

    def _paper(self, shape: tuple[int, ...]) -> np.ndarray:
        paper = np.zeros(shape, np.uint8)
        rim = np.rint(self.page.outlines[0]).astype(np.int32)
        cv2.polylines(cv2.fillPoly(paper, [rim], 255), [rim], True, 0, max(round(RIM_SPACES * self.space_px), 1))
        for system in self.page.systems:  # no music is lost, even where the outline is wrong
            box = _bounds(band(system))
            box += np.outer((-1, 1), (1, LEAST_MARGIN_SPACES)) * self.space_px
            near, far = np.rint(box).astype(int).tolist()
            cv2.rectangle(paper, near, far, 255, -1)
        return paper


def _evenly_lit(grey: np.ndarray, space_px: float) -> np.ndarray:
    small = cv2.resize(
        grey, None, fx=LIGHT_SPACE_PX / space_px, fy=LIGHT_SPACE_PX / space_px, interpolation=cv2.INTER_AREA
    )
    paper = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, WIDER_THAN_INK), LIGHT_BLUR_PX)
    shares = cv2.divide(grey, cv2.resize(paper, grey.shape[::-1]), scale=255)
    black = min(float(np.percentile(shares[::4, ::4], BLACK_PERCENTILE)), LIGHTEST_BLACK)
    tones = np.interp(np.arange(256), (black, 255 * PAPER_WHITE), (0, 1)) ** INK_GAMMA
    return cv2.LUT(shares, np.rint(255 * tones).astype(np.uint8))


def flatten(page: Page) -> list[FlatSheet]:
    """Each sheet of paper that has systems: two for an open book, none if no staff was seen."""
    outlines = [np.array(outline, np.float32) for outline in page.outlines]
    members: dict[int, list[int]] = {}
    for index, system in enumerate(page.systems):
        x, y = np.mean(system.staves[0].lines[2], axis=0)
        depths = [cv2.pointPolygonTest(outline, (x, y), True) for outline in outlines]
        members.setdefault(int(np.argmax(depths)), []).append(index)
    return [_flat_sheet(page, indices, outlines[sheet]) for sheet, indices in members.items()]


def _flat_sheet(page: Page, indices: list[int], outline: np.ndarray) -> FlatSheet:
    systems = [page.systems[index] for index in indices]
    matched = [system for system in systems if system.start is not None] or systems
    printed = np.concatenate([line for system in systems for staff in system.staves for line in staff.lines[::4]])
    box = _bounds(np.concatenate([printed, outline]))
    outward = np.array([[-1], [1]])
    warp = Levelling(matched, box + outward * SPARE_SHARE * np.ptp(box, axis=0).max())
    rim = warp(np.linspace(outline, np.roll(outline, -1, axis=0), RIM_POINTS, endpoint=False, axis=1).reshape(-1, 2))
    music = _bounds(warp(printed))
    corner, far = music + outward * np.clip((_bounds(rim) - music) * outward, LEAST_MARGIN_SPACES, MARGINS_SPACES)
    space_px = min(SPACE_PX, LONGEST_SIDE_PX / float(np.max(far - corner)))

    def moved(points: ArrayLike) -> Any:
        return ((warp(np.array(points, float)) - corner) * space_px).round(1).tolist()

    def flat_system(system: System) -> System:

        return replace(
            system,
            staves=[Staff(moved(staff.lines)) for staff in system.staves],
            measures=[replace(measure, outline=moved(measure.outline)) for measure in system.measures],
            notes=[
                replace(note, x=x, y=y, size=round(space_px * (SMALL_HEAD_SPACES if note.grace else 1), 1))
                for note, (x, y) in zip(system.notes, moved(places(system.notes)), strict=True)
            ],
            unmatched=[
                replace(head, x=x, y=y)
                for head, (x, y) in zip(system.unmatched, moved(places(system.unmatched)), strict=True)
            ],
        )

    width, height = np.ceil((far - corner) * space_px).astype(int).tolist()
    outlines = [((rim - corner) * space_px).round(1).tolist()]
    flat = Page(page.source, "px", width, height, outlines, list(map(flat_system, systems)), page.problem)
    return FlatSheet(flat, indices, space_px, warp, corner)


def _bounds(points: np.ndarray) -> np.ndarray:
    return np.stack([points.min(axis=0), points.max(axis=0)])
