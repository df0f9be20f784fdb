"""A picture of each stage of seeing, for finding out where a page went wrong."""

from collections.abc import Iterator

import cv2
import numpy as np

from scoregaze.drawing import pen
from scoregaze.drawing.overlay import STAFF_COLOURS
from scoregaze.io.pictures import Picture
from scoregaze.vision.detection import Stages, detect
from scoregaze.vision.geometry import transform
from scoregaze.vision.light import ink
from scoregaze.vision.networks import sigmoid
from scoregaze.vision.staves import DetectedStaff, cut_strip
from scoregaze.vision.vocabulary import CELL_PX, LINE_STEPS, STRIP_MIDDLE_PX, STRIP_SPACE_PX, Field, Kind

FIELD_COLOURS = {Field.STAFF: 255, Field.EDGE: 255, Field.PAPER: 110}  # red, green and blue
LINE_POINTS = 60
GAP_COLOUR = (160, 160, 160)
MARKS_ZOOM = 2
SHOWN_BELIEF = 0.1
MARK_PX, NAME_PX = 4, 11


def default_stages(picture: Picture) -> Iterator[tuple[str, np.ndarray]]:
    stages = Stages()
    systems = [system for sheet in detect(picture, stages).sheets for system in sheet.systems]
    if stages.survey is None or stages.grey is None or stages.to_grey is None:
        return
    fields = sigmoid(stages.survey.fields[list(FIELD_COLOURS)]).transpose(1, 2, 0) * list(FIELD_COLOURS.values())
    yield "survey", cv2.resize(fields.astype(np.uint8), None, fx=CELL_PX, fy=CELL_PX)
    canvas = cv2.cvtColor(stages.grey, cv2.COLOR_GRAY2RGB)
    for index, system in enumerate(systems):
        for staff in system.staves:
            lines = transform(stages.to_grey, staff.line(LINE_STEPS, LINE_POINTS)) + 0.5
            pen.lines(canvas, lines.tolist(), 1, STAFF_COLOURS[index % 2])
    yield "staves", canvas
    if staves := [staff for system in systems for staff in system.staves]:
        inks = [ink(cut_strip(staff.curve, stages.grey, stages.to_grey)) for staff in staves]
        strips = [np.clip(255 - 255 * one, 0, 255).astype(np.uint8) for one in inks]
        yield "strips", _stacked(strips)
        yield "marks", _stacked(list(map(_marked, strips, staves, strict=True)))


def _stacked(strips: list[np.ndarray]) -> np.ndarray:
    width = max(strip.shape[1] for strip in strips)
    return np.vstack(
        [
            cv2.copyMakeBorder(one, 0, 2, 0, width - one.shape[1], cv2.BORDER_CONSTANT, value=GAP_COLOUR)
            for one in strips
        ]
    )


def _marked(strip: np.ndarray, staff: DetectedStaff) -> np.ndarray:
    faded = ~(~strip // 2)
    canvas = cv2.cvtColor(cv2.resize(faded, None, fx=MARKS_ZOOM, fy=MARKS_ZOOM), cv2.COLOR_GRAY2RGB)
    for mark in staff.marks[staff.marks["belief"] > SHOWN_BELIEF]:
        x, y = MARKS_ZOOM * STRIP_SPACE_PX * mark["x"], MARKS_ZOOM * (STRIP_MIDDLE_PX + 0.5 - CELL_PX * mark["step"])
        colour = STAFF_COLOURS[int(mark["kind"] != Kind.HEAD)]
        pen.ring(canvas, x, y, MARK_PX, colour, filled=mark["belief"] > 0.5)
        if mark["kind"] not in (Kind.HEAD, Kind.BARLINE, Kind.STAFF_START):
            name = Kind(mark["kind"]).name.lower().removeprefix("key_")
            pen.label(canvas, name, np.array([x, y - NAME_PX]), NAME_PX, colour)
    return canvas
