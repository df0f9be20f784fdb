"""What `Synced.save` does."""

import json
from pathlib import Path

from scoregaze.errors import ScoregazeError
from scoregaze.export.formats import synced_writer_of
from scoregaze.export.job import Job
from scoregaze.export.table import write_notes
from scoregaze.io.outputs import Outputs
from scoregaze.synced import Synced


def save(synced: Synced, path: Path) -> list[Path]:
    write, job = synced_writer_of(path), Job.of(synced.alignment)
    if write is not write_json and not synced.alignment.pages:
        raise ScoregazeError(f"{path}: this export needs the pages, and only the file's notes were given")
    with Outputs([*job.originals.paths, *filter(None, [synced.file.path])]).writing(path) as (scratch,):
        write(job, synced, scratch)
    return [path]


def write_json(_: Job, synced: Synced, path: Path) -> None:
    path.write_text(json.dumps(synced.to_dict(), separators=(",", ":")), encoding="utf-8")


def write_csv(job: Job, synced: Synced, path: Path) -> None:
    def recorded(plays: list[list[float]]) -> tuple[object, ...]:
        times = synced.times_of(plays)
        return *(times[0] if times else ("", "")), " ".join(str(start) for start, _ in times)

    write_notes(job, path, ("recorded_onset", "recorded_release", "all_recorded_onsets"), recorded)
