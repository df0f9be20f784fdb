"""Hands an alignment on as a file, in the format that the file's ending names."""

import json
from collections.abc import Callable
from pathlib import Path

from scoregaze.errors import ScoregazeError
from scoregaze.export.files import Outputs
from scoregaze.export.job import Job
from scoregaze.export.overlay import write_overlays

__all__ = ["Job", "writer_for"]


def write_json(job: Job, path: Path) -> list[Path]:
    with job.outputs.writing(path) as (scratch,):
        scratch.write_text(json.dumps(job.alignment.to_dict(), separators=(",", ":")), encoding="utf-8")
    return [path]


WRITERS: dict[str, Callable[[Job, Path], list[Path]]] = {
    ".json": write_json,
    ".png": write_overlays,
    ".jpg": write_overlays,
    ".jpeg": write_overlays,
}


def writer_for(path: Path, outputs: Outputs) -> Callable[[Job], list[Path]]:
    """Checks the path before any work is done. The writer returns the files that it wrote."""
    if (write := WRITERS.get(path.suffix.lower())) is None:
        raise ScoregazeError(f"{path}: the ending must be one of {', '.join(WRITERS)}")
    outputs.check(path)
    return lambda job: write(job, path)
