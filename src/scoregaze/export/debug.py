"""A picture of each stage, for finding out where a page went wrong."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from scoregaze.export.files import make_folder
from scoregaze.export.job import Job
from scoregaze.export.overlay import STAFF_COLOURS, overlay
from scoregaze.pictures import Picture
from scoregaze.vision.light import ink
from scoregaze.vision.marks import Staff, cut_strip
from scoregaze.vision.networks import sigmoid
from scoregaze.vision.sight import Stages, see
from scoregaze.vision.survey import transform
from scoregaze.vision.vocabulary import CELL_PX, STRIP_MIDDLE_PX, STRIP_SPACE_PX, Field, Kind

MARKS_ZOOM = 2


def default_stages(picture: Picture) -> Iterator[tuple[str, np.ndarray]]:
    stages = Stages()
    systems = [system for leaf in see(picture, stages).leaves for system in leaf.systems]
    if stages.survey is None or stages.grey is None or stages.to_grey is None:
        return
    fields = sigmoid(stages.survey.fields[[Field.STAFF, Field.EDGE, Field.PAPER]]).transpose(1, 2, 0) * (255, 255, 110)
    yield "survey", cv2.resize(fields.astype(np.uint8), None, fx=CELL_PX, fy=CELL_PX)
    canvas = cv2.cvtColor(stages.grey, cv2.COLOR_GRAY2RGB)
    for index, system in enumerate(systems):
        lines = [
            np.rint(transform(stages.to_grey, staff.line(step, 60))).astype(np.int32)
            for staff in system.staves
            for step in (4, 2, 0, -2, -4)
        ]
        cv2.polylines(canvas, lines, False, STAFF_COLOURS[index % 2], 1, cv2.LINE_AA)
    yield "staves", canvas
    if staves := [staff for system in systems for staff in system.staves]:
        strips = [
            np.clip(255 - 255 * ink(cut_strip(staff.curve, stages.grey, stages.to_grey)), 0, 255).astype(np.uint8)
            for staff in staves
        ]
        yield "strips", _stacked(strips)
        yield "marks", _stacked([_marked(strip, staff) for strip, staff in zip(strips, staves, strict=True)])


def _stages(picture: Picture, method: str) -> Iterator[tuple[str, np.ndarray]]:
    if method == "default":
        return default_stages(picture)
    from scoregaze import paper

    return paper.stages(picture)


def write_stages(job: Job, folder: Path, method: str) -> None:
    make_folder(folder)
    for number, (page, picture) in enumerate(zip(job.alignment.pages, job.pictures(), strict=True), 1):
        for order, (name, pixels) in enumerate([*_stages(picture, method), ("notes", overlay(page, picture))], 1):
            with job.outputs.writing(folder / f"page{number}-{order}-{name}.png") as (scratch,):
                Image.fromarray(pixels).save(scratch, compress_level=2)


def _stacked(strips: list[np.ndarray]) -> np.ndarray:
    width = max(strip.shape[1] for strip in strips)
    return np.vstack(
        [
            cv2.copyMakeBorder(strip, 0, 2, 0, width - strip.shape[1], cv2.BORDER_CONSTANT, value=(160,) * 3)
            for strip in strips
        ]
    )


def _marked(strip: np.ndarray, staff: Staff) -> np.ndarray:
    canvas = cv2.cvtColor(cv2.resize(strip // 2 + 128, None, fx=MARKS_ZOOM, fy=MARKS_ZOOM), cv2.COLOR_GRAY2RGB)
    for mark in staff.marks[staff.marks["belief"] > 0.1]:
        centre = (
            round(MARKS_ZOOM * STRIP_SPACE_PX * mark["x"]),
            round(MARKS_ZOOM * (STRIP_MIDDLE_PX + 0.5 - CELL_PX * mark["step"])),
        )
        colour = STAFF_COLOURS[int(mark["kind"] != Kind.HEAD)]
        cv2.circle(canvas, centre, 4, colour, -1 if mark["belief"] > 0.5 else 1, cv2.LINE_AA)
        if mark["kind"] not in (Kind.HEAD, Kind.BARLINE, Kind.STAFF_START):
            label = Kind(mark["kind"]).name.lower().removeprefix("key_")
            cv2.putText(
                canvas, label, (centre[0] + 5, centre[1]), cv2.FONT_HERSHEY_SIMPLEX, 0.35, colour, 1, cv2.LINE_AA
            )
    return canvas
