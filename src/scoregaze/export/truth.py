"""An alignment as a truth file for `scoregaze evaluate`."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from scoregaze.errors import ScoregazeError
from scoregaze.export.job import CREDIT, Job, one_file
from scoregaze.io.outputs import link_from
from scoregaze.reference import load_reference
from scoregaze.result import System
from scoregaze.shapes import staff_space

SLACK_BARS = 0.4


@one_file
def write_truth(job: Job, path: Path) -> None:
    source, *others = {picture.path for _, picture in job.pages()}
    if others:
        raise ScoregazeError("a truth file describes one picture or PDF, so give only one")
    if source is None or job.midi.path is None:
        raise ScoregazeError("a truth file names its picture and MIDI file, so give both as paths")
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
        "source": link_from(path, source),
        "midi": link_from(path, job.midi.path),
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
