"""Examples for the marks network: pieces of staff, worn, photographed, and straightened imperfectly."""

from enum import IntEnum

import cv2
import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from scoregaze.vision.light import ink
from scoregaze.vision.vocabulary import (
    CELL_PX,
    CLEFS,
    STRIP_HEIGHT_PX,
    STRIP_ROWS,
    STRIP_SPACE_PX,
    TOP_STEP,
    TRAITS,
    Kind,
    Value,
)
from training.camera import ageing, clutter, lens
from training.engraving import lettering
from training.engraving.pages import MARK, PAGE_SPACE_PX, UNKNOWN, LabelledPage, mark

COLUMNS = 80
MOST_LABELS = 192
PAPER_LEVEL, INK_LEVELS = 48, 128  # a strip travels as bytes
TEXTURES = 100
PATCH_PX = (round(COLUMNS / 2 * PAGE_SPACE_PX), round(STRIP_ROWS / 2 * PAGE_SPACE_PX))
CELL_PATCH_PX = PAGE_SPACE_PX / 2
COMMON_KINDS = (Kind.HEAD, Kind.REST, Kind.BARLINE, Kind.STAFF_START, Kind.KEY_SHARP, Kind.KEY_FLAT, *CLEFS[:2])
RARE_TRAITS = ("ottava", "small", "tied", "stroked", "dotted", "with_left")
RARE_SHARE = 0.45
SCAN_SHARE = 0.2
FAR_SPACES_PX, CLOSE_SPACES_PX = (1.9, 4.2), (4.2, PAGE_SPACE_PX)
BAR_NUMBER_SHARES = {Kind.STAFF_START: 0.45, Kind.BARLINE: 0.04}
LETTERING_SHARES = {None: 0.25, Kind.METRONOME: 0.06, Kind.SEGNO: 0.015, Kind.CODA: 0.015}
LETTERING_SHARES |= dict.fromkeys(lettering.JUMPS, 0.02)


class Label(IntEnum):
    """The columns of a strip's labels. A mark has two labels, since it lies between two cells."""

    KIND = 0
    ROW = 1
    COLUMN = 2
    SHARE = 3  # of the mark, in percent, which keeps its exact place
    STATE = 4  # 1 sure, -1 doubtful, 0 no label
    TRAITS = 5


def _rare(marks: np.ndarray) -> np.ndarray:
    is_rare_clef = np.isin(marks["kind"], CLEFS) & ((marks["x"] > 30 * PAGE_SPACE_PX) | (marks["ottava"] > 0))
    is_odd = (marks["value"] == Value.WHOLE) | (marks["value"] >= Value.THIRTY_SECOND) | (np.abs(marks["step"]) > 11)
    is_odd |= (marks["up"] > 0) & (marks["down"] > 0)
    for trait in RARE_TRAITS:
        is_odd |= marks[trait] > 0
    return ~np.isin(marks["kind"], COMMON_KINDS) | is_rare_clef | (is_odd & (np.arange(len(marks)) % 3 == 0))


class StripExamples:
    """Draws (strip, labels, complete kinds, on staff) for the marks network."""

    source = LabelledPage
    far_share = 0.2  # the rest are scans and close photos

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.textures = [clutter.texture(rng, many_typefaces=True) for _ in range(TEXTURES)]
        self.stamps = lettering.stamps(rng)

    def draw(self, page: LabelledPage, _facing: LabelledPage) -> tuple[np.ndarray, ...]:
        rng = self.rng
        aims = np.flatnonzero(_rare(page.marks)) if rng.random() < RARE_SHARE else []
        aim = page.marks[rng.choice(aims) if len(aims) else rng.integers(len(page.marks))]
        staff = int(aim["staff"])
        column_px = page.spaces_px[staff] / 2 * np.exp(rng.normal(0.03, 0.11))
        left_px = aim["x"] - column_px * COLUMNS * rng.uniform(0.05, 0.95)
        lean = rng.normal(0, 0.04)
        marks = page.marks[page.marks["staff"] == staff]  # from here on, x is in columns
        marks["x"] = (marks["x"] - left_px + lean * marks["step"] * page.spaces_px[staff] / 2) / column_px
        marks = marks[(marks["x"] > 0) & (marks["x"] < COLUMNS - 1)]
        astray = rng.random() < 0.02  # the tracer followed the gap between two staves
        xs_px = left_px + np.arange(COLUMNS) * column_px
        patch = self._cut(page, staff, xs_px, lean, rng.choice((-1, 1)) * rng.uniform(4, 8) * astray)
        marks = np.array(marks.tolist() + self._letter(patch, marks), MARK)
        heads = marks[marks["kind"] == Kind.HEAD]
        ageing.annotate(rng, patch, (np.c_[heads["x"], TOP_STEP - heads["step"].astype(int)] + 0.5) * CELL_PATCH_PX)
        patch = ageing.soil(rng, ageing.wear(rng, patch))
        left, right = (page.middles[staff, [0, -1], 0] - left_px) / column_px
        on_staff = (np.arange(COLUMNS) > left) & (np.arange(COLUMNS) < right) & (not astray)
        if hidden := self._off_the_paper(left, right):
            surface = clutter.backdrop(rng, self.textures[rng.integers(TEXTURES)], PATCH_PX, zoom=rng.uniform(1, 4))
            hidden_px = slice(round(hidden.start * CELL_PATCH_PX), round(hidden.stop * CELL_PATCH_PX))
            patch[:, hidden_px] = np.clip(1 - surface[:, hidden_px], 0, 1)
            on_staff[hidden], marks = False, marks[(marks["x"] < hidden.start) | (marks["x"] > hidden.stop)]
        strip = np.clip(ink(self._photograph(patch)) * INK_LEVELS + (PAPER_LEVEL + 0.5), 0, 255).astype(np.uint8)
        marks = marks[(marks["step"] <= TOP_STEP) & (marks["step"] > TOP_STEP - STRIP_ROWS) & (not astray)]
        is_whole = not astray and 2 * len(marks) <= MOST_LABELS
        return strip[None], _labels(marks[: MOST_LABELS // 2]), page.complete & is_whole, on_staff

    def _letter(self, patch: np.ndarray, marks: np.ndarray) -> list[tuple[float, ...]]:
        """Prints words and numbers where there is room, and returns their marks."""
        rng, wishes, printed = self.rng, [], []
        for kind, share in BAR_NUMBER_SHARES.items():
            for column in marks["x"][(marks["kind"] == kind) & (rng.random(len(marks)) < share)]:
                wishes += [(Kind.BAR_NUMBER, column + rng.uniform(-3, 4), rng.uniform(6, 12, 3))]
        for kind, share in LETTERING_SHARES.items():
            if rng.random() < share:
                side = -1 if kind in (None, *lettering.JUMPS) and rng.random() < 0.45 else 1
                wishes += [(kind, rng.uniform(2, COLUMNS - 2), side * rng.uniform(6.5, 16, 3))]
        for kind, column, steps in wishes:
            stamp = self.stamps[kind][rng.integers(len(self.stamps[kind]))]
            for step in np.rint(steps):
                corner_px = (np.array([column, TOP_STEP - step]) + 0.5) * CELL_PATCH_PX - stamp.anchor_px
                if 1 < column < COLUMNS - 2 and ageing.stamp(patch, stamp.ink, *corner_px, most_ink=0.04):
                    printed += [] if kind is None else [mark(0, column, step, kind, **stamp.traits)]
                    break
        return printed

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
        if (chance := rng.random()) < SCAN_SHARE:
            scan = cv2.resize(
                255 - 255 * patch, size_px, interpolation=int(rng.choice((cv2.INTER_AREA, cv2.INTER_LINEAR)))
            )
            return scan.astype(np.uint8)
        space_px = float(
            np.exp(rng.uniform(*np.log(FAR_SPACES_PX if chance > 1 - self.far_share else CLOSE_SPACES_PX)))
        )
        zoom = space_px / PAGE_SPACE_PX
        small = cv2.resize(patch, (round(PATCH_PX[0] * zoom), round(PATCH_PX[1] * zoom)), interpolation=cv2.INTER_AREA)
        light = lens.illuminate(rng, 1 - rng.uniform(0.5, 0.97) * small, space_px)
        blur_px = rng.uniform(0.3, np.clip(0.22 * space_px, 0.7, 1.6))
        pixels = lens.expose(rng, light, blur_px, grain=min(STRIP_SPACE_PX / space_px, space_px / 4, 1))
        return cv2.resize(pixels, size_px, interpolation=cv2.INTER_LINEAR)


def _labels(marks: np.ndarray) -> np.ndarray:
    labels = np.zeros((MOST_LABELS // 2, 2, Label.TRAITS + len(TRAITS)), np.int8)
    labels[..., Label.TRAITS :] = UNKNOWN
    own, columns = labels[: len(marks)], marks["x"].astype(int)[:, None] + (0, 1)
    own[..., Label.KIND], own[..., Label.ROW] = marks["kind"][:, None], TOP_STEP - marks["step"][:, None]
    own[..., Label.COLUMN], own[..., Label.SHARE] = columns, np.rint(100 * (1 - np.abs(marks["x"][:, None] - columns)))
    own[..., Label.STATE] = np.where(marks["sure"], 1, -1)[:, None]
    own[..., Label.TRAITS :] = structured_to_unstructured(marks[list(TRAITS)])[:, None]
    return labels.reshape(MOST_LABELS, -1)
