"""Reads the staves along the traced curves: their ends, their symbols, and which way up they are."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from scoregaze import threads
from scoregaze.vision import networks
from scoregaze.vision.curve import LEAST_STAFF_SPACES, Curve
from scoregaze.vision.light import ink
from scoregaze.vision.marks import find_marks
from scoregaze.vision.numbers import read_numbers
from scoregaze.vision.vocabulary import (
    CELL_PX,
    CLEFS,
    ON_STAFF_CHANNEL,
    STRIP_HEIGHT_PX,
    STRIP_MIDDLE_PX,
    STRIP_MULTIPLE_SPACES,
    STRIP_SPACE_PX,
    TOP_STEP,
    Accidental,
    Kind,
)

HEADER_SPACES = 7  # a staff's first clef stands within this of its left end
CLEAR_SYMBOL = 0.6
STEEPEST_PERCENTILE = 99.5

# A staff's ends
LEAST_RUN_SPACES = 2
GAP_SPACES = 2
START_BELIEF = 0.4
START_REACH_SPACES = 2
CUT_SPACES = 1.5  # a staff that ends this near the picture's edge may go on beyond it

# What is a staff
LEAST_SYMBOLS = 2  # ruled paper has none
CONTRAST_SPACES = 8
SHOW_THROUGH_SHARE = 0.33  # a staff this much fainter than the darkest is on the other side of the sheet

# Which way up
TURNING_ODDS = 1.5
TELLING_HEAD, TELLING_SIGN = 0.8, 0.95
SIGNS_PER_CLEF = 5
MIRROR_SAMPLE = 2  # staves on which a mirror image is tried
MIRROR_ODDS = 2


@functools.cache
def _among(kinds: tuple[Kind, ...]) -> np.ndarray:
    return np.isin(list(Kind), kinds)


@dataclass
class DetectedStaff:
    curve: Curve
    left: float  # its ends, as x along the curve
    right: float
    marks: np.ndarray  # of MARK, left to right
    contrast: float  # of its ink against the paper, from 0 to 1
    cut_left: bool  # by the picture's edge
    cut_right: bool

    def of_kind(self, *kinds: Kind, belief: float = 0) -> np.ndarray:
        return self.marks.compress(_among(kinds).take(self.marks["kind"]) & (self.marks["belief"] >= belief))

    @functools.cached_property
    def opening_clef(self) -> Kind | None:
        clefs = self.of_kind(*CLEFS, belief=CLEAR_SYMBOL)
        return Kind(clefs["kind"][0]) if len(clefs) and clefs["x"][0] < self.left + HEADER_SPACES else None

    def line(self, step: float | np.ndarray, points: int) -> np.ndarray:
        return self.curve.point(self.left + (self.right - self.left) / (points - 1) * np.arange(points), step)


def read_staves(
    curves: list[Curve], grey: np.ndarray, to_grey: np.ndarray, size: tuple[float, float]
) -> list[DetectedStaff]:
    """`size` is the picture's. If the staves lack their clefs, they are tried upside down and in a mirror too."""

    def read_each(curves: Iterable[Curve]) -> list[list[DetectedStaff]]:
        return list(threads.workers().map(lambda curve: _staves_along(curve, grey, to_grey, size), curves))

    def read_both_ways(curves: list[Curve], found: list[list[DetectedStaff]]) -> list[DetectedStaff]:
        staves = _printed(found)
        if _have_clefs(staves):
            return staves
        turned = _printed(read_each(map(Curve.turned_over, curves)))
        return turned if _uprightness(turned) > TURNING_ODDS * _uprightness(staves) else staves

    found = read_each(curves)
    if _have_clefs(staves := read_both_ways(curves, found)):
        return staves
    mirrored = [curve.mirrored() for curve in curves]
    sample = sorted(range(len(curves)), key=lambda index: -curves[index].length_spaces)[:MIRROR_SAMPLE]
    plain = max(_clarity(found[index] for index in sample), _clarity([staves]) * len(sample) / len(curves))
    for way in (mirrored, [curve.turned_over() for curve in mirrored]):
        if _clarity(read_each(way[index] for index in sample)) > MIRROR_ODDS * plain:
            in_mirror = read_both_ways(way, read_each(way))
            return in_mirror if _clarity([in_mirror]) > MIRROR_ODDS * _clarity([staves]) else staves
    return staves


def _printed(found: Iterable[list[DetectedStaff]]) -> list[DetectedStaff]:
    """Without ruled lines, and without what shows through from the other side."""
    staves = [staff for staves in found for staff in staves if _symbols(staff) >= LEAST_SYMBOLS]
    darkest = max((staff.contrast for staff in staves), default=0)
    return [staff for staff in staves if staff.contrast > SHOW_THROUGH_SHARE * darkest]


def _have_clefs(staves: list[DetectedStaff]) -> bool:
    return sum(staff.opening_clef is not None for staff in staves) > len(staves) / 2


def cut_strip(curve: Curve, grey: np.ndarray, to_grey: np.ndarray) -> np.ndarray:
    spaces = curve.length_spaces + -curve.length_spaces % STRIP_MULTIPLE_SPACES
    xs = (np.arange(spaces * STRIP_SPACE_PX) + 0.5) / STRIP_SPACE_PX
    return curve.unroll(grey, to_grey, xs, np.arange(STRIP_HEIGHT_PX) - STRIP_MIDDLE_PX)


def sharpness(staff: DetectedStaff, grey: np.ndarray, to_grey: np.ndarray) -> float:
    """The share of the ink's depth that the steepest edges cover in a quarter of a space, in the worse direction."""
    rows = slice(STRIP_HEIGHT_PX // 3, -STRIP_HEIGHT_PX // 3)
    columns = slice(int(staff.left * STRIP_SPACE_PX), int(staff.right * STRIP_SPACE_PX))
    inked = ink(cut_strip(staff.curve, grey, to_grey))[rows, columns]
    slopes = (np.abs(cv2.Sobel(inked, cv2.CV_32F, across, 1 - across, scale=1 / 4)) for across in (0, 1))
    return min(float(np.percentile(slope, STEEPEST_PERCENTILE)) for slope in slopes)


def _staves_along(
    curve: Curve, grey: np.ndarray, to_grey: np.ndarray, size: tuple[float, float]
) -> list[DetectedStaff]:
    """One as a rule, none on a false trace, two where it crossed a spine."""
    strip = cut_strip(curve, grey, to_grey)
    answers, *traits = networks.run("marks", inked := ink(strip))
    read_numbers(marks := find_marks(answers, *traits), inked)
    middle = curve.point((np.arange(answers.shape[2]) + 0.5) / 2)
    to_edge = np.minimum(*np.minimum(middle, size - middle).T) / curve.space
    present = (answers[ON_STAFF_CHANNEL, TOP_STEP] > 0) & (to_edge > 0)
    return [
        DetectedStaff(
            curve,
            first / 2,
            stop / 2,
            marks[slice(*np.searchsorted(marks["x"], (first / 2 - 1, stop / 2 + 1)))],
            _contrast(strip[:, first * CELL_PX : stop * CELL_PX]),
            cut_left=bool(to_edge[first] < CUT_SPACES),
            cut_right=bool(to_edge[stop - 1] < CUT_SPACES),
        )
        for first, stop in _runs_on_staff(present, marks)
    ]


def _runs_on_staff(present: np.ndarray, marks: np.ndarray) -> list[tuple[int, int]]:
    """In columns, two to a space. A gap is something lying on the staff, unless a new staff starts there."""
    starts_x = marks["x"][(marks["kind"] == Kind.STAFF_START) & (marks["belief"] > START_BELIEF)]
    runs: list[tuple[int, int]] = []
    for first, stop in np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2).tolist():
        if stop - first < 2 * LEAST_RUN_SPACES:
            continue
        starts_here = np.any(np.abs(starts_x - first / 2) < START_REACH_SPACES)
        if runs and not (starts_here and first - runs[-1][1] >= 2 * GAP_SPACES):
            first = runs.pop()[0]
        runs.append((first, stop))
    return [run for run in runs if present[slice(*run)].sum() >= max(2 * LEAST_STAFF_SPACES, (run[1] - run[0]) / 2)]


def _contrast(strip: np.ndarray) -> float:
    middle = strip[STRIP_HEIGHT_PX // 4 : -STRIP_HEIGHT_PX // 4 : 2]
    block_px = CONTRAST_SPACES * STRIP_SPACE_PX
    darkest, lightest = (
        pick.reduceat(pick.reduce(middle), np.arange(0, strip.shape[1] - block_px + 1, block_px))
        for pick in (np.minimum, np.maximum)
    )
    return float(np.mean(1 - darkest / (lightest + 1.0)))


def _symbols(staff: DetectedStaff) -> int:
    return int(np.sum((staff.marks["belief"] > CLEAR_SYMBOL) & (staff.marks["kind"] != Kind.STAFF_START)))


def _clarity(found: Iterable[list[DetectedStaff]]) -> int:
    """In a mirror, heads slant the wrong way and have their stems on the wrong side, so few are seen clearly."""
    staves = _printed(found)
    return _uprightness(staves) + sum(len(staff.of_kind(Kind.HEAD, belief=TELLING_SIGN)) for staff in staves)


def _uprightness(staves: list[DetectedStaff]) -> int:
    """Heads and barlines look the same upside down. Clefs, and the side that accidentals and dots are on, do not."""
    signs = 1
    for staff in staves:
        heads = staff.of_kind(Kind.HEAD, belief=TELLING_HEAD)
        signs += SIGNS_PER_CLEF * (staff.opening_clef is not None)
        signs += int(np.sum(1 - heads["accidental"][:, Accidental.NONE] > TELLING_SIGN))
        signs += int(np.sum(heads["dotted"] > TELLING_SIGN))
    return signs
