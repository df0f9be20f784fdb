"""Groups staves into systems, and systems into the leaves of paper that they are printed on."""

import itertools
from dataclasses import dataclass

import numpy as np

from scoregaze.vision.marks import Staff
from scoregaze.vision.vocabulary import Kind

NEIGHBOUR_STEPS = 64  # staves further apart than this are never of one system
SAME_STAFF_STEPS = 6
BEAMS_STEPS = 14
SAME_BARLINE_SPACES = 1.0
WORST_SHEAR_SPACES = 2.5
USUAL_SIZE_LOGIT = 7
GRAND_STAFF_LOGIT = 2
SLIVER_SHARE = 0.45  # a facing page with less than this of its width in the picture is not read


@dataclass(frozen=True)
class Barline:
    x: float
    belief: float
    double: bool = False
    repeat_start: bool = False
    repeat_end: bool = False


@dataclass
class System:
    """Staves that sound together. A system's x is its top staff's."""

    staves: list[Staff]
    ladders: list[np.ndarray]  # for each staff (2, n): some x on it, and the system's x straight above

    def system_x(self, staff: int, x: np.ndarray) -> np.ndarray:
        own, shared = self.ladders[staff]
        return x + np.interp(x, own, shared - own)

    def staff_x(self, staff: int, x: np.ndarray) -> np.ndarray:
        own, shared = self.ladders[staff]
        return x + np.interp(x, shared, own - shared)

    @property
    def ends(self) -> tuple[float, float]:
        ends = np.array(
            [self.system_x(index, np.array([staff.left, staff.right])) for index, staff in enumerate(self.staves)]
        )
        return float(ends[:, 0].min()), float(ends[:, 1].max())

    def signs(self, *kinds: Kind) -> tuple[np.ndarray, np.ndarray]:
        """The marks of these kinds on all staves, and their x in the system."""
        marks = [staff.of_kind(*kinds) for staff in self.staves]
        return np.concatenate(marks), np.concatenate(
            [self.system_x(index, mine["x"]) for index, mine in enumerate(marks)]
        )

    def barlines(self) -> list[Barline]:
        """Barlines by the vote of all staves, doubtful ones included."""
        marks, xs = self.signs(Kind.BARLINE)
        dots = [self.signs(kind) for kind in (Kind.REPEAT_START, Kind.REPEAT_END)]
        order = np.argsort(xs)
        barlines = []
        for group in (
            np.split(order, np.flatnonzero(np.diff(xs[order]) > 1.3 * SAME_BARLINE_SPACES) + 1) if len(xs) else []
        ):
            beliefs = marks["belief"][group]
            x = float(beliefs @ xs[group] / beliefs.sum())
            start, end = (
                bool(signs["belief"][np.abs(at - x) < 2].sum() > 0.4 * len(self.staves)) for signs, at in dots
            )
            double = bool(beliefs @ marks["double"][group] > 0.5 * beliefs.sum())
            barlines.append(Barline(x, min(float(beliefs.sum()) / len(self.staves), 1), double, start, end))
        return barlines


def arrange(staves: list[Staff]) -> list[list[System]]:
    """The leaves from left to right, each with its systems from the top."""
    leaves = [_systems(leaf) for leaf in _leaves(staves)]
    widths = [max(system.ends[1] - system.ends[0] for system in leaf) for leaf in leaves]
    cut = [np.mean([s.cut_left or s.cut_right for system in leaf for s in system.staves]) > 0.5 for leaf in leaves]
    return [
        leaf
        for leaf, width, is_cut in zip(leaves, widths, cut, strict=True)
        if not is_cut or width > SLIVER_SHARE * max(widths)
    ]


def _leaves(staves: list[Staff]) -> list[list[Staff]]:
    """Staves that stand over each other, top first."""
    if not staves:
        return []
    centres = np.array([staff.curve.point((staff.left + staff.right) / 2) for staff in staves])
    xs, steps = (np.array(part) for part in zip(*(staff.curve.place(centres) for staff in staves), strict=True))
    spans = np.array([(staff.left, staff.right) for staff in staves])
    over = (xs > spans[:, :1]) & (xs < spans[:, 1:])  # [a, b]: the centre of b is over or under a
    lengths = spans[:, 1] - spans[:, 0]
    # A row of beams beside a staff can look like a short one without a clef.
    is_beams = (lengths < lengths[:, None] / 2) & [staff.opening_clef() is None for staff in staves]
    too_near = np.abs(steps) < np.where(is_beams, BEAMS_STEPS, SAME_STAFF_STEPS)
    doubled = (over & too_near & (lengths[:, None] > lengths)).any(axis=0)
    linked = (over | over.T) & ~doubled & ~doubled[:, None]
    for _ in range(len(staves).bit_length()):
        linked = linked @ linked
    leaves = []
    for members in {tuple(np.flatnonzero(row)) for row in linked[~doubled]}:
        longest = max(members, key=lambda index: lengths[index])
        order = sorted(
            members, key=lambda index: xs[longest, index] / 20 - steps[longest, index]
        )  # side by side, the left is first
        leaves.append((xs[lengths.argmax(), longest], [staves[index] for index in order]))
    return [leaf for _, leaf in sorted(leaves, key=lambda pair: pair[0])]


def _systems(staves: list[Staff]) -> list[System]:
    links = [_link(*pair) for pair in itertools.pairwise(staves)]
    logits = np.array([logit for logit, _ in links])
    # Blur hides the thin lines between staves, but a page's systems are mostly all of one size.
    starts = np.flatnonzero(np.r_[True, logits < 0, True])
    sizes = np.diff(starts)
    usual = np.bincount(sizes, sizes).argmax()
    for index in np.flatnonzero(sizes[:-1] + sizes[1:] == usual):
        logits[starts[index + 1] - 1] += USUAL_SIZE_LOGIT
    systems = [System([staves[0]], [np.zeros((2, 1))])]
    for staff, logit, (_, ladder) in zip(staves[1:], logits, links, strict=True):
        system = systems[-1]
        if logit < 0:
            systems.append(System([staff], [np.zeros((2, 1))]))
        else:
            system.ladders.append(np.stack([ladder[0], system.system_x(len(system.staves) - 1, ladder[1])]))
            system.staves.append(staff)
    return systems


def _link(upper: Staff, lower: Staff) -> tuple[float, np.ndarray]:
    """The logit that two staves are of one system; and some x on the lower, with the x straight above on the upper."""
    own = np.linspace(lower.left, lower.right, 12)
    above, steps = upper.curve.place(lower.curve.point(own))
    if not SAME_STAFF_STEPS < -np.median(steps) < NEIGHBOUR_STEPS:
        return -np.inf, np.stack([own, above])
    tops, bottoms = (staff.of_kind(Kind.BARLINE, Kind.STAFF_START, belief=0.3) for staff in (upper, lower))
    # Perspective shears one staff against the other; the lines that they share say by how much.
    errors = tops["x"][:, None] - np.interp(bottoms["x"], own, above)
    plausible = errors[np.abs(errors) < WORST_SHEAR_SPACES]
    shear = (
        plausible[np.exp(-((plausible[:, None] - plausible) ** 2) / 0.5).sum(axis=1).argmax()] if len(plausible) else 0
    )
    top, bottom = np.nonzero(np.abs(errors - shear) < SAME_BARLINE_SPACES)
    logit = _joining_logit(upper, lower, tops, bottoms, top, bottom)
    if not len(top):
        return logit, np.stack([own, above])
    rungs = bottoms["x"][bottom]
    own = np.sort(np.r_[own, rungs])
    return logit, np.stack(
        [own, upper.curve.place(lower.curve.point(own))[0] + np.interp(own, rungs, errors[top, bottom])]
    )


def _joining_logit(
    upper: Staff, lower: Staff, tops: np.ndarray, bottoms: np.ndarray, top: np.ndarray, bottom: np.ndarray
) -> float:
    """The evidence that two staves are of one system. `top` and `bottom` pair their vertical lines."""

    def logits(beliefs: np.ndarray) -> np.ndarray:
        return np.log((beliefs + 0.02) / (1.02 - beliefs))

    starts = np.r_[
        tops["joined_down"][tops["x"] < upper.left + 1.5], bottoms["joined_up"][bottoms["x"] < lower.left + 1.5]
    ]
    inner = (tops["x"][top] > upper.left + 1.5) & (tops["x"][top] < upper.right - 2)
    through = np.maximum(
        logits((tops["joined_down"][top] + bottoms["joined_up"][bottom]) / 2), 0
    )  # a singer's barlines are never joined
    lone = sum(np.sum(np.delete(marks, paired)["belief"] > 0.7) for marks, paired in ((tops, top), (bottoms, bottom)))
    is_grand = upper.opening_clef() == Kind.G_CLEF and lower.opening_clef() == Kind.F_CLEF
    # Short tunes often have their barlines in line by chance, so that alone never outweighs a plain start.
    return float(
        logits(starts).sum()
        + through.sum()
        + min(0.9 * inner.sum(), 3.5)
        + GRAND_STAFF_LOGIT * is_grand
        - 0.8 * lone
        - 1
    )
