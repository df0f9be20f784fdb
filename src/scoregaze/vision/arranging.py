"""Groups staves into the sheets of paper that they are printed on, and into systems."""

import itertools
from typing import NamedTuple

import numpy as np

from scoregaze.vision.staves import DetectedStaff
from scoregaze.vision.systems import DetectedSystem, climb
from scoregaze.vision.vocabulary import Kind

# Sheets
SAME_STAFF_SPACES = 3
BEAMS_SPACES = 7
SIDE_BY_SIDE_SLOPE = 0.025  # of two staves about as high, the left is first
SLIVER_SHARE = 0.45  # a facing page with less than this of its width in the picture is not read

# Lining up two staves
NEIGHBOUR_SPACES = 32  # staves further apart than this are never of one system
RUNGS = 12
LINE_BELIEF = 0.3
WORST_SHEAR_SPACES = 2.5
SHEAR_SPREAD_SPACES = 0.5
SAME_BARLINE_SPACES = 1.0

# The evidence that two staves are of one system, in logits
APART_LOGIT = -1
BELIEF_DOUBT = 0.02
START_SPACES, END_SPACES = 1.5, 2
IN_LINE_LOGIT = 0.9  # for each barline
MOST_IN_LINE_LOGIT = 3.5  # short tunes often have theirs in line by chance, so this never outweighs a plain start
LEAST_UNEVEN_BARS = 4
CHANCE_SPREAD_SPACES = 1.0  # bars that differ in width by no more than this line up by chance
SAME_NOTES_SHARE = 0.8
LONE_BARLINE_BELIEF = 0.7
LONE_BARLINE_LOGIT = -0.8
GRAND_STAFF_LOGIT = 2
LEAST_LINED_UP, LINED_UP_LOGIT = 2, 6  # a treble staff over a bass staff with the same barlines needs no brace
USUAL_SIZE_LOGIT = 7


class _Link(NamedTuple):
    logit: float  # that two staves are of one system
    ladder: np.ndarray  # some x on the lower, and the x straight above on the upper


def arrange(staves: list[DetectedStaff]) -> list[list[DetectedSystem]]:
    """The sheets from left to right, each with its systems from the top."""
    sheets = [_systems(sheet) for sheet in _sheets(staves)]
    widths = [max(system.ends[1] - system.ends[0] for system in sheet) for sheet in sheets]
    return [
        sheet
        for sheet, width in zip(sheets, widths, strict=True)
        if width > SLIVER_SHARE * max(widths) or not _is_cut(sheet)
    ]


def _is_cut(sheet: list[DetectedSystem]) -> bool:
    return bool(np.mean([staff.cut_left or staff.cut_right for system in sheet for staff in system.staves]) > 0.5)


def _sheets(staves: list[DetectedStaff]) -> list[list[DetectedStaff]]:
    """Staves that stand over each other, top first."""
    if not staves:
        return []
    centres = np.array([staff.curve.point((staff.left + staff.right) / 2) for staff in staves])
    # [a, b]: the centre of b, as a place on a.
    xs, steps = np.array([staff.curve.place(centres) for staff in staves]).swapaxes(0, 1)
    lefts, rights = np.array([(staff.left, staff.right) for staff in staves]).T
    over, lengths = (xs > lefts[:, None]) & (xs < rights[:, None]), rights - lefts
    # A row of beams beside a staff can look like a short one without a clef.
    is_beams = (lengths < lengths[:, None] / 2) & [staff.opening_clef is None for staff in staves]
    too_near = np.abs(steps) / 2 < np.where(is_beams, BEAMS_SPACES, SAME_STAFF_SPACES)
    doubled = (over & too_near & (lengths[:, None] > lengths)).any(axis=0)
    linked = (over | over.T) & ~doubled & ~doubled[:, None]
    for _ in range(len(staves).bit_length()):
        linked = linked @ linked
    sheets = []
    for members in {tuple(np.flatnonzero(row)) for row in linked[~doubled]}:
        longest = max(members, key=lengths.__getitem__)
        depths = SIDE_BY_SIDE_SLOPE * xs[longest] - steps[longest] / 2
        sheets.append((xs[lengths.argmax(), longest], [staves[one] for one in sorted(members, key=depths.__getitem__)]))
    return [sheet for _, sheet in sorted(sheets, key=lambda pair: pair[0])]


def _systems(staves: list[DetectedStaff]) -> list[DetectedSystem]:
    links = [_link(*pair) for pair in itertools.pairwise(staves)]
    logits = np.array([-np.inf, *(link.logit for link in links), -np.inf])
    # Blur hides the thin lines between staves, but a page's systems are mostly all of one size.
    starts = np.flatnonzero(logits < 0)
    sizes = np.diff(starts)
    logits[starts[1:-1][sizes[:-1] + sizes[1:] == np.bincount(sizes, sizes).argmax()]] += USUAL_SIZE_LOGIT
    systems = []
    for first, stop in itertools.pairwise(np.flatnonzero(logits < 0).tolist()):
        ladders = [np.zeros((2, 1))]
        for _, (own, above) in links[first : stop - 1]:
            ladders.append(np.array([own, climb(ladders[-1], above)]))
        systems.append(DetectedSystem(staves[first:stop], ladders))
    return systems


def _link(upper: DetectedStaff, lower: DetectedStaff) -> _Link:
    tops, bottoms = (staff.of_kind(Kind.BARLINE, Kind.STAFF_START, belief=LINE_BELIEF) for staff in (upper, lower))
    own = np.sort(np.concatenate([np.linspace(lower.left, lower.right, RUNGS), bottoms["x"]]))
    above, steps = upper.curve.place(lower.curve.point(own))
    if not SAME_STAFF_SPACES < -steps[len(steps) // 2] / 2 < NEIGHBOUR_SPACES:
        return _Link(-np.inf, np.array([own, above]))
    # Perspective shears one staff against the other; the lines that they share say by how much.
    errors = tops["x"][:, None] - np.interp(bottoms["x"], own, above)
    top, bottom = np.nonzero(np.abs(errors - _commonest(errors)) < SAME_BARLINE_SPACES)
    if len(top):
        above += np.interp(own, bottoms["x"][bottom], errors[top, bottom])
    return _Link(_joining_logit(upper, lower, tops, bottoms, top, bottom), np.array([own, above]))


def _commonest(errors: np.ndarray) -> float:
    plausible = errors[np.abs(errors) < WORST_SHEAR_SPACES]
    support = np.exp(-0.5 * ((plausible[:, None] - plausible) / SHEAR_SPREAD_SPACES) ** 2).sum(axis=1)
    return float(plausible[support.argmax()]) if len(plausible) else 0


def _logits(beliefs: np.ndarray) -> np.ndarray:
    return np.log((beliefs + BELIEF_DOUBT) / (1 + BELIEF_DOUBT - beliefs))


def _joining_logit(
    upper: DetectedStaff,
    lower: DetectedStaff,
    tops: np.ndarray,
    bottoms: np.ndarray,
    top: np.ndarray,
    bottom: np.ndarray,
) -> float:
    """`top` and `bottom` pair the vertical lines of the two staves."""
    downward, upward = tops["joined_down"], bottoms["joined_up"]
    starts = (downward[tops["x"] < upper.left + START_SPACES], upward[bottoms["x"] < lower.left + START_SPACES])
    through = np.maximum(_logits((downward[top] + upward[bottom]) / 2), 0)  # a singer's barlines are never joined
    paired_x = tops["x"][top]
    in_line = np.count_nonzero((paired_x > upper.left + START_SPACES) & (paired_x < upper.right - END_SPACES))
    unpaired = np.concatenate([np.delete(tops["belief"], top), np.delete(bottoms["belief"], bottom)])
    lone = np.count_nonzero(unpaired > LONE_BARLINE_BELIEF)
    lined_up = min(IN_LINE_LOGIT * in_line, MOST_IN_LINE_LOGIT)
    uneven = _uneven_bars_logit(upper, lower, paired_x[paired_x > upper.left + START_SPACES], len(unpaired))
    if (upper.opening_clef, lower.opening_clef) == (Kind.G_CLEF, Kind.F_CLEF):
        lined_up += GRAND_STAFF_LOGIT + LINED_UP_LOGIT * (in_line >= LEAST_LINED_UP and not lone)
    elif upper.cut_left and not through.any() and np.sum(tops["joined_up"] > 0.5) > len(tops) / 2:
        lined_up, uneven = 0, uneven * (not lone)  # barlines that come down from above and stop here end a system
    joined = _logits(np.concatenate(starts)).sum() + through.sum()
    return float(APART_LOGIT + joined + lined_up + uneven + LONE_BARLINE_LOGIT * lone)


def _uneven_bars_logit(upper: DetectedStaff, lower: DetectedStaff, paired_x: np.ndarray, unpaired: int) -> float:
    """Bars of unlike widths line up only by design, or where a line of music is printed twice."""
    widths = np.diff(paired_x)
    if len(widths) < LEAST_UNEVEN_BARS + unpaired:
        return 0
    few, many = sorted(len(staff.of_kind(Kind.HEAD, belief=0.5)) for staff in (upper, lower))
    if few > SAME_NOTES_SHARE * many and upper.opening_clef == lower.opening_clef:
        return 0
    return (len(widths) - unpaired) * float(
        np.log(max(np.mean(np.abs(widths - np.median(widths))) / CHANCE_SPREAD_SPACES, 1))
    )
