"""Picture files: the overlay, and the stages for `--debug`."""

from pathlib import Path

from PIL import Image

from scoregaze import baselines
from scoregaze.drawing.overlay import overlay
from scoregaze.drawing.stages import default_stages
from scoregaze.export.job import Job
from scoregaze.io.originals import Originals
from scoregaze.io.outputs import make_folder
from scoregaze.result import Alignment

SAVING = {"quality": 90, "compress_level": 2}  # of JPEG and PNG


def write_overlays(job: Job, path: Path) -> list[Path]:
    """One picture for each page that matched. With several pages, the page's number goes before the ending."""
    pages = job.pages()
    matched = {
        path.with_stem(f"{path.stem}-{number}") if len(pages) > 1 else path: (page, picture)
        for number, (page, picture) in enumerate(pages, 1)
        if not page.problem
    }
    with job.outputs.writing(*matched) as scratches:
        for scratch, (page, picture) in zip(scratches, matched.values(), strict=True):
            Image.fromarray(overlay(page, picture)).save(scratch, None, **SAVING)
    return list(matched)


def write_stages(alignment: Alignment, folder: Path, method: str) -> None:
    job = Job(alignment, alignment.originals or Originals())
    make_folder(folder)
    stages = default_stages if method == "default" else baselines.stages
    for number, (page, picture) in enumerate(job.pages(), 1):
        for order, (name, pixels) in enumerate([*stages(picture), ("notes", overlay(page, picture))], 1):
            with job.outputs.writing(folder / f"page{number}-{order}-{name}.png") as (scratch,):
                Image.fromarray(pixels).save(scratch, None, **SAVING)
