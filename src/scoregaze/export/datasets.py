"""An alignment as labels for others' work: COCO for detectors, and truth files for `scoregaze evaluate`."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from scoregaze.errors import ScoregazeError
from scoregaze.export.job import Job, one_file
from scoregaze.reference import load_reference
from scoregaze.result import Point, System
from scoregaze.shapes import head_box, staff_space

CATEGORIES = ("notehead-filled", "notehead-hollow", "measure", "staff")
CREDIT = "model-labelled by scoregaze"
SLACK_BARS = 0.4


def _beside(path: Path, other: Path) -> str:
    return Path(os.path.relpath(other.resolve(), path.resolve().parent)).as_posix()


@one_file
def write_coco(job: Job, path: Path) -> None:
    if len(job.sources) != len(job.alignment.pages) or any(page.unit != "px" for page in job.alignment.pages):
        raise ScoregazeError("COCO needs one picture file for each page, not a PDF or a TIFF of several")
    images = []
    annotations: list[dict[str, Any]] = []
    for image, (page, source) in enumerate(zip(job.alignment.pages, job.sources, strict=True), 1):
        images.append({"id": image, "file_name": _beside(path, source), "width": page.width, "height": page.height})
        for category, outline, attributes in (shape for system in page.systems for shape in _shapes(system)):
            low, high = np.clip([np.min(outline, axis=0), np.max(outline, axis=0)], 0, (page.width, page.height))
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": image,
                    "category_id": CATEGORIES.index(category) + 1,
                    "bbox": np.r_[low, high - low].round(1).tolist(),
                    "area": round(float(np.prod(high - low)), 1),
                    "segmentation": [np.ravel(outline).round(1).tolist()],
                    "iscrowd": 0,
                    "attributes": attributes,
                }
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(CATEGORIES, 1)]
    path.write_text(
        json.dumps(
            {"info": {"description": CREDIT}, "images": images, "categories": categories, "annotations": annotations}
        ),
        encoding="utf-8",
    )


def _shapes(system: System) -> list[tuple[str, list[Point], dict[str, Any]]]:
    shapes: list[tuple[str, list[Point], dict[str, Any]]] = [
        ("staff", staff.lines[0] + staff.lines[4][::-1], {}) for staff in system.staves
    ]
    shapes += [("measure", measure.outline, {"number": measure.number}) for measure in system.measures]
    for note in system.notes:
        left, top, right, bottom = head_box(note)
        category = "notehead-hollow" if note.value in ("whole", "half") else "notehead-filled"
        shapes.append(
            (
                category,
                [[left, top], [right, top], [right, bottom], [left, bottom]],
                {"pitch": note.pitch, "name": note.name, "onset": note.onset},
            )
        )
    return shapes


@one_file
def write_truth(job: Job, path: Path) -> None:
    if len(job.sources) > 1:
        raise ScoregazeError("a truth file describes one picture or PDF, so give only one")
    pages = [
        {
            "index": index,
            "width": page.width,
            "height": page.height,
            "systems": [_true_system(system) for system in page.systems if system.start is not None],
        }
        for index, page in enumerate(job.alignment.pages)
        if not page.problem
    ]
    end_sec = float(load_reference(job.midi).notes["end_sec"].max())
    truth = {
        "format": 1,
        "labels": CREDIT,
        "source": _beside(path, job.sources[0]),
        "midi": _beside(path, job.midi),
        "ends_at": end_sec,
        "pages": pages,
    }
    path.write_text(json.dumps(truth), encoding="utf-8")


def _true_system(system: System) -> dict[str, Any]:
    top, bottom = np.array(system.staves[0].lines), np.array(system.staves[-1].lines)
    bars_sec = [end - start for measure in system.measures for start, end in measure.passes]
    truth = {
        "outline": np.r_[2 * top[0] - top[4], (2 * bottom[4] - bottom[0])[::-1]].round(1).tolist(),
        "whole": True,
        "space": round(staff_space(system), 2),
        "spans": [[system.start, system.end]],
        "slack": round(SLACK_BARS * float(np.median(bars_sec)), 3),
        "staves": [staff.lines[2] for staff in system.staves],
        "notes": [{"x": note.x, "y": note.y, "pitch": note.pitch} for note in system.notes],
    }
    bars = [system.first_measure, system.last_measure]
    return truth if None in bars else truth | {"measures": bars}
