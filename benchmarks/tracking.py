"""Measures the tracker on simulated clips: `python -m benchmarks.tracking --help`."""

import contextlib
import itertools
import json
import mmap
import pickle
import time
from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np

from scoregaze import Tracker
from scoregaze.processes import short_pauses
from training.camera import clips_scripts as scripts
from training.camera.clips import FPS, Clip, Print
from training.camera.clips_truth import Tally, made_up_piece

SPACE_PX = 6  # an A4 page that is a third of the frame wide
BARS = 110  # four pages
EVENTS_SEC = {
    "first notes": scripts.ARRIVAL_SEC,
    "back from keys": scripts.RETURN_SEC,
    "new page": scripts.TURNED_SEC,
    "turned back": scripts.TURNED_BACK_SEC,
}
PHOTO_HEIGHT_PX = 1500  # in the frame, so that the camera sees most of a photo

seed_option = click.option("--seed", default=100, help="Of the music, the scene and the motion.")


@click.group(help=__doc__)
def main() -> None:
    pass


def play(clip: Clip, midi: bytes, live: bool = False) -> tuple[Tally, int]:
    """The tally and the number of readings. Live, frames come at their own pace, and waiting counts as latency."""
    frames, answers = [frame[..., 0].copy() for frame in clip], []
    with Tracker(midi, live) as tracker, short_pauses() if live else contextlib.nullcontext():
        began = time.perf_counter()
        for index, grey in enumerate(frames):
            rgb = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
            due = began + (index + 1) / FPS if live else time.perf_counter()
            time.sleep(max(due - time.perf_counter(), 0))
            alignment = tracker.update(rgb)
            alignment.to_dict()
            latency_sec = time.perf_counter() - due
            answers.append((pickle.dumps(alignment.pages[0]), latency_sec))  # live objects would slow the collector
    tally = Tally()
    for index, (page, latency_sec) in enumerate(answers):
        tally.add(clip.truth(index), pickle.loads(page), latency_sec)
    return tally, tracker.readings


def report(name: str, tally: Tally, readings: int) -> None:
    print(
        f"{name:<14} found {tally.recall():6.1%}  right {tally.precision:7.2%}  off by {tally.error_spaces:.3f}"
        f"  jitter {tally.jitter_spaces:.3f} spaces  relabelled {tally.relabelled}"
        f"  flickered {tally.flickered}  renamed {tally.renamed}"
        f"  readings {readings} in {len(tally.seen)} frames  mean {1000 * np.mean(tally.latencies_sec):.1f} ms"
    )


def practice_clips(prints: list[Print], seed: int) -> Iterator[tuple[str, Clip]]:
    yield "one page", scripts.practice([prints[:1], prints[1:2]], SPACE_PX, seed=seed)
    yield "open book", scripts.practice([prints[:2], prints[2:4]], SPACE_PX, seed=seed + 1)


@main.command()
@seed_option
def clips(seed: int) -> None:
    """Accuracy and steadiness in each kind of clip, as on a file."""
    prints, midi = made_up_piece(seed, BARS)
    for name, clip in practice_clips(prints, seed):
        report(name, *play(clip, midi))
    for offset, script in enumerate((scripts.covered, scripts.leaning_in, scripts.leaning_back), 2):
        report(script.__name__.replace("_", " "), *play(script(prints[0], SPACE_PX, seed=seed + offset), midi))


@main.command()
@seed_option
@click.option("--pieces", default=2)
def live(seed: int, pieces: int) -> None:
    """Delays and latency at 30 frames a second."""
    latencies_ms: dict[str, list[float]] = {}
    for own_seed in range(seed, seed + 2 * pieces, 2):
        prints, midi = made_up_piece(own_seed, BARS)
        for name, clip in practice_clips(prints, own_seed):
            tally, readings = play(clip, midi, live=True)
            report(name, tally, readings)
            print(" " * 14, "  ".join(f"{event} {tally.delay_sec(at):.2f} s" for event, at in EVENTS_SEC.items()))
            latencies_ms.setdefault(name, []).extend(1000 * np.array(tally.latencies_sec))
    for name, own in latencies_ms.items():
        median, slow = np.percentile(own, (50, 99))
        print(f"{name}: {np.mean(np.array(own) <= 33):.1%} within 33 ms; median {median:.1f}, 99th {slow:.1f} ms")


@main.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--limit", default=8)
def photos(folder: Path, limit: int) -> None:
    """A virtual camera over real photos, from a labelled set that has noteheads."""
    paths, tallies = sorted(folder.glob("*.json")), []
    for seed, path in enumerate(paths[:: max(len(paths) // limit, 1)][:limit]):
        case = json.loads(path.read_text())
        systems = case["pages"][0]["systems"]
        notes = [note for system in systems for note in system.get("notes", []) if note["pitch"] is not None]
        photo = Print(
            cv2.imread(str(folder / case["source"]), cv2.IMREAD_GRAYSCALE),
            float(np.median([system["space"] for system in systems])),
            np.array([(note["x"], note["y"]) for note in notes]),
            np.array([note["pitch"] for note in notes]),
        )
        clip = scripts.scanning(photo, PHOTO_HEIGHT_PX / photo.size_spaces.max(), seed=seed)
        tally, readings = play(clip, (folder / case["midi"]).read_bytes())
        report(path.stem, tally, readings)
        tallies.append(tally)
    right, seen, wrong = (sum(sum(getattr(one, part)) for one in tallies) for part in ("right", "seen", "wrong"))
    print(f"all: found {right / seen:.1%}, right {right / (right + wrong):.1%}")


@main.command()
@seed_option
@click.option("--minutes", default=2, help="Of video.")
def memory(seed: int, minutes: int) -> None:
    """Resident memory, on Linux, while a small clip with glances and turns plays over and over."""
    prints, midi = made_up_piece(seed, 30, pageWidth=1500, pageHeight=1400)
    frames = [frame[..., 0].copy() for frame in scripts.practice([prints[:1], prints[1:2]], 5.5, size_px=(640, 480))]
    looped, tracker = itertools.cycle(frames), Tracker(midi)
    for minute in range(1, minutes + 1):
        matched = sum(tracker.update(grey).matched for grey in itertools.islice(looped, 60 * FPS))
        resident_mb = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 2**20
        print(
            f"minute {minute}: {resident_mb:.0f} MB, notes in {matched} frames, {tracker.readings} readings", flush=True
        )


if __name__ == "__main__":
    main()
