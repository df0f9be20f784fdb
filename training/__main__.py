"""Rebuilds the shipped networks: python -m training SCORES SCANS FOLDER

Everything is made in FOLDER. A stopped run goes on where it was.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

import scoregaze.vision

# Steps on engraved pages alone; then steps, and the share of real scans, for the second stage.
SCHEDULE = {"staves": (9000, 18000, 0.25), "marks": (9000, 30000, 0.35)}
SECOND_RATE = 0.003
# Without these, the allocator hands every example's memory back to the system, and training takes half as long again.
KEEP_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": "1000000000",
    "MALLOC_TRIM_THRESHOLD_": "2000000000",
    "OPENBLAS_NUM_THREADS": "1",
}


def _run_together(*commands: list[object], **variables: str) -> None:
    running = [
        subprocess.Popen([sys.executable, "-m", *map(str, command)], env=os.environ | variables) for command in commands
    ]
    if any([process.wait() for process in running]):  # noqa: C419 (every one is waited for)
        sys.exit("a stage of training failed")


def _make_pages(module: str, source: Path, folder: Path, **variables: str) -> None:
    if not folder.exists():
        _run_together([module, source, folder.with_suffix(".part")], **variables)
        folder.with_suffix(".part").rename(folder)


def rebuild(scores: Path, scans: Path, folder: Path, share_of_steps: float) -> None:
    engraved, labelled, first, second = (folder / name for name in ("engraved", "scans", "engraved-only", "final"))
    for weights in (first, second):
        weights.mkdir(parents=True, exist_ok=True)
    _make_pages("training.engrave", scores, engraved)
    fits = [
        ["training.fit", name, first / name, "--pages", engraved, 1, "--steps", round(steps * share_of_steps)]
        for name, (steps, _, _) in SCHEDULE.items()
    ]
    _run_together(*fits, **KEEP_MEMORY)
    _make_pages("training.scans", scans, labelled, SCOREGAZE_WEIGHTS=str(first))
    fits = [
        [
            "training.fit",
            name,
            second / name,
            "--start",
            first / f"{name}.pt",
            "--rate",
            SECOND_RATE,
            "--steps",
            round(steps * share_of_steps),
            "--pages",
            engraved,
            1 - share,
            "--pages",
            labelled,
            share,
        ]
        for name, (_, steps, share) in SCHEDULE.items()
    ]
    _run_together(*fits, **KEEP_MEMORY)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("scores", "scans", "folder"):
        parser.add_argument(name, type=Path)
    parser.add_argument(
        "--trial", type=float, metavar="SHARE", help="take this share of the steps, and leave the package as it is"
    )
    given = parser.parse_args()
    rebuild(given.scores, given.scans, given.folder, given.trial or 1)
    for name in SCHEDULE if not given.trial else ():
        shutil.copy(given.folder / "final" / f"{name}.onnx", Path(scoregaze.vision.__file__).parent)
