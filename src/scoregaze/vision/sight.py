"""All that is seen in one picture."""

from dataclasses import dataclass, field

import numpy as np

from scoregaze.pictures import Picture
from scoregaze.vision import comb, networks
from scoregaze.vision.curve import Curve
from scoregaze.vision.marks import Staff, read_staves
from scoregaze.vision.outline import paper_outline
from scoregaze.vision.survey import Pyramid, Survey, close_look, glances, open_pyramid
from scoregaze.vision.systems import System, arrange
from scoregaze.vision.tracing import trace_staves
from scoregaze.vision.vocabulary import Kind

READING_SPACE_PX = 10
READING_LEEWAY = 1.42  # so that one of a JPEG's halved sizes always serves
LEAST_SYMBOLS = 2  # ruled paper has none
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
        if spaces > best_spaces or best.space_px is None:
            leaves = [Leaf(_outline(glance, systems, picture), systems) for systems in arrange(staves)]
            best, best_spaces = Sight(leaves, space * picture.finest_scale), spaces
            if stages:
                stages.survey, stages.grey, stages.to_grey = survey, grey, to_grey
        if spaces > CLEAR_STAFF_SPACES:
            break
    return best


def _read(curves: list[Curve], pyramid: Pyramid, grey: np.ndarray, to_grey: np.ndarray) -> list[Staff]:
    size = (pyramid.picture.width, pyramid.picture.height)

    def read_all(curves: list[Curve]) -> list[Staff]:
        found = networks.workers().map(
            lambda curve: read_staves(comb.settle(curve, grey, to_grey), grey, to_grey, size), curves
        )
        return [staff for staves in found for staff in staves]

    staves = read_all(curves)
    if sum(staff.inverted * (staff.right - staff.left) for staff in staves) > 0:
        staves = read_all([curve.turned_over() for curve in curves])
    return [
        staff
        for staff in staves
        if np.sum((staff.marks["belief"] > 0.6) & (staff.marks["kind"] != Kind.STAFF_START)) >= LEAST_SYMBOLS
    ]


def _outline(glance: Survey, systems: list[System], picture: Picture) -> np.ndarray:
    points = [
        staff.line(step, 5) for system in systems for staff, step in ((system.staves[0], 6), (system.staves[-1], -6))
    ]
    return paper_outline(glance, np.concatenate(points), (picture.width, picture.height))
