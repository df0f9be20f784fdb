"""Examples for the marks network: pieces of staff, worn, photographed, and straightened imperfectly."""

import cv2
import numpy as np

from scoregaze.vision.light import ink
from scoregaze.vision.vocabulary import (
    CELL_PX,
    ON_STAFF_CHANNEL,
    STRIP_HEIGHT_PX,
    STRIP_ROWS,
    STRIP_SPACE_PX,
    TOP_STEP,
    TRAITS,
    Kind,
    Value,
)
from training.camera import ageing, clutter, lens
from training.engraving.pages import PAGE_SPACE_PX, UNKNOWN, LabelledPage

COLUMNS = 80
TEXTURES = 100
PATCH_PX = (round(COLUMNS / 2 * PAGE_SPACE_PX), round(STRIP_ROWS / 2 * PAGE_SPACE_PX))
CELL_PATCH_PX = PAGE_SPACE_PX / 2
RARE_KINDS = (
    Kind.REPEAT_START,
    Kind.REPEAT_END,
    Kind.C_CLEF,
    Kind.KEY_NATURAL,
    Kind.ENDING,
    Kind.MULTI_REST,
    Kind.METER,
)
RARE_TRAITS = ("ottava", "small", "tied", "stroked")


def _rare(marks: np.ndarray) -> np.ndarray:
    changes_clef = np.isin(marks["kind"], (Kind.G_CLEF, Kind.F_CLEF)) & (marks["x"] > 30 * PAGE_SPACE_PX)
    odd_head = (marks["value"] == Value.WHOLE) | (np.abs(marks["step"]) > 11)
    for trait in RARE_TRAITS:
        odd_head |= marks[trait] > 0
    return np.isin(marks["kind"], RARE_KINDS) | changes_clef | (odd_head & (np.arange(len(marks)) % 5 == 0))


class StripExamples:
    """Draws (strip, targets, weights, traits) for the marks network."""

    def __init__(self, rng: np.random.Generator, pages: list[LabelledPage], shares: np.ndarray) -> None:
        self.rng, self.pages, self.shares = rng, pages, shares
        self.rare = [page.marks[_rare(page.marks)] for page in pages]
        self.textures = [clutter.texture(rng, many_typefaces=True) for _ in range(TEXTURES)]

    def draw(self) -> tuple[np.ndarray, ...]:
        rng = self.rng
        index = rng.choice(len(self.pages), p=self.shares)
        page = self.pages[index]
        aims = self.rare[index] if len(self.rare[index]) and rng.random() < 0.3 else page.marks
        aim = aims[rng.integers(len(aims))]
        staff = int(aim["staff"])
        column_px = page.spaces_px[staff] / 2 * np.exp(rng.normal(0.03, 0.11))
        left_px = aim["x"] - column_px * COLUMNS * rng.uniform(0.05, 0.95)
        lean = rng.normal(0, 0.04)
        marks = page.marks[page.marks["staff"] == staff]
        columns = (marks["x"] - left_px + lean * marks["step"] * page.spaces_px[staff] / 2) / column_px
        xs_px = left_px + np.arange(COLUMNS) * column_px
        astray = rng.random() < 0.02  # the tracer followed the gap between two staves
        patch = self._cut(page, staff, xs_px, lean, rng.choice((-1, 1)) * rng.uniform(4, 8) * astray)
        heads = marks["kind"] == Kind.HEAD
        ageing.annotate(rng, patch, (np.c_[columns[heads], TOP_STEP - marks["step"][heads]] + 0.5) * CELL_PATCH_PX)
        patch = ageing.soil(rng, ageing.wear(rng, patch))
        left, right = (page.middles[staff, [0, -1], 0] - left_px) / column_px
        on_staff = (np.arange(COLUMNS) > left) & (np.arange(COLUMNS) < right) & (not astray)
        targets, weights, traits = _targets(marks, columns)
        if hidden := self._off_the_paper(left, right):
            surface = clutter.backdrop(rng, self.textures[rng.integers(TEXTURES)], PATCH_PX, zoom=rng.uniform(1, 4))
            hidden_px = slice(round(hidden.start * CELL_PATCH_PX), round(hidden.stop * CELL_PATCH_PX))
            patch[:, hidden_px] = np.clip(1 - surface[:, hidden_px], 0, 1)
            on_staff[hidden], targets[..., hidden], traits[..., hidden] = False, 0, UNKNOWN
        strip = self._photograph(patch)
        if astray:
            weights[:], traits[:] = 0, UNKNOWN
        targets[ON_STAFF_CHANNEL, TOP_STEP], weights[ON_STAFF_CHANNEL, TOP_STEP] = on_staff, 0.15
        return ink(strip)[None], targets, weights, traits

    def _off_the_paper(self, left: float, right: float) -> slice | None:
        """Columns that show the desk instead: past a staff's end, or all of them for a false trace."""
        chance, margin = self.rng.random(), self.rng.uniform(2, 14)
        if chance < 0.02:
            return slice(0, COLUMNS)
        if chance < 0.35 and left - margin > 1:
            return slice(0, int(left - margin))
        if chance < 0.35 and right + margin < COLUMNS:
            return slice(int(right + margin), COLUMNS)
        return None

    def _cut(self, page: LabelledPage, staff: int, xs_px: np.ndarray, lean: float, shift_steps: float) -> np.ndarray:
        """The staff's surroundings as ink, off by as much as a real trace is."""
        rng = self.rng
        steps = (TOP_STEP - np.arange(STRIP_ROWS))[:, None] * (1 + np.clip(rng.normal(0, 0.025), -0.08, 0.08))
        # Engravers of plates spaced ledger lines by eye, mostly wider than the staff.
        steps = steps - np.sign(steps) * np.maximum(np.abs(steps) - 4, 0) * rng.normal(0.01, 0.025)
        wobble = rng.normal(0, 0.15) + rng.uniform(0, 0.35) * np.sin(
            np.arange(COLUMNS) * rng.uniform(0.03, 0.25) + rng.uniform(0, 7)
        )
        steps = steps + np.clip(wobble, -0.6, 0.6) + shift_steps
        xs = xs_px - lean * steps * page.spaces_px[staff] / 2
        where = cv2.resize(np.stack([xs, page.y_px(staff, xs, steps)], axis=-1).astype(np.float32), PATCH_PX)
        return 1 - cv2.remap(page.pixels, where, None, cv2.INTER_LINEAR, borderValue=255).astype(np.float32) / 255

    def _photograph(self, patch: np.ndarray) -> np.ndarray:
        rng, size_px = self.rng, (COLUMNS * CELL_PX, STRIP_HEIGHT_PX)
        if rng.random() < 0.15:
            scan = cv2.resize(
                255 - 255 * patch, size_px, interpolation=int(rng.choice((cv2.INTER_AREA, cv2.INTER_LINEAR)))
            )
            return scan.astype(np.uint8)
        space_px = float(np.exp(rng.uniform(np.log(4), np.log(PAGE_SPACE_PX))))
        zoom = space_px / PAGE_SPACE_PX
        small = cv2.resize(patch, (round(PATCH_PX[0] * zoom), round(PATCH_PX[1] * zoom)), interpolation=cv2.INTER_AREA)
        light = lens.illuminate(rng, 1 - rng.uniform(0.5, 0.97) * small, space_px)
        blur_px = rng.uniform(0.3, min(0.24 * space_px, 1.6))
        pixels = lens.expose(rng, light, blur_px, grain=min(STRIP_SPACE_PX / space_px, 1))
        return cv2.resize(pixels, size_px, interpolation=cv2.INTER_LINEAR)


def _targets(marks: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A mark's unit of probability is shared by the two columns around it, which keeps its exact place."""
    targets = np.zeros((ON_STAFF_CHANNEL + 1, STRIP_ROWS, COLUMNS), np.float32)
    weights = np.zeros_like(targets)
    weights[: len(Kind)] = 1
    traits = np.full((len(TRAITS), STRIP_ROWS, COLUMNS), UNKNOWN, np.int8)
    rows = TOP_STEP - marks["step"].astype(int)
    shown = (columns > 0) & (columns < COLUMNS - 1) & (rows >= 0) & (rows < STRIP_ROWS)
    for doubt, row, column in zip(*(array[shown & ~marks["sure"]] for array in (marks, rows, columns)), strict=True):
        weights[doubt["kind"], max(row - 1, 0) : row + 2, max(int(column) - 1, 0) : int(column) + 3] = 0
    marks, rows, columns = (array[shown & marks["sure"]] for array in (marks, rows, columns))
    for side in (0, 1):
        cells = columns.astype(int) + side
        np.add.at(targets, (marks["kind"], rows, cells), 1 - np.abs(columns - cells))
        weights[marks["kind"], rows, cells] = 1
        for index, name in enumerate(TRAITS):
            known = marks[name] != UNKNOWN
            traits[index, rows[known], cells[known]] = marks[name][known]
    weights[:, :, [0, -1]] = 0
    return np.minimum(targets, 1), weights, traits
