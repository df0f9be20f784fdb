"""From the staff network's fields to one curve for each staff."""

import cv2
import numpy as np

from scoregaze.vision.curve import NODE_SPACES, Curve
from scoregaze.vision.networks import sigmoid
from scoregaze.vision.survey import Survey, transform
from scoregaze.vision.vocabulary import CELL_PX, FIELD_SPACE_PX, Field

RIDGE_LOGIT = -0.7
RIDGE_CELLS = 0.85
LEAST_PIECE_SPACES = 2.5
LEAST_STAFF_SPACES = 9
LEAST_STAFF_BELIEF = 0.62
BRIDGE_SPACES = 22  # glare, a pencil or dense beams hide this much of a staff
BRIDGE_MISS_SPACES = 1.3
SMOOTHING_SPACES = 2.2
OVERSHOOT_SPACES = 6  # the marks network finds the exact ends
MAX_CURVE_SPACES = 2000

# A trace has a row for each column of cells: these, in cells and radians.
X, Y, SPACE, ANGLE, UPRIGHT, BELIEF = range(6)


def trace_staves(survey: Survey) -> list[Curve]:
    traces = _join(_pieces(survey.fields), survey.fields[Field.EDGE])
    return [
        _curve(trace, survey.cells_to_picture)
        for trace in traces
        if LEAST_STAFF_SPACES <= len(trace) / trace[:, SPACE].mean() <= MAX_CURVE_SPACES
        and trace[:, BELIEF].mean() > LEAST_STAFF_BELIEF
    ]


def _pieces(fields: np.ndarray) -> list[np.ndarray]:
    """Unbroken stretches of middle line."""
    rows, columns = np.nonzero(fields[Field.STAFF] > RIDGE_LOGIT)
    seen = fields[:, rows, columns]
    space = np.exp(seen[Field.LOG_SPACE]) * FIELD_SPACE_PX / CELL_PX
    angle = np.arctan2(seen[Field.SIN], seen[Field.COS]) / 2
    drop = seen[Field.OFFSET] * space / np.maximum(np.cos(angle), 0.5)
    near = (np.abs(drop) < np.maximum(RIDGE_CELLS, 0.6 * space)) & (np.abs(angle) < 0.9)
    if not near.any():
        return []
    belief = sigmoid(seen[Field.STAFF])
    cells = np.stack([columns, rows + drop, space, angle, angle + seen[Field.LEAN], belief], axis=1)[near]
    ridge = np.zeros_like(fields[0], np.uint8)
    ridge[rows[near], columns[near]] = 1
    labels = np.asarray(cv2.connectedComponents(ridge)[1])[rows[near], columns[near]]
    keys, group = np.unique(labels.astype(np.int64) * ridge.shape[1] + columns[near], return_inverse=True)
    weights = cells[:, BELIEF] ** 2
    means = (
        np.stack([np.bincount(group, weights * values) for values in cells.T], axis=1)
        / np.bincount(group, weights)[:, None]
    )
    pieces = np.split(means, np.flatnonzero(np.diff(keys // ridge.shape[1])) + 1)
    return [piece for piece in pieces if len(piece) >= max(3, LEAST_PIECE_SPACES * piece[0, SPACE])]


def _join(pieces: list[np.ndarray], edges: np.ndarray) -> list[np.ndarray]:
    """Bridges gaps between pieces that point at each other, the shortest first, but never across a spine."""
    if not pieces:
        return []
    heads, tails = (np.array([piece[end].mean(axis=0) for piece in pieces]) for end in (slice(4), slice(-4, None)))
    space = tails[:, None, SPACE]
    run = heads[:, X] - tails[:, None, X]
    miss = np.abs(tails[:, None, Y] + run * np.tan((heads[:, ANGLE] + tails[:, None, ANGLE]) / 2) - heads[:, Y]) / space
    fits = (
        (run > 0)
        & (run < BRIDGE_SPACES * space)
        & (miss < BRIDGE_MISS_SPACES)
        & (np.abs(np.log(heads[:, SPACE] / space)) < 0.3)
    )
    following: dict[int, int] = {}
    for left, right in sorted(np.argwhere(fits).tolist(), key=lambda pair: run[pair[0], pair[1]]):
        columns, rows = np.rint(np.linspace(tails[left, :2], heads[right, :2], 40)).astype(int).T
        if (
            left not in following
            and right not in following.values()
            and edges[np.clip(rows, 0, len(edges) - 1), columns].max() < -1
        ):
            following[left] = right
    traces = []
    for first in sorted(set(range(len(pieces))) - set(following.values())):
        chain = [first]
        while chain[-1] in following:
            chain.append(following[chain[-1]])
        trace = np.concatenate([pieces[index] for index in chain])
        traces.append(trace[np.argsort(trace[:, X])])
    return traces


def smooth(xs: np.ndarray, ys: np.ndarray, weights: np.ndarray, at: np.ndarray, reach: float) -> np.ndarray:
    """Local straight-line fits to ys (n, k), read off at `at`. They carry on straight past the ends."""
    centres = np.clip(at, xs[0] + reach, max(xs[-1] - reach, xs[0] + reach))
    distances = 1 + np.square((xs - centres[:, None]) / (2 * reach))
    kernel = weights / (distances * distances * distances)
    kernel /= kernel.sum(axis=1, keepdims=True)
    mean_x = kernel @ xs
    means = kernel @ ys
    spread = kernel @ (xs * xs) - mean_x * mean_x + 1e-6
    slopes = (kernel @ (xs[:, None] * ys) - mean_x[:, None] * means) / spread[:, None]
    return means + slopes * (at - mean_x)[:, None]


def _curve(trace: np.ndarray, to_picture: np.ndarray) -> Curve:
    xs, weights, typical = trace[:, X], trace[:, BELIEF] ** 2, float(np.median(trace[:, SPACE]))
    at = np.arange(
        xs[0] - OVERSHOOT_SPACES * typical, xs[-1] + (OVERSHOOT_SPACES + NODE_SPACES) * typical, NODE_SPACES * typical
    )
    ys = smooth(xs, trace[:, [Y]], weights, at, SMOOTHING_SPACES * typical)[:, 0]
    space, upright = smooth(xs, trace[:, [SPACE, UPRIGHT]], weights, at, 8 * SMOOTHING_SPACES * typical).T
    space = np.clip(space, typical / 1.6, typical * 1.6)
    space = space / np.maximum(np.cos(upright - np.arctan(np.gradient(ys, at))), 0.5)
    along = np.r_[0, np.cumsum(np.hypot(np.diff(at), np.diff(ys)) / space[1:])]
    nodes = np.arange(0, along[-1], NODE_SPACES)
    x, y, space, upright = (np.interp(nodes, along, values) for values in (at, ys, space, upright))
    down = space[:, None] * np.c_[-np.sin(upright), np.cos(upright)]
    return Curve(transform(to_picture, np.c_[x, y]), down @ to_picture[:2, :2].T)
