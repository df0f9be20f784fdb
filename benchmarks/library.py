"""How well and how fast a piece is found among many.

python -m benchmarks.library make SCORES FOLDER SET...   fills FOLDER with 10,000 MIDI files
python -m benchmarks.library run FOLDER SET...           asks for every picture of the labelled sets
"""

import base64
import hashlib
import json
import multiprocessing
import os
import shutil
import statistics
import struct
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import verovio

import scoregaze
from benchmarks.measuring import peak_mb
from scoregaze.reference import load_reference

FILES = 10_000
DIVISION = 480
PASSAGE_QUARTERS = (12, 48)


def _convert(score: Path, folder: Path) -> None:
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none"})
    if toolkit.loadFile(str(score)):
        (folder / f"score-{score.stem}.mid").write_bytes(base64.b64decode(toolkit.renderToMIDI()))


def _track(notes: np.ndarray) -> bytes:
    """From rows of (start, end, pitch). Writing through mido would take ten minutes."""
    ticks = np.rint(np.r_[notes[:, 1], notes[:, 0]] * DIVISION).astype(int)
    order = np.argsort(ticks, kind="stable")
    delta = np.diff(ticks[order], prepend=0)
    pitches, velocities = np.tile(notes[:, 2], 2)[order], np.repeat([0, 70], len(notes))[order]
    events = np.c_[delta >> 14 | 128, delta >> 7 & 127 | 128, delta & 127, 0 * delta + 0x90, pitches, velocities]
    body = (
        events.astype(np.uint8)[np.c_[delta >= 1 << 14, delta >= 1 << 7, np.ones((len(delta), 4), bool)]].tobytes()
        + b"\0\xff\x2f\0"
    )
    return b"MTrk" + struct.pack(">I", len(body)) + body


def _medley(rng: np.random.Generator, pieces: list[np.ndarray]) -> bytes:
    """Passages of real pieces, moved and often mirrored, to the length of a real piece."""
    wanted, now, passages = len(pieces[rng.integers(len(pieces))]), 0, []
    while sum(map(len, passages)) < wanted:
        piece, length = pieces[rng.integers(len(pieces))], rng.integers(*PASSAGE_QUARTERS)
        start = int(piece[rng.integers(len(piece)), 0])
        passage = piece[slice(*np.searchsorted(piece[:, 0], (start, start + length)))] + (
            now - start,
            now - start,
            rng.integers(-5, 6),
            0,
        )
        passage[:, 2] = np.clip(128 - passage[:, 2] if rng.random() < 0.5 else passage[:, 2], 0, 127)
        passages.append(passage)
        now += length
    notes = np.concatenate(passages)
    tracks = [_track(notes[notes[:, 3] == part]) for part in np.unique(notes[:, 3])]
    return b"MThd" + struct.pack(">IHHH", 6, 1, len(tracks), DIVISION) + b"".join(tracks)


def _name(midi: Path) -> str:
    return f"test-{hashlib.sha256(midi.read_bytes()).hexdigest()[:12]}.mid"


def make(scores: Path, folder: Path, sets: list[Path]) -> None:
    folder.mkdir(parents=True)
    for score in sorted([*scores.rglob("*.krn"), *scores.rglob("*.musicxml")]):
        (process := multiprocessing.Process(target=_convert, args=(score, folder))).start()  # Verovio aborts on a few
        process.join()
    notes = [load_reference(path).notes for path in sorted(folder.iterdir())]
    pieces = [np.c_[own["start"], own["end"], own["pitch"], own["part"]] for own in notes]
    for midi in (midi for labelled in sets for midi in labelled.glob("*.mid")):
        shutil.copy(midi, folder / _name(midi))
    real, rng = len(list(folder.iterdir())), np.random.default_rng(0)
    for number in range(FILES - real):
        (folder / f"medley-{number}.mid").write_bytes(_medley(rng, pieces))
    notes_each = np.mean(list(map(len, pieces)))
    print(f"{len(pieces)} scores of {notes_each:.0f} notes on average, {real - len(pieces)} test pieces")


def run(folder: Path, sets: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        for stage in ("built", "loaded"):
            began = time.perf_counter()
            library = scoregaze.Library(folder)
            print(f"{len(library)} files {stage} in {time.perf_counter() - began:.2f} s")
        for labelled in sets:
            cases = [json.loads(path.read_bytes()) for path in sorted(labelled.glob("*.json"))]
            right, named, seconds = 0, 0, []
            for case in cases:
                began = time.perf_counter()
                best = [match.midi.name for match in library.identify(labelled / case["source"])[:1]]
                seconds.append(time.perf_counter() - began)
                right += best == [_name(labelled / case["midi"])]
            for midi in sorted({case["midi"] for case in cases}):
                own = folder / _name(labelled / midi)
                hidden = own.rename(own.with_suffix(".away"))
                try:
                    named += sum(
                        bool(library.identify(labelled / case["source"])) for case in cases if case["midi"] == midi
                    )
                finally:
                    hidden.rename(own)
            library = scoregaze.Library(folder)
            times = f"median {statistics.median(seconds):.3f} s, slowest {max(seconds[1:]):.3f} s"
            print(f"{labelled.name}: {right}/{len(cases)} first; {named} named without the right file; {times}")
        print(f"peak memory {peak_mb():.0f} MB")


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[2:]]
    make(paths[0], paths[1], paths[2:]) if sys.argv[1] == "make" else run(paths[0], paths[1:])
