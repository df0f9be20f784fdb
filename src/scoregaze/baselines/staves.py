"""Section 3.2: finds straight staves by RANSAC.

A model is a row of (slope, intercept of the top line, gap between lines), in the pixels of a ScoreImage.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from scoregaze.baselines.ink import ScoreImage

LINES = np.arange(5)
TRIPLETS = 12_000
BASELINE_GAPS = (8, 30)  # how far a triplet's second pixel is from its first
MOST_SLOPE = 0.4
GAP_SHARES = (0.7, 1.4)  # of the page's commonest gap
VOTER_COLUMNS = 96
VOTE_GAPS = 0.17  # a stroke this near a line votes for it
REFIT_GAPS = 0.3
REFITTED = 16  # the best voted models in each band of the page, a gap high
BATCH = 3000
REFITS = 4
LEAST_VOTE_SHARE = 0.25  # of the best model's votes
LEAST_SUPPORT = 0.35  # the share of a staff's own length that votes
LEAST_LENGTH_GAPS = 12
LEAST_APART_GAPS = 6  # from middle line to middle line
MOST_SLOPE_DIFFERENCE = 0.05
NEIGHBOUR_GAPS = 12
STAFF_STROKES = 3.5  # a column of a staff has five strokes, or symbols that hide them
STRAY_COST = 1.0  # for a column that has not
BREAK_GAPS = 5  # a staff ends, as at a book's spine, where so long a stretch has
BREAK_SHARE = 0.05  # less than this share of such columns


@dataclass(frozen=True)
class StraightStaff:
    slope: float
    intercept_px: float
    gap_px: float
    left_px: float
    right_px: float

    def y_px(self, x_px: np.ndarray | float, step: np.ndarray | float = 0) -> np.ndarray:
        """Steps count up from the middle line, two to a gap."""
        return np.asarray(self.intercept_px + self.slope * x_px + (2 - step / 2) * self.gap_px)

    def point(self, x_px: np.ndarray | float, step: np.ndarray | float = 0) -> np.ndarray:
        """Equation 5: the place that many steps from the middle line's point at x, square to the staff."""
        across_px = x_px + step / 2 * self.gap_px * self.slope / (1 + self.slope**2)
        return np.stack(np.broadcast_arrays(across_px, self.y_px(across_px, step)), axis=-1)


def find_staves(image: ScoreImage) -> tuple[list[StraightStaff], np.ndarray]:
    """The staves from top to bottom, and the hypotheses among which they were chosen."""
    voters = _Voters(image)
    models = propose(_sample_triplets(image))
    gaps = models[:, 2] / image.gap_px
    models = models[(np.abs(models[:, 0]) <= MOST_SLOPE) & (gaps >= GAP_SHARES[0]) & (gaps <= GAP_SHARES[1])]
    models = _prune(models, voters)
    for _ in range(REFITS):
        models = voters.refit(models)
    totals = voters.votes(models).sum(axis=1)
    best_first = np.argsort(-totals, kind="stable")
    models = models[best_first[totals[best_first] > LEAST_VOTE_SHARE * totals.max(initial=0)]]
    staves = _suppress(models, voters, image)
    return sorted(staves, key=lambda staff: float(staff.y_px(image.grey.shape[1] / 2))), models


def _sample_triplets(image: ScoreImage) -> np.ndarray:
    """(triplets, 3, 2). The pixels are drawn near each other, or hardly any three would share a staff."""
    rng, height = np.random.default_rng(0), len(image.strokes)
    places = np.flatnonzero(image.strokes.T)  # column by column
    if not len(places):
        return np.zeros((0, 3, 2))
    chosen = rng.integers(len(places), size=TRIPLETS)
    across = (rng.uniform(*BASELINE_GAPS, TRIPLETS) * image.gap_px).astype(int)
    down = (across * rng.triangular(-MOST_SLOPE, 0, MOST_SLOPE, TRIPLETS)).astype(int)
    second = np.searchsorted(places, places[chosen] + across * height + down - image.gap_px / 2)
    indices = np.c_[chosen, second, chosen + rng.choice((-1, 1), TRIPLETS)]
    return np.stack(np.divmod(places[indices % len(places)], height), axis=-1).astype(float)


def propose(triplets: np.ndarray) -> np.ndarray:
    """Figure 4: any two pixels give a line and the third its neighbour, at any of four places in the staff."""
    first, second, third = (np.roll(triplets, turn, axis=1).reshape(-1, 2) for turn in range(3))
    run, rise = (second - first).T
    slopes = rise / np.where(run == 0, 1e-6, run)
    line, neighbour = (pixel[:, 1] - slopes * pixel[:, 0] for pixel in (first, third))
    gaps = np.abs(neighbour - line)
    return np.concatenate([np.c_[slopes, np.minimum(line, neighbour) - above * gaps, gaps] for above in range(4)])


class _Voters:
    """The strokes in evenly spread columns of the whole region."""

    def __init__(self, image: ScoreImage) -> None:
        height, width = image.strokes.shape
        self.gap_px = image.gap_px
        self.xs = np.linspace(0, width - 1, VOTER_COLUMNS).round().astype(np.float32)
        strokes, rows = image.strokes[:, self.xs.astype(int)], np.arange(height)[:, None]
        above = np.maximum.accumulate(np.where(strokes, rows, -height))
        below = np.minimum.accumulate(np.where(strokes, rows, 2 * height)[::-1])[::-1]
        self._nearest = np.where(rows - above < below - rows, above, below).astype(np.float32)

    def _errors(self, models: np.ndarray) -> np.ndarray:
        """(models, lines, columns): how far down the nearest stroke is."""
        slopes, intercepts, gaps = models.astype(np.float32).T[:, :, None, None]
        ys = intercepts + gaps * LINES[:, None].astype(np.float32) + slopes * self.xs
        return (
            self._nearest[np.clip(ys + 0.5, 0, len(self._nearest) - 1).astype(np.int32), np.arange(len(self.xs))] - ys
        )

    def votes(self, models: np.ndarray) -> np.ndarray:
        """(models, columns)"""
        batches = np.array_split(models, len(models) // BATCH + 1)
        return np.concatenate([(np.abs(self._errors(one)) <= VOTE_GAPS * self.gap_px).sum(axis=1) for one in batches])

    def refit(self, models: np.ndarray) -> np.ndarray:
        """Least squares on the inliers, as RANSAC ends. Three pixels alone give too rough a slope for a whole page."""
        errors = self._errors(models).reshape(len(models), len(LINES) * len(self.xs))
        inliers = (np.abs(errors) <= REFIT_GAPS * self.gap_px).astype(float)
        terms = np.stack(np.broadcast_arrays(self.xs, 1, LINES[:, None]), axis=-1).reshape(-1, 3)
        normal = (inliers @ (terms[:, :, None] * terms[:, None]).reshape(-1, 9)).reshape(-1, 3, 3) + np.eye(3)
        return models + np.linalg.solve(normal, ((inliers * errors) @ terms)[..., None])[..., 0]


def _prune(models: np.ndarray, voters: _Voters) -> np.ndarray:
    """Band by band, or the many models of a long staff would crowd out those of a short one."""
    bands = (models @ (voters.xs.mean(), 1, 2) // voters.gap_px).astype(int)
    order = np.lexsort((-voters.votes(models).sum(axis=1), bands))
    ranks = np.arange(len(order)) - np.searchsorted(bands[order], bands[order])
    return models[order[ranks < REFITTED]]


def _suppress(models: np.ndarray, voters: _Voters, image: ScoreImage) -> list[StraightStaff]:
    """Figure 5: from the best voted down, keeps those that overlap none kept and slope like their neighbour."""
    votes = voters.votes(models)
    totals = votes.sum(axis=1)
    kept: list[StraightStaff] = []
    for index in range(len(models)):
        slope, intercept_px, gap_px = models[index].tolist()
        heart_px = float(voters.xs[np.searchsorted(votes[index].cumsum(), totals[index] / 2)])
        if any(
            _apart_gaps(StraightStaff(slope, intercept_px, gap_px, heart_px, heart_px), one) < LEAST_APART_GAPS
            for one in kept
        ):
            continue
        staff = StraightStaff(slope, intercept_px, gap_px, *_ends(models[index], image))
        own_votes = votes[index][(voters.xs >= staff.left_px) & (voters.xs <= staff.right_px)]
        if staff.right_px - staff.left_px < LEAST_LENGTH_GAPS * gap_px or (
            own_votes.sum() <= LEAST_SUPPORT * len(LINES) * len(own_votes)
        ):
            continue
        if all(_may_stand_together(staff, one) for one in kept):
            kept.append(staff)
    return kept


def _may_stand_together(staff: StraightStaff, other: StraightStaff) -> bool:
    apart_gaps = _apart_gaps(staff, other)
    # Staves fan out down a page, so the farther apart two are, the more their slopes may differ.
    allowance = MOST_SLOPE_DIFFERENCE * max(apart_gaps / NEIGHBOUR_GAPS, 1)
    return apart_gaps >= LEAST_APART_GAPS and abs(staff.slope - other.slope) <= allowance


def _apart_gaps(staff: StraightStaff, other: StraightStaff) -> float:
    """The least distance between two middle lines; infinite if they stand side by side."""
    left_px, right_px = max(staff.left_px, other.left_px), min(staff.right_px, other.right_px)
    if left_px > right_px:
        return np.inf
    at_left, at_right = (float(staff.y_px(x_px) - other.y_px(x_px)) for x_px in (left_px, right_px))
    return 0 if at_left * at_right < 0 else min(abs(at_left), abs(at_right)) / other.gap_px


def _ends(model: np.ndarray, image: ScoreImage) -> tuple[float, float]:
    """The run of columns along a model that most looks like a staff."""
    slope, intercept_px, gap_px = model
    shear = np.array([[1, 0, 0], [slope, 1, intercept_px - gap_px / 2]])
    size_px = (image.ink.shape[1], max(round(5 * gap_px), 1))
    ink, strokes = (
        cv2.warpAffine(pixels.view(np.uint8), shear, size_px, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)
        for pixels in (image.ink, image.strokes)
    )
    is_staff = (strokes.sum(axis=0) > STAFF_STROKES) | ((strokes.sum(axis=0) > 1) & (ink.mean(axis=0) > 0.5))
    nearby = cv2.blur(is_staff.astype(np.float32)[None], (round(BREAK_GAPS * gap_px) + 1, 1))[0]
    sums = np.r_[0, np.cumsum(np.where(nearby < BREAK_SHARE, -len(nearby), np.where(is_staff, 1, -STRAY_COST)))]
    right = int((sums - np.minimum.accumulate(sums)).argmax())
    return float(sums[: right + 1].argmin()), float(right)
