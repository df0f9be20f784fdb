"""Settles a traced staff on its five printed lines: a trace that is one line off moves every pitch by a third."""

import functools

import cv2
import numpy as np

from scoregaze.vision.curve import NODE_SPACES, Curve
from scoregaze.vision.tracing import smooth
from scoregaze.vision.vocabulary import STRIP_SPACE_PX

ROWS_PX = np.arange(-36, 36)
OFFSETS_SPACES = np.linspace(-0.75, 0.75, 25)
SCALES = np.exp(np.linspace(-0.14, 0.14, 11))
SAMPLES_PER_NODE = 12
NEIGHBOURS = 5
OFFSET_COST = 0.8  # for each node and space squared away from the trace
BEND_COST = 10  # for each space squared between neighbouring nodes


@functools.cache
def _combs() -> np.ndarray:
    """(rows, scales * offsets): a tooth on each line, and one against on either side, where no line should be."""
    lines_px = STRIP_SPACE_PX * (OFFSETS_SPACES[:, None] + SCALES[:, None, None] * np.arange(-3, 4))
    teeth = np.exp(-0.5 * ((ROWS_PX[:, None, None, None] - lines_px) / 0.8) ** 2)
    teeth /= teeth.sum(axis=0)
    return (teeth @ np.array([-0.5, 1, 1, 1, 1, 1, -0.5]) / 5).reshape(len(ROWS_PX), -1).astype(np.float32)


def _thin(band: np.ndarray, reach: int) -> np.ndarray:
    """How much darker each row is than those `reach` over and under it: lines are, heads and beams are not."""
    thin = np.zeros_like(band)
    centre = band[reach:-reach]
    thin[reach:-reach] = np.maximum(np.minimum(band[: -2 * reach], band[2 * reach :]) - centre, 0) / (centre + 10)
    return thin


def _scores(band: np.ndarray) -> np.ndarray:
    """(nodes, scales, offsets): how well each comb fits, about 1 at best."""
    thirds = cv2.resize(band, None, fx=3 / SAMPLES_PER_NODE, fy=1, interpolation=cv2.INTER_AREA)
    profiles = cv2.resize(np.sqrt(_thin(thirds, 3)), None, fx=1 / 3, fy=1, interpolation=cv2.INTER_AREA).T
    scores = (profiles @ _combs()).reshape(len(profiles), len(SCALES), -1)
    return scores / (scores.max(axis=(1, 2)).mean() + 1e-6)


def _lean(band: np.ndarray) -> np.ndarray:
    """For each node, how far stems and barlines move right for each space down."""
    spaces = cv2.resize(band, None, fx=1, fy=1 / STRIP_SPACE_PX, interpolation=cv2.INTER_AREA)
    stems = _thin(spaces.T, 2).T
    stems = np.sqrt(stems[1:] * cv2.dilate(stems[:-1], np.ones((1, 3), np.uint8)))  # they are longer than a space
    shifts = np.arange(-4, 5)
    lower = np.lib.stride_tricks.sliding_window_view(np.pad(stems[2:], ((0, 0), (4, 4))), stems.shape[1], axis=1)
    agreement = np.einsum("rx,rsx->sx", stems[:-2], lower)
    halves = np.array([half.sum(axis=1) for half in np.array_split(agreement, 2, axis=1)])
    peaks = np.maximum(halves - 0.5 * halves.max(axis=1, keepdims=True), 0) + 1e-9
    left, right = peaks @ shifts / peaks.sum(axis=1) / SAMPLES_PER_NODE
    return np.linspace(left - (right - left) / 4, right + (right - left) / 4, band.shape[1] // SAMPLES_PER_NODE)


def cut_band(curve: Curve, grey: np.ndarray, to_grey: np.ndarray) -> np.ndarray:
    """The staff with a little room on either side, straightened as it was traced."""
    xs = ((np.arange(len(curve.middle) * SAMPLES_PER_NODE) + 0.5) / SAMPLES_PER_NODE - 0.5) * NODE_SPACES
    return curve.unroll(grey, to_grey, xs, ROWS_PX).astype(np.float32)


def upright(curve: Curve, band: np.ndarray) -> Curve:
    """The curve with its vertical taken from the stems."""
    return Curve(curve.middle, curve.down + _lean(band)[:, None] * np.gradient(curve.middle, NODE_SPACES, axis=0))


def settle(curve: Curve, band: np.ndarray) -> Curve:
    """The curve moved and scaled onto the lines."""
    scores = _scores(band)
    nodes = np.arange(len(scores))
    path = _best_path(scores[:, 2:-2].max(axis=1) - OFFSET_COST * OFFSETS_SPACES**2)
    on_path = scores[nodes, :, path]
    weights = np.maximum(on_path.max(axis=1) - scores.mean(axis=(1, 2)), 0.02) ** 2
    by_scale = cv2.blur(on_path, (1, 25))
    belief = np.exp(40 * (by_scale - by_scale.max(axis=1, keepdims=True)))
    scale = smooth(nodes, (belief @ SCALES / belief.sum(axis=1))[:, None], weights, nodes, 6)
    offset = smooth(nodes, OFFSETS_SPACES[path, None], weights, nodes, 1)
    return Curve(curve.middle + np.clip(offset, -1, 1) * curve.down, curve.down * np.clip(scale, SCALES[0], SCALES[-1]))


def agree_on_vertical(curves: list[Curve]) -> list[Curve]:
    """Corrects a staff that leans against its neighbours, as one with more rests than stems may."""
    at = [[len(curve.middle) // 4, 3 * len(curve.middle) // 4] for curve in curves]
    places = np.array([curve.middle[nodes] @ (1, 1j) for curve, nodes in zip(curves, at, strict=True)]).reshape(-1, 2)
    downs = np.array([curve.down[nodes] @ (1, 1j) for curve, nodes in zip(curves, at, strict=True)]).reshape(-1, 2)
    runs, centres = places[:, 1] - places[:, 0], places.mean(axis=1)
    agreed = []
    for curve, run, centre, down in zip(curves, runs, centres, downs, strict=True):
        apart = (centres - centre) / run
        stacked = np.flatnonzero((np.abs(apart.real) < 0.5) & (np.abs(np.angle(runs / run)) < 0.1))
        nearest = stacked[np.argsort(np.abs(apart[stacked]))[:NEIGHBOURS]]
        left, right = np.median(np.angle(downs[nearest] / down), axis=0)
        along = np.gradient(curve.middle, NODE_SPACES, axis=0)
        turns = np.linspace(1.5 * left - right / 2, 1.5 * right - left / 2, len(along))
        agreed.append(Curve(curve.middle, curve.down - turns[:, None] * along))
    return agreed


def _best_path(scores: np.ndarray) -> np.ndarray:
    bends = (-BEND_COST * (OFFSETS_SPACES[:, None] - OFFSETS_SPACES) ** 2).astype(np.float32)
    totals = scores.astype(np.float32)
    for node in range(1, len(totals)):
        totals[node] += (totals[node - 1] + bends).max(axis=1)
    path = [totals[-1].argmax()]
    for row in totals[-2::-1]:
        path.append((row + bends[path[-1]]).argmax())
    return np.array(path[::-1])
