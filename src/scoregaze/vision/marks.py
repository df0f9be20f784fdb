"""Reads the symbols on one staff."""

import functools
from dataclasses import dataclass

import numpy as np

from scoregaze.vision import networks
from scoregaze.vision.curve import Curve
from scoregaze.vision.light import ink
from scoregaze.vision.networks import sigmoid
from scoregaze.vision.vocabulary import (
    CELL_PX,
    ON_STAFF_CHANNEL,
    STRIP_HEIGHT_PX,
    STRIP_MIDDLE_PX,
    STRIP_ROWS,
    STRIP_SPACE_PX,
    TOP_STEP,
    TRAIT_CHANNELS,
    TRAITS,
    Kind,
)

FAINTEST_LOGIT = -4.2  # a head this faint counts only where the MIDI file has a note for it
LEAST_SIGN_BELIEF = 0.15
LEAST_STAFF_SPACES = 9
GAP_SPACES = 2
HEADER_SPACES = 7  # a staff's first clef stands within this of its left end
CLEFS = (Kind.G_CLEF, Kind.F_CLEF, Kind.C_CLEF)

# `beside` is the belief that the symbol is a step lower, or higher. A trait holds its classes' probabilities.
MARK = np.dtype(
    [("kind", "i1"), ("x", "f4"), ("step", "i2"), ("belief", "f4"), ("beside", "f4", 2)]
    + [(name, "f4") if classes == 2 else (name, "f4", classes) for name, classes in TRAITS.items()]
)


@functools.cache
def _among(kinds: tuple[Kind, ...]) -> np.ndarray:
    return np.isin(list(Kind), kinds)


@dataclass
class Staff:
    curve: Curve
    left: float  # its ends, as x along the curve
    right: float
    marks: np.ndarray  # of MARK, left to right
    contrast: float  # of its ink against the paper, from 0 to 1
    cut_left: bool = False  # by the picture's edge
    cut_right: bool = False

    def of_kind(self, *kinds: Kind, belief: float = 0) -> np.ndarray:
        return self.marks.compress(_among(kinds).take(self.marks["kind"]) & (self.marks["belief"] >= belief))

    def opening_clef(self) -> Kind | None:
        clefs = self.of_kind(*CLEFS, belief=0.6)
        return Kind(clefs["kind"][0]) if len(clefs) and clefs["x"][0] < self.left + HEADER_SPACES else None

    def line(self, step: float | np.ndarray, points: int) -> np.ndarray:
        return self.curve.point(np.linspace(self.left, self.right, points), step)


def cut_strip(curve: Curve, grey: np.ndarray, to_grey: np.ndarray) -> np.ndarray:
    xs = (np.arange(curve.length_spaces * STRIP_SPACE_PX) + 0.5) / STRIP_SPACE_PX
    return curve.unroll(grey, to_grey, xs, np.arange(STRIP_HEIGHT_PX) - STRIP_MIDDLE_PX)


def read_staves(curve: Curve, grey: np.ndarray, to_grey: np.ndarray, size: tuple[float, float]) -> list[Staff]:
    """The staves along a curve: one as a rule, none on a false trace, two where it crossed a spine."""
    strip = cut_strip(curve, grey, to_grey)
    answers = networks.run("marks", ink(strip))
    marks = _peaks(answers)
    middle = curve.point((np.arange(answers.shape[2]) + 0.5) / 2)
    to_edge = np.minimum(middle, size - middle).min(axis=1) / curve.space
    present = (answers[ON_STAFF_CHANNEL, TOP_STEP] > 0) & (to_edge > 0)
    staves = []
    for first, last in _stretches(present, marks):
        mine = marks[(marks["x"] > first / 2 - 1) & (marks["x"] < last / 2 + 1)]
        contrast = _contrast(strip[:, first * CELL_PX : last * CELL_PX])
        staves.append(
            Staff(curve, first / 2, last / 2, mine, contrast, bool(to_edge[first] < 1.5), bool(to_edge[last - 1] < 1.5))
        )
    return staves


def _contrast(strip: np.ndarray) -> float:
    blocks = strip[STRIP_HEIGHT_PX // 4 : -STRIP_HEIGHT_PX // 4 : 2, : strip.shape[1] // 64 * 64 : 2].T.reshape(
        -1, 8 * STRIP_HEIGHT_PX
    )
    return float(np.mean(1 - blocks.min(axis=1) / (blocks.max(axis=1) + 1.0)))


def _stretches(present: np.ndarray, marks: np.ndarray) -> list[tuple[int, int]]:
    """Runs of columns that are on a staff. A gap is something lying on it, unless a new staff starts there."""
    starts = marks["x"][(marks["kind"] == Kind.STAFF_START) & (marks["belief"] > 0.4)]
    stretches: list[tuple[int, int]] = []
    for first, last in np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2).tolist():
        if last - first < 4:
            continue
        if stretches and not (first - stretches[-1][1] >= 2 * GAP_SPACES and np.any(np.abs(starts - first / 2) < 2)):
            first = stretches.pop()[0]
        stretches.append((first, last))
    return [
        (first, last)
        for first, last in stretches
        if present[first:last].sum() >= max(2 * LEAST_STAFF_SPACES, (last - first) / 2)
    ]


def _peaks(answers: np.ndarray) -> np.ndarray:
    width = answers.shape[2]
    logits = answers[: len(Kind)].reshape(-1, width)
    lines, columns = np.divmod(np.flatnonzero(logits > FAINTEST_LOGIT), width)
    around = np.arange(-1, 2)
    kinds, rows = np.divmod(lines, STRIP_ROWS)
    near_rows, near_columns = rows[:, None, None] + around[:, None], columns[:, None, None] + around
    patches = sigmoid(answers[kinds[:, None, None], near_rows.clip(0, STRIP_ROWS - 1), near_columns.clip(0, width - 1)])
    patches *= (near_rows >= 0) & (near_rows < STRIP_ROWS) & (near_columns >= 0) & (near_columns < width)
    by_row = patches.sum(axis=2)
    is_peak = (patches.reshape(-1, 9).argmax(axis=1) == 4) & (
        (kinds == Kind.HEAD) | (by_row.sum(axis=1) > LEAST_SIGN_BELIEF)
    )
    kinds, rows, columns, patches, by_row = (array[is_peak] for array in (kinds, rows, columns, patches, by_row))
    marks = np.zeros(len(kinds), MARK)
    marks["kind"], marks["step"] = kinds, TOP_STEP - rows
    marks["x"] = (columns + patches[:, 1] @ around / by_row[:, 1] + 0.5) / 2
    marks["belief"] = np.minimum(by_row.sum(axis=1), 1)
    marks["beside"] = by_row[:, ::-2] / by_row.sum(axis=1, keepdims=True)
    odds = np.exp(answers[:, rows, columns].T.clip(-20, 20))
    for name, channels in TRAIT_CHANNELS.items():
        total = 1 + odds[:, channels].sum(axis=1, keepdims=True)
        marks[name] = (
            (odds[:, channels] / total)[:, 0] if TRAITS[name] == 2 else np.c_[1 / total, odds[:, channels] / total]
        )
    return marks[np.argsort(marks["x"], kind="stable")]
