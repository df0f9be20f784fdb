"""The whole alignment as JSON."""

from pathlib import Path

from scoregaze.export.job import Job, one_file


@one_file
def write_json(job: Job, path: Path) -> None:
    path.write_text(job.alignment.to_json(), encoding="utf-8")
