"""The sheets, systems, staves and symbols that are detected in one picture."""

from dataclasses import dataclass, field

import numpy as np

from scoregaze import threads
from scoregaze.io.pictures import Picture
from scoregaze.vision import comb, networks
from scoregaze.vision.arranging import arrange
from scoregaze.vision.outline import paper_outline
from scoregaze.vision.staves import read_staves, sharpness
from scoregaze.vision.survey import Survey, close_look, glances, open_pyramid
from scoregaze.vision.systems import DetectedSystem
from scoregaze.vision.tracing import trace_staves
from scoregaze.vision.vocabulary import CLEFS, Kind

READING_SPACE_PX = 10
READING_LEEWAY = 1.42  # so that one of a JPEG's halved sizes always serves
TINY_SPACE_PX = 2.6  # staves this small may be music although no symbol shows
CLEAR_STAFF_SPACES = 150  # with this much staff read, no other way of looking is tried

LEGIBLE_SPACE_PX = 3.8
HALF_SEEN, CLEARLY_SEEN = 0.2, 0.95
LEGIBLE_HEAD_SHARE = 0.62  # of the heads half seen, those seen clearly
LEGIBLE_CLEF_SHARE = 1 / 3
BLURRED, SHARP = 0.3, 0.5  # below the first, the network is sure of heads that it misreads


@dataclass
class DetectedSheet:
    outline: np.ndarray
    systems: list[DetectedSystem]


@dataclass
class Detection:
    sheets: list[DetectedSheet] = field(default_factory=list)
    problem: str | None = "no-staves"  # the key of `PROBLEMS` that says what is wrong with the picture itself


@dataclass
class Stages:
    """What `detect` went through, for debug pictures."""

    survey: Survey | None = None
    grey: np.ndarray | None = None
    to_grey: np.ndarray | None = None


def detect(picture: Picture, stages: Stages | None = None) -> Detection:
    threads.workers().submit(networks.load)  # while the picture is decoded
    pyramid, size = open_pyramid(picture), (picture.width, picture.height)
    best, best_spaces = Detection(), 0.0
    for glance in glances(pyramid):
        survey = close_look(pyramid, glance)
        if not (curves := trace_staves(survey)):
            continue
        space = float(np.median([curve.space for curve in curves]))
        grey, to_grey = pyramid.at(READING_SPACE_PX / space, READING_LEEWAY)
        staves = read_staves(comb.settle(curves, grey, to_grey), grey, to_grey, size)
        spaces = sum(staff.right - staff.left for staff in staves)
        is_tiny = survey.staff_spaces > CLEAR_STAFF_SPACES and space * picture.finest_scale < TINY_SPACE_PX
        if spaces > best_spaces or (not best_spaces and is_tiny):
            sheets = [DetectedSheet(paper_outline(glance, systems, size), systems) for systems in arrange(staves)]
            best, best_spaces = Detection(sheets, _problem(sheets, space * picture.finest_scale, grey, to_grey)), spaces
            if stages:
                stages.survey, stages.grey, stages.to_grey = survey, grey, to_grey
        if spaces > CLEAR_STAFF_SPACES:
            break
    return best


def _problem(sheets: list[DetectedSheet], space_px: float, grey: np.ndarray, to_grey: np.ndarray) -> str | None:
    """`space_px` is the distance between staff lines at the picture's finest."""
    staves = [staff for sheet in sheets for system in sheet.systems for staff in system.staves]
    is_stripes = len(staves) == 1 and not len(staves[0].of_kind(Kind.BARLINE, *CLEFS, belief=0.5))
    if is_stripes:
        return "no-staves"
    beliefs = np.concatenate([[], *(staff.of_kind(Kind.HEAD, belief=HALF_SEEN)["belief"] for staff in staves)])
    has_heads = np.sum(beliefs > CLEARLY_SEEN) > LEGIBLE_HEAD_SHARE * len(beliefs)
    clefs = sum(staff.cut_left or len(staff.of_kind(*CLEFS)) > 0 for staff in staves)
    is_clear = has_heads and clefs > LEGIBLE_CLEF_SHARE * len(staves) and space_px >= LEGIBLE_SPACE_PX
    if not staves or sharpness(staves[len(staves) // 2], grey, to_grey) < (BLURRED if is_clear else SHARP):
        return "unreadable"
    # Moving closer would not help: these may be empty staves, handwriting or tablature.
    return None if has_heads else "no-staves"
