"""From the staff network's fields to one curve for each staff."""

import cv2
import numpy as np

from scoregaze.vision.curve import LEAST_STAFF_SPACES, NODE_SPACES, Curve
from scoregaze.vision.geometry import smooth, transform
from scoregaze.vision.networks import sigmoid
from scoregaze.vision.survey import Survey
from scoregaze.vision.vocabulary import CELL_PX, FIELD_SPACE_PX, Field

# Pieces of middle line
RIDGE_LOGIT = -0.7
RIDGE_CELLS, RIDGE_SPACES = 0.85, 0.6
STEEPEST_RAD = 0.9
LEAST_PIECE_CELLS, LEAST_PIECE_SPACES = 3, 2.5

# Joining them
END_CELLS = 4
BRIDGE_SPACES = 22  # glare, a pencil or dense beams hide this much of a staff
BRIDGE_MISS_SPACES = 1.3
BRIDGE_LOG_SCALE = 0.3
BRIDGE_SAMPLES = 40
SPINE_LOGIT = -1

# Curves
LEAST_STAFF_BELIEF = 0.62
MAX_CURVE_SPACES = 2000
LINE_SMOOTHING_SPACES, SCALE_SMOOTHING_SPACES = 2.2, 17.6
WORST_PERSPECTIVE = 1.6  # of the space at one place, against the staff's usual
OVERSHOOT_SPACES = 6  # the marks network finds the exact ends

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
    near = (np.abs(drop) < np.maximum(RIDGE_CELLS, RIDGE_SPACES * space)) & (np.abs(angle) < STEEPEST_RAD)
    if not near.any():
        return []
    belief = sigmoid(seen[Field.STAFF])
    cells = np.stack([columns, rows + drop, space, angle, angle + seen[Field.LEAN], belief], axis=1)[near]
    ridge = np.zeros_like(fields[0], np.uint8)
    ridge[rows[near], columns[near]] = 1
    labels = np.asarray(cv2.connectedComponents(ridge)[1])[rows[near], columns[near]]
    keys, group = np.unique(labels.astype(np.int64) * ridge.shape[1] + columns[near], return_inverse=True)
    weights = cells[:, BELIEF] ** 2
    means = np.array([np.bincount(group, weights * values) for values in cells.T]) / np.bincount(group, weights)
    pieces = np.split(means.T, np.flatnonzero(np.diff(keys // ridge.shape[1])) + 1)
    return [piece for piece in pieces if len(piece) >= max(LEAST_PIECE_CELLS, LEAST_PIECE_SPACES * piece[0, SPACE])]


def _join(pieces: list[np.ndarray], edges: np.ndarray) -> list[np.ndarray]:
    """Bridges gaps between pieces that point at each other, the shortest first, but never across a spine."""
    if not pieces:
        return []
    heads = np.array([piece[:END_CELLS].mean(axis=0) for piece in pieces])
    tails = np.array([piece[-END_CELLS:].mean(axis=0) for piece in pieces])
    space = tails[:, None, SPACE]
    run = heads[:, X] - tails[:, None, X]
    miss = np.abs(tails[:, None, Y] + run * np.tan((heads[:, ANGLE] + tails[:, None, ANGLE]) / 2) - heads[:, Y]) / space
    fits = (run > 0) & (run < BRIDGE_SPACES * space) & (miss < BRIDGE_MISS_SPACES)
    fits &= np.abs(np.log(heads[:, SPACE] / space)) < BRIDGE_LOG_SCALE
    following: dict[int, int] = {}
    for left, right in sorted(np.argwhere(fits).tolist(), key=lambda pair: run[pair[0], pair[1]]):
        if left not in following and right not in following.values():
            columns, rows = np.rint(np.linspace(tails[left, :2], heads[right, :2], BRIDGE_SAMPLES)).astype(int).T
            if edges[rows.clip(0, len(edges) - 1), columns].max() < SPINE_LOGIT:
                following[left] = right
    traces = []
    for first in sorted(set(range(len(pieces))) - set(following.values())):
        chain = [first]
        while chain[-1] in following:
            chain.append(following[chain[-1]])
        trace = np.concatenate([pieces[index] for index in chain])
        traces.append(trace[np.argsort(trace[:, X])])
    return traces


def _curve(trace: np.ndarray, to_picture: np.ndarray) -> Curve:
    xs, weights, typical = trace[:, X], trace[:, BELIEF] ** 2, float(np.median(trace[:, SPACE]))
    overshoot, gap = OVERSHOOT_SPACES * typical, NODE_SPACES * typical
    at = np.arange(xs[0] - overshoot, xs[-1] + overshoot + gap, gap)
    ys = smooth(xs, trace[:, [Y]], weights, at, LINE_SMOOTHING_SPACES * typical)[:, 0]
    space, upright = smooth(xs, trace[:, [SPACE, UPRIGHT]], weights, at, SCALE_SMOOTHING_SPACES * typical).T
    space = space.clip(typical / WORST_PERSPECTIVE, typical * WORST_PERSPECTIVE)
    space = space / np.maximum(np.cos(upright - np.arctan(np.gradient(ys, gap))), 0.5)
    along = np.append(0, np.cumsum(np.hypot(gap, ys[1:] - ys[:-1]) / space[1:]))
    nodes = np.arange(0, along[-1], NODE_SPACES)
    x, y, space, upright = (np.interp(nodes, along, values) for values in (at, ys, space, upright))
    down = (space * [-np.sin(upright), np.cos(upright)]).T
    return Curve(transform(to_picture, np.array([x, y]).T), down @ to_picture[:2, :2].T)
