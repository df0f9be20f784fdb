"""A MIDI file of just the pictured passage, in the order of play."""

from pathlib import Path

from scoregaze.export.job import Job, one_file
from scoregaze.reference.excerpt import excerpt


@one_file
def write_excerpt(job: Job, path: Path) -> None:
    path.write_bytes(excerpt(job.midi, [(one.start, one.end) for one in job.alignment.order]))
