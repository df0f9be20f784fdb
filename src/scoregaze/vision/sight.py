"""All that is seen in one picture."""

from dataclasses import dataclass, field

import numpy as np

from scoregaze.pictures import Picture
from scoregaze.vision import comb, networks
from scoregaze.vision.curve import Curve
from scoregaze.vision.marks import MARK, Staff, read_staves
from scoregaze.vision.outline import paper_outline
from scoregaze.vision.survey import Pyramid, Survey, close_look, glances, open_pyramid
from scoregaze.vision.systems import System, arrange
from scoregaze.vision.tracing import trace_staves
from scoregaze.vision.vocabulary import Accidental, Kind

READING_SPACE_PX = 10
READING_LEEWAY = 1.42  # so that one of a JPEG's halved sizes always serves
LEAST_SYMBOLS = 2  # ruled paper has none
SHOW_THROUGH_SHARE = 0.33  # a staff this much fainter than the darkest is on the other side of the leaf
TINY_SPACE_PX = 2.6  # staves this small may be music although no symbol shows
TURNING_ODDS = 1.5
CLEAR_STAFF_SPACES = 150  # with this much staff read, no other way of looking is tried


@dataclass
class Leaf:
    outline: np.ndarray
    systems: list[System]


@dataclass
class Sight:
    leaves: list[Leaf] = field(default_factory=list)
    space_px: float | None = None  # between staff lines at the picture's finest, if anything like a staff was seen


@dataclass
class Stages:
    """What `see` went through, for debug pictures."""

    survey: Survey | None = None
    grey: np.ndarray | None = None
    to_grey: np.ndarray | None = None


def see(picture: Picture, stages: Stages | None = None) -> Sight:
    pyramid = open_pyramid(picture)
    best, best_spaces = Sight(), 0.0
    for glance in glances(pyramid):
        survey = close_look(pyramid, glance)
        if not (curves := trace_staves(survey)):
            continue
        space = float(np.median([curve.space for curve in curves]))
        grey, to_grey = pyramid.at(READING_SPACE_PX / space, READING_LEEWAY)
        staves = _read(curves, pyramid, grey, to_grey)
        spaces = sum(staff.right - staff.left for staff in staves)
        is_tiny = survey.staff_spaces > CLEAR_STAFF_SPACES and space * picture.finest_scale < TINY_SPACE_PX
        if spaces > best_spaces or (best.space_px is None and is_tiny):
            leaves = [Leaf(_outline(glance, systems, picture), systems) for systems in arrange(staves)]
            best, best_spaces = Sight(leaves, space * picture.finest_scale), spaces
            if stages:
                stages.survey, stages.grey, stages.to_grey = survey, grey, to_grey
        if spaces > CLEAR_STAFF_SPACES:
            break
    return best


def _read(curves: list[Curve], pyramid: Pyramid, grey: np.ndarray, to_grey: np.ndarray) -> list[Staff]:
    size = (pyramid.picture.width, pyramid.picture.height)

    bands = [comb.cut_band(curve, grey, to_grey) for curve in curves]
    curves = comb.agree_on_vertical(list(map(comb.upright, curves, bands)))

    def read_all(is_turned: bool) -> list[Staff]:
        def read(curve: Curve, band: np.ndarray) -> list[Staff]:
            curve = comb.settle(curve, band)
            return read_staves(curve.turned_over() if is_turned else curve, grey, to_grey, size)

        found = networks.workers().map(read, curves, bands)
        staves = [staff for staves in found for staff in staves if _symbols(staff) >= LEAST_SYMBOLS]
        darkest = max((staff.contrast for staff in staves), default=0)
        return [staff for staff in staves if staff.contrast > SHOW_THROUGH_SHARE * darkest]

    staves = read_all(is_turned=False)
    if _clefs(staves) <= len(staves) / 2:
        turned = read_all(is_turned=True)
        if _uprightness(turned) > TURNING_ODDS * _uprightness(staves):
            return turned
    return staves


def _symbols(staff: Staff) -> int:
    return int(np.sum((staff.marks["belief"] > 0.6) & (staff.marks["kind"] != Kind.STAFF_START)))


def _clefs(staves: list[Staff]) -> int:
    return sum(staff.opening_clef() is not None for staff in staves)


def _uprightness(staves: list[Staff]) -> float:
    """Heads and barlines look the same upside down. Clefs, and the side that accidentals and dots are on, do not."""
    heads = np.concatenate([np.zeros(0, MARK), *(staff.of_kind(Kind.HEAD, belief=0.8) for staff in staves)])
    signs = np.sum(heads["accidental"][:, Accidental.NONE] < 0.05) + np.sum(heads["dotted"] > 0.95)
    return float(1 + 5 * _clefs(staves) + signs)


def _outline(glance: Survey, systems: list[System], picture: Picture) -> np.ndarray:
    staves = [staff for system in systems for staff in system.staves]
    lines = np.array([staff.line(np.array([[2], [-2]]), 5) for staff in staves])
    axes = np.array(
        [np.mean(lines[:, 0, -1] - lines[:, 0, 0], axis=0), np.mean(lines[:, 1] - lines[:, 0], axis=(0, 1))]
    )
    return paper_outline(glance, lines.reshape(-1, 2), axes, (picture.width, picture.height))
