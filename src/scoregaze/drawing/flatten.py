"""A photographed page as if it had been scanned: staves level, barlines upright, light even.

Flat coordinates are a smooth function of the picture's, in staff spaces, fitted by least squares to what the
alignment knows: a staff line keeps its height, a barline keeps its place, and a staff is four spaces tall.
"""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from scoregaze.pictures import Picture
from scoregaze.result import Page, Point, Staff, System

SPACE_PX = 16
LONGEST_SIDE_PX = 5000
MARGINS_SPACES = np.array([(6, 18), (5, 9)])  # (left, top), (right, bottom): as far as the paper goes
LEAST_MARGIN_SPACES = 4
KNOTS = 10
STIFFNESS = 0.03
LENGTH_WEIGHT = 0.15  # a slanted view shortens a staff and its spaces differently
FLUSH_SPACES = 2.5  # systems that end this nearly under each other were printed flush
INVERSE_GRID = 48
PAPER_WHITE = 0.92  # of the local paper's brightness: anything lighter becomes white
INK_GAMMA = 1.35  # gives thin, blurred staff lines their weight back


class _Warp:
    """From picture to flat coordinates: a cubic spline surface over a box."""

    def __init__(self, systems: list[System], box: np.ndarray) -> None:
        self._origin, self._size = box[0], box[1] - box[0]
        staves = [np.array(staff.lines) for system in systems for staff in system.staves]
        top, middle, bottom = (np.concatenate([lines[line] for lines in staves]) for line in (0, 2, 4))
        along = np.concatenate([np.gradient(lines[2], axis=0) for lines in staves])
        along /= np.linalg.norm(along, axis=1, keepdims=True) + 1e-9
        across = along[:, ::-1] * (-1, 1)
        spaces = np.sum((bottom - top) * across, axis=1, keepdims=True) / 4
        self.space = float(np.median(np.abs(spaces)))
        forward, down = (self._rise(middle - way * spaces * 2, middle + way * spaces * 2) for way in (along, across))
        heights = self._fit([(3 * forward, 0), (down, 4)])

        barlines = np.array([pair for system in systems for pair in _barlines(system)])
        upright = [(LENGTH_WEIGHT * forward, 4 * LENGTH_WEIGHT), (self._rise(barlines[:, 0], barlines[:, 1]), 0)]
        places = self._fit(upright)
        for end in (0, -1):
            ends = np.array([system.staves[0].lines[2][end] for system in systems])
            steps = self._rise(ends[:-1], ends[1:])
            upright.append((0.7 * steps[np.abs(steps @ places) < FLUSH_SPACES], 0))
        self._weights = np.stack([self._fit(upright), heights], axis=1).reshape(KNOTS, KNOTS * 2)
        self._anchors = np.concatenate([top, bottom])

    def __call__(self, points: np.ndarray) -> np.ndarray:
        columns, rows = self._splines(points.reshape(-1, 2))
        flat = np.einsum("nk,nkc->nc", columns, (rows @ self._weights).reshape(-1, KNOTS, 2))
        return flat.reshape(points.shape)

    def inverse(self, flat: np.ndarray) -> np.ndarray:
        """(n, 2) back to the picture, by iteration from the nearest affine map."""
        affine = np.linalg.lstsq(np.c_[self(self._anchors), np.ones(len(self._anchors))], self._anchors)[0]
        points = flat @ affine[:2] + affine[2]
        for _ in range(24):
            points += 0.7 * (flat - self(points)) @ affine[:2]
            points = np.clip(points, self._origin, self._origin + self._size)
        return points

    def _splines(self, points: np.ndarray) -> np.ndarray:
        shares = np.clip((points - self._origin) / self._size, 0, 1)
        distances = np.abs(shares.T[..., None] * (KNOTS - 3) + 1 - np.arange(KNOTS))
        outer, inner = np.maximum(2 - distances, 0), np.maximum(1 - distances, 0)
        return (outer * outer * outer - 4 * inner * inner * inner) / 6

    def _rise(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Rows that give, from the weights, how much a coordinate grows from each start to its end."""
        before, after = (np.einsum("nx,ny->nyx", *self._splines(points)) for points in (starts, ends))
        return (after - before).reshape(-1, KNOTS * KNOTS)

    @staticmethod
    def _fit(demands: list[tuple[np.ndarray, float]]) -> np.ndarray:
        same, slope, bend = (np.diff(np.eye(KNOTS), order, axis=0) for order in range(3))
        bending = STIFFNESS * np.vstack([np.kron(same, bend), np.kron(bend, same), np.kron(slope, slope)])
        normal = bending.T @ bending + 1e-9 * np.eye(KNOTS * KNOTS) + sum(rows.T @ rows for rows, _ in demands)
        return np.linalg.solve(normal, sum(rows.sum(axis=0) * wanted for rows, wanted in demands))


def _barlines(system: System) -> list[tuple[Point, Point]]:
    """The top and bottom of each barline, or of the system's ends where no bar is known."""
    top, bottom = system.staves[0].lines[0], system.staves[-1].lines[4]
    bars = [(measure.outline[0], measure.outline[-1]) for measure in system.measures]
    return bars[1:] or [(top[0], bottom[0]), (top[-1], bottom[-1])]


@dataclass(frozen=True)
class FlatLeaf:
    """One sheet of paper of a page, flattened."""

    page: Page  # this sheet's systems, in the pixels of `pixels`
    systems: list[int]  # which of the original page's systems these are
    space_px: float
    _warp: _Warp
    _corner: np.ndarray

    def pixels(self, picture: Picture) -> np.ndarray:
        """Grey, with white paper. `picture` is the one that the original page describes."""
        width, height = int(self.page.width), int(self.page.height)
        source = picture.pixels(self.space_px / self._warp.space)
        if (shrink := self.space_px / self._warp.space * picture.width / source.shape[1]) < 0.7:
            source = cv2.resize(source, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        # The grid reaches a cell beyond each edge, since resizing does not extrapolate.
        cell = -(-max(width, height) // INVERSE_GRID)
        xs, ys = ((np.arange(-1, side // cell + 2) + 0.5) * cell for side in (width, height))
        grid = np.stack(np.meshgrid(xs, ys), axis=-1)
        coarse = self._warp.inverse(grid.reshape(-1, 2) / self.space_px + self._corner).reshape(grid.shape)
        coarse = coarse * np.divide(source.shape[::-1], (picture.width, picture.height)) - 0.5
        places = cv2.resize(coarse.astype(np.float32), None, fx=cell, fy=cell)[cell:, cell:][:height, :width]
        flat = cv2.remap(source, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        even = _evenly_lit(flat, self.space_px)
        paper = np.zeros_like(even)
        rim = np.rint(self.page.outlines[0]).astype(np.int32)
        cv2.polylines(cv2.fillPoly(paper, [rim], 255), [rim], True, 0, max(round(2.5 * self.space_px), 1))
        for system in self.page.systems:  # no music is lost, even where the outline is wrong
            box = _bounds(np.array(system.staves[0].lines[0] + system.staves[-1].lines[4]))
            box += np.outer((-1, 1), (1, LEAST_MARGIN_SPACES)) * self.space_px
            near, far = np.rint(box).astype(int).tolist()
            cv2.rectangle(paper, near, far, 255, -1)
        return even | ~paper


def _evenly_lit(grey: np.ndarray, space_px: float) -> np.ndarray:
    small = cv2.resize(grey, None, fx=3 / space_px, fy=3 / space_px, interpolation=cv2.INTER_AREA)
    paper = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8)), (5, 5))
    shares = cv2.divide(grey, cv2.resize(paper, grey.shape[::-1]), scale=255)
    black = min(float(np.percentile(shares[::4, ::4], 0.7)), 170)
    tones = np.interp(np.arange(256), (black, 255 * PAPER_WHITE), (0, 1)) ** INK_GAMMA
    return cv2.LUT(shares, np.rint(255 * tones).astype(np.uint8))


def flatten(page: Page) -> list[FlatLeaf]:
    """Each sheet of paper that has systems: two for an open book, none if no staff was seen."""
    outlines = [np.array(outline, np.float32) for outline in page.outlines]
    members: dict[int, list[int]] = {}
    for index, system in enumerate(page.systems):
        x, y = np.mean(system.staves[0].lines[2], axis=0)
        depths = [cv2.pointPolygonTest(outline, (x, y), True) for outline in outlines]
        members.setdefault(int(np.argmax(depths)), []).append(index)
    return [_flat_leaf(page, indices, outlines[leaf]) for leaf, indices in members.items()]


def _flat_leaf(page: Page, indices: list[int], outline: np.ndarray) -> FlatLeaf:
    systems = [page.systems[index] for index in indices]
    matched = [system for system in systems if system.start is not None] or systems
    printed = np.concatenate([line for system in systems for staff in system.staves for line in staff.lines[::4]])
    box = _bounds(np.concatenate([printed, outline]))
    warp = _Warp(matched, box + np.ptp(box, axis=0).max() * np.array([[-0.1], [0.1]]))
    rim = warp(np.linspace(outline, np.roll(outline, -1, axis=0), 8, endpoint=False, axis=1).reshape(-1, 2))
    music, outward = _bounds(warp(printed)), np.array([[-1], [1]])
    corner, far = music + outward * np.clip((_bounds(rim) - music) * outward, LEAST_MARGIN_SPACES, MARGINS_SPACES)
    space_px = min(SPACE_PX, LONGEST_SIDE_PX / float(np.max(far - corner)))

    def moved(points: ArrayLike) -> Any:
        return ((warp(np.array(points, float)) - corner) * space_px).round(1).tolist()

    def flat_system(system: System) -> System:
        heads = [(note.x, note.y) for note in system.notes] + [(head.x, head.y) for head in system.unmatched]
        places = moved(np.reshape(heads, (-1, 2)))
        return replace(
            system,
            staves=[Staff(moved(staff.lines)) for staff in system.staves],
            measures=[replace(measure, outline=moved(measure.outline)) for measure in system.measures],
            notes=[
                replace(note, x=x, y=y, size=round(space_px * (0.7 if note.grace else 1), 1))
                for note, (x, y) in zip(system.notes, places, strict=False)
            ],
            unmatched=[
                replace(head, x=x, y=y)
                for head, (x, y) in zip(system.unmatched, places[len(system.notes) :], strict=True)
            ],
        )

    width, height = np.ceil((far - corner) * space_px).astype(int).tolist()
    outlines = [((rim - corner) * space_px).round(1).tolist()]
    flat = Page(page.source, "px", width, height, outlines, list(map(flat_system, systems)), page.problem)
    return FlatLeaf(flat, indices, space_px, warp, corner)


def _bounds(points: np.ndarray) -> np.ndarray:
    return np.stack([points.min(axis=0), points.max(axis=0)])
