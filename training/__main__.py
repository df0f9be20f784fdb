"""Rebuilds the shipped networks. Everything is made in FOLDER, and a stopped run goes on where it was."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

import scoregaze.vision
from scoregaze.networks import shipped
from training.sound.instruments import soundfonts_in

# The shares of the time that each network gets, on engraved pages and then on all pages.
SCHEDULE = {"staves": (0.08, 0.14), "marks": (0.29, 0.46), "numbers": (0.02, 0.01)}
NOTES_SHARE, NOTES_RATE = 0.15, 0.008  # of the same time, on top of it
REAL_SHARE = 0.35  # of the examples, once there are real ones
MIXED_RATE = 0.002
PROGRAMS = ("fluidsynth", "espeak-ng")
CHECKPOINTS = Path(__file__).with_name("checkpoints")
PACKAGE = Path(scoregaze.vision.__file__).parent
# Without these, the allocator hands every example's memory back to the system, and training takes half as long again.
KEEP_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": "1000000000",
    "MALLOC_TRIM_THRESHOLD_": "2000000000",
    "OPENBLAS_NUM_THREADS": "1",
}


def _run(module: str, *arguments: object, **variables: str) -> None:
    if subprocess.run([sys.executable, "-m", module, *map(str, arguments)], env=os.environ | variables).returncode:
        sys.exit(f"{module} failed")


def _make_pages(module: str, source: Path, folder: Path, weights: Path = PACKAGE) -> Path:
    if not folder.exists():
        _run(f"training.engraving.{module}", source, folder.with_suffix(".part"), SCOREGAZE_WEIGHTS=str(weights))
        folder.with_suffix(".part").rename(folder)
    return folder


def _train(stage: int, output: Path, minutes: float, shares: dict[Path, float], *options: object) -> Path:
    pages = [part for folder, share in shares.items() for part in ("--pages", folder, share)]
    for name, time_shares in SCHEDULE.items():
        own_minutes = minutes * time_shares[stage]
        _run("training.networks.fit", output, name, "--minutes", own_minutes, *pages, *options, **KEEP_MEMORY)
        _run("training.networks.deploy", output / f"{name}.pt", *shares)
    return output


def rebuild(scores: Path, scans: Path, plates: Path, folder: Path, minutes: float, go_on: bool) -> Path:
    """Returns the folder of the final weights."""
    engraved = _make_pages("engrave", scores, folder / "engraved")
    start, labeller = CHECKPOINTS, PACKAGE
    if not go_on:
        start = labeller = _train(0, folder / "engraved-only", minutes, {engraved: 1})
    real = [
        _make_pages(name, source, folder / name, labeller) for name, source in (("scans", scans), ("plates", plates))
    ]
    shares = {engraved: 1 - REAL_SHARE} | dict.fromkeys(real, REAL_SHARE / len(real))
    return _train(1, folder / "final", minutes, shares, "--start", start, "--rate", MIXED_RATE)


def rebuild_notes(scores: Path, sounds: Path, folder: Path, output: Path, minutes: float, go_on: bool) -> None:
    _run("training.sound.clips", scores, sounds, clips := folder / "clips")
    options = ["--start", CHECKPOINTS, "--rate", NOTES_RATE / 2] if go_on else ["--rate", NOTES_RATE]
    _run("training.networks.fit", output, "notes", "--minutes", minutes, "--pages", clips, 1, *options, **KEEP_MEMORY)
    _run("training.networks.deploy", output / "notes.pt", clips)


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    for name in ("scores", "scans", "plates", "folder"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    parser.add_argument("--minutes", type=float, default=600, help="to spend on the networks that see")
    parser.add_argument("--sounds", type=Path, default="/usr/share/sounds/sf2", help="SoundFonts and piano samples")
    parser.add_argument("--go-on", action="store_true", help="start from the shipped weights, not from nothing")
    parser.add_argument("--trial", action="store_true", help="leave the shipped weights as they are")
    given = parser.parse_args()
    # The sound comes last, after hours.
    if not soundfonts_in(given.sounds):
        parser.error(f"{given.sounds} has no SoundFont: install one, or give its folder as --sounds")
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        parser.error(f"not on PATH: {', '.join(missing)}")
    final = rebuild(given.scores, given.scans, given.plates, given.folder, given.minutes, given.go_on)
    rebuild_notes(given.scores, given.sounds, given.folder, final, NOTES_SHARE * given.minutes, given.go_on)
    for name in () if given.trial else (*SCHEDULE, "notes"):
        shutil.copy(final / f"{name}.onnx", shipped(name))
        shutil.copy(final / f"{name}.pt", CHECKPOINTS)
