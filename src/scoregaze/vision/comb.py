"""Settles traced staves on their five printed lines: a trace that is one line off moves every pitch by a third."""

import functools

import cv2
import numpy as np

from scoregaze.vision.curve import NODE_SPACES, Curve
from scoregaze.vision.geometry import smooth
from scoregaze.vision.vocabulary import STRIP_SPACE_PX

# A band is the staff with a little room on either side, straightened as it was traced.
ROWS_PX = np.arange(-36, 36)
SAMPLES_PER_NODE = 12
DARK_LEVEL = 10  # added to what a contrast is divided by

OFFSETS_SPACES = np.linspace(-0.75, 0.75, 25)
SCALES = np.exp(np.linspace(-0.14, 0.14, 11))
LIKELY_SCALES = slice(2, -2)
TOOTH_PX = 0.8
TEETH = np.array([-0.5, 1, 1, 1, 1, 1, -0.5]) / 5  # one on each line, and one against where no line should be
LINE_REACH_PX = 3
OFFSET_COST = 0.8  # for each node and space squared away from the trace
BEND_COST = 10  # for each space squared between neighbouring nodes
LEAST_CLARITY = 0.02
SCALE_NODES = 25  # that are averaged to choose a scale
SCALE_SHARPNESS = 40
OFFSET_REACH_NODES, SCALE_REACH_NODES = 1, 6

STEM_REACH_SAMPLES = 2
LEANS_SAMPLES = np.arange(-4, 5)  # over two spaces down
NEIGHBOURS = 5
PARALLEL_RAD = 0.1


def settle(curves: list[Curve], grey: np.ndarray, to_grey: np.ndarray) -> list[Curve]:
    """The curves moved and scaled onto the lines, with their vertical taken from the stems."""
    bands = [_cut_band(curve, grey, to_grey) for curve in curves]
    curves = _agree_on_vertical(list(map(_upright, curves, bands, strict=True)))
    scores = list(map(_scores, bands))
    return list(map(_on_lines, curves, scores, _best_paths(scores), strict=True))


def _cut_band(curve: Curve, grey: np.ndarray, to_grey: np.ndarray) -> np.ndarray:
    xs = ((np.arange(len(curve.middle) * SAMPLES_PER_NODE) + 0.5) / SAMPLES_PER_NODE - 0.5) * NODE_SPACES
    return curve.unroll(grey, to_grey, xs, ROWS_PX).astype(np.float32)


def _shrunk(band: np.ndarray, across: float = 1, down: float = 1) -> np.ndarray:
    return cv2.resize(band, None, fx=1 / across, fy=1 / down, interpolation=cv2.INTER_AREA)


def _thin(band: np.ndarray, reach: int) -> np.ndarray:
    """How much darker each row is than those `reach` over and under it: lines are, heads and beams are not."""
    thin, centre = np.zeros_like(band), band[reach:-reach]
    around = np.minimum(band[: -2 * reach], band[2 * reach :])
    thin[reach:-reach] = np.maximum(around - centre, 0) / (centre + DARK_LEVEL)
    return thin


def _upright(curve: Curve, band: np.ndarray) -> Curve:
    stems = _thin(_shrunk(band, down=STRIP_SPACE_PX).T, STEM_REACH_SAMPLES).T
    stems = np.sqrt(stems[1:] * cv2.dilate(stems[:-1], np.ones((1, 3), np.uint8)))  # they are longer than a space
    lower = cv2.copyMakeBorder(stems[2:], 0, 0, LEANS_SAMPLES.item(-1), LEANS_SAMPLES.item(-1), cv2.BORDER_CONSTANT)
    shifted = np.lib.stride_tricks.sliding_window_view(lower, stems.shape[1], axis=1)
    halves = np.einsum("rx,rsx->sx", stems[:-2], shifted).reshape(len(LEANS_SAMPLES), 2, -1).sum(axis=2)
    peaks = np.maximum(halves - halves.max(axis=0) / 2, 0) + 1e-9
    left, right = LEANS_SAMPLES @ peaks / peaks.sum(axis=0) / SAMPLES_PER_NODE
    return curve.leaning(left - (right - left) / 4, right + (right - left) / 4)


def _agree_on_vertical(curves: list[Curve]) -> list[Curve]:
    """Corrects a staff that leans against its neighbours, as one with more rests than stems may."""
    quarters = [[len(curve.middle) // 4, 3 * len(curve.middle) // 4] for curve in curves]
    places = np.array([curve.middle[nodes] for curve, nodes in zip(curves, quarters, strict=True)]) @ (1, 1j)
    downs = np.array([curve.down[nodes] for curve, nodes in zip(curves, quarters, strict=True)]) @ (1, 1j)
    runs, centres = places[:, 1] - places[:, 0], places.mean(axis=1)
    agreed = []
    for curve, run, centre, down in zip(curves, runs, centres, downs, strict=True):
        apart = (centres - centre) / run
        stacked = np.flatnonzero((np.abs(apart.real) < 0.5) & (np.abs(np.angle(runs / run)) < PARALLEL_RAD))
        nearest = stacked[np.argsort(np.abs(apart[stacked]))[:NEIGHBOURS]]
        left, right = np.median(np.angle(down / downs[nearest]), axis=0)
        agreed.append(curve.leaning(left - (right - left) / 2, right + (right - left) / 2))
    return agreed


@functools.cache
def _combs() -> np.ndarray:
    """(rows, scales * offsets)"""
    lines_px = STRIP_SPACE_PX * (OFFSETS_SPACES[:, None] + SCALES[:, None, None] * np.arange(-3, 4))
    teeth = np.exp(-0.5 * ((ROWS_PX[:, None, None, None] - lines_px) / TOOTH_PX) ** 2)
    return (teeth / teeth.sum(axis=0) @ TEETH).reshape(len(ROWS_PX), -1).astype(np.float32)


def _scores(band: np.ndarray) -> np.ndarray:
    """(nodes, scales, offsets): how well each comb fits, about 1 at best."""
    lines = np.sqrt(_thin(_shrunk(band, across=SAMPLES_PER_NODE / 3), LINE_REACH_PX))
    scores = _shrunk(lines, across=3).T @ _combs()
    return (scores / (scores.max(axis=1).mean() + 1e-6)).reshape(len(scores), len(SCALES), -1)


def _best_paths(scores: list[np.ndarray]) -> list[np.ndarray]:
    """Viterbi over the offsets, for all staves at once. Past its end, a staff scores nothing and so runs level."""
    totals = np.zeros((max(map(len, scores)), len(scores), len(OFFSETS_SPACES)), np.float32)
    for staff, own in enumerate(scores):
        totals[: len(own), staff] = own[:, LIKELY_SCALES].max(axis=1) - OFFSET_COST * OFFSETS_SPACES**2
    bends = (-BEND_COST * (OFFSETS_SPACES[:, None] - OFFSETS_SPACES) ** 2).astype(np.float32)
    for node in range(1, len(totals)):
        totals[node] += (totals[node - 1].T[:, :, None] + bends[:, None]).max(axis=0)
    paths = totals.argmax(axis=2)
    for node in reversed(range(len(totals) - 1)):
        paths[node] = (totals[node] + bends[paths[node + 1]]).argmax(axis=1)
    return [path[: len(own)] for path, own in zip(paths.T, scores, strict=True)]


def _on_lines(curve: Curve, scores: np.ndarray, path: np.ndarray) -> Curve:
    nodes = np.arange(len(scores))
    on_path = scores[nodes, :, path]
    weights = np.maximum(on_path.max(axis=1) - scores.mean(axis=(1, 2)), LEAST_CLARITY) ** 2
    by_scale = cv2.blur(on_path, (1, SCALE_NODES))
    belief = np.exp(SCALE_SHARPNESS * (by_scale - by_scale.max(axis=1, keepdims=True)))
    scale = smooth(nodes, (belief @ SCALES / belief.sum(axis=1))[:, None], weights, nodes, SCALE_REACH_NODES)
    offset = smooth(nodes, OFFSETS_SPACES[path, None], weights, nodes, OFFSET_REACH_NODES)
    return Curve(curve.middle + offset.clip(-1, 1) * curve.down, curve.down * scale.clip(SCALES[0], SCALES[-1]))
