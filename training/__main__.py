"""Rebuilds the shipped networks. Everything is made in FOLDER, and a stopped run goes on where it was."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import scoregaze.vision


class Schedule(NamedTuple):
    engraved_steps: int
    mixed_steps: int
    scans_share: float  # of the examples in the mixed stage


SCHEDULES = {"staves": Schedule(9000, 18000, 0.25), "marks": Schedule(9000, 38000, 0.32)}
MIXED_RATE = 0.002
CHECKPOINTS = Path(__file__).with_name("checkpoints")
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
    if sum(process.wait() != 0 for process in running):
        sys.exit("a stage of training failed")


def _make_pages(module: str, source: Path, folder: Path, **variables: str) -> Path:
    if not folder.exists():
        _run_together([module, source, folder.with_suffix(".part")], **variables)
        folder.with_suffix(".part").rename(folder)
    return folder


def _fit(output: Path, steps: float, shares: dict[Path, float], *options: object) -> list[object]:
    output.parent.mkdir(parents=True, exist_ok=True)
    pages = [part for folder, share in shares.items() for part in ("--pages", folder, share)]
    return ["training.networks.fit", output.name, output, "--steps", max(round(steps), 1), *pages, *options]


def rebuild(scores: Path, scans: Path, folder: Path, go_on: bool, share_of_steps: float) -> Path:
    """Returns the folder of the final weights."""
    engraved = _make_pages("training.engraving.engrave", scores, folder / "engraved")
    start, labeller = CHECKPOINTS, Path(scoregaze.vision.__file__).parent
    if not go_on:
        start = labeller = folder / "engraved-only"
        fits = [
            _fit(start / name, own.engraved_steps * share_of_steps, {engraved: 1}) for name, own in SCHEDULES.items()
        ]
        _run_together(*fits, **KEEP_MEMORY)
    labelled = _make_pages("training.engraving.scans", scans, folder / "scans", SCOREGAZE_WEIGHTS=str(labeller))
    fits = []
    for name, own in SCHEDULES.items():
        shares = {engraved: 1 - own.scans_share, labelled: own.scans_share}
        options = ("--start", start / f"{name}.pt", "--rate", MIXED_RATE)
        fits.append(_fit(folder / "final" / name, own.mixed_steps * share_of_steps, shares, *options))
    _run_together(*fits, **KEEP_MEMORY)
    return folder / "final"


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    for name in ("scores", "scans", "folder"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--go-on", action="store_true", help="start from the shipped weights, not from nothing")
    parser.add_argument("--trial", type=float, metavar="SHARE", help="take this share of the steps, and ship nothing")
    given = parser.parse_args()
    final = rebuild(given.scores, given.scans, given.folder, given.go_on, given.trial or 1)
    for name in SCHEDULES if not given.trial else ():
        shutil.copy(final / f"{name}.onnx", Path(scoregaze.vision.__file__).parent)
        shutil.copy(final / f"{name}.pt", CHECKPOINTS)
