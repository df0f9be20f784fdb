"""An alignment as COCO labels, for training detectors."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from scoregaze.export.job import CREDIT, Job
from scoregaze.io.outputs import link_from
from scoregaze.result import Page, Point, System
from scoregaze.shapes import head_box

CATEGORIES = ("notehead-filled", "notehead-hollow", "measure", "staff")
PDF_PIXELS_PER_PT = 300 / 72
COPY_QUALITY = 95


def write_coco(job: Job, path: Path) -> list[Path]:
    """Some loaders apply an orientation tag and some do not, and few read HEIC or PDF: such pages get a plain copy."""
    pages = job.pages()
    copies = {
        number: path.with_name(f"{path.stem}.page{number}.jpg")
        for number, (_, picture) in enumerate(pages, 1)
        if not (picture.is_plain and picture.path)
    }
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    with job.outputs.writing(path, *copies.values()) as (scratch, *scratch_copies):
        for number, (page, picture) in enumerate(pages, 1):
            if picture.is_plain and picture.path:
                name, width, height = link_from(path, picture.path), page.width, page.height
            else:
                copy = Image.fromarray(picture.pixels(PDF_PIXELS_PER_PT if page.unit == "pt" else 1, "RGB"))
                copy.save(scratch_copies.pop(0), quality=COPY_QUALITY)
                name, width, height = copies[number].name, copy.width, copy.height
            images.append({"id": number, "file_name": name, "width": width, "height": height})
            for annotation in _annotations(page, np.array([width, height])):
                annotations.append({"id": len(annotations) + 1, "image_id": number} | annotation)
        categories = [{"id": number, "name": name} for number, name in enumerate(CATEGORIES, 1)]
        labels = {"images": images, "categories": categories, "annotations": annotations}
        scratch.write_text(json.dumps({"info": {"description": CREDIT}} | labels), encoding="utf-8")
    return [path, *copies.values()]


def _annotations(page: Page, size_px: np.ndarray) -> Iterator[dict[str, Any]]:
    for category, outline, attributes in (shape for system in page.systems for shape in _shapes(system)):
        outline_px = np.array(outline) * size_px / (page.width, page.height)
        low, high = np.clip([outline_px.min(axis=0), outline_px.max(axis=0)], 0, size_px)
        yield {
            "category_id": CATEGORIES.index(category) + 1,
            "bbox": np.r_[low, high - low].round(1).tolist(),
            "area": round(float(np.prod(high - low)), 1),
            "segmentation": [outline_px.ravel().round(1).tolist()],
            "iscrowd": 0,
            "attributes": attributes,
        }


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
