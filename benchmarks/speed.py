"""Time and peak memory on small and large inputs of our own making: python -m benchmarks.speed FOLDER

The inputs are made in FOLDER on the first run. Each row runs in a process of its own.
"""

import io
import json
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.measuring import peak_mb

ALIGNMENTS = (
    *((f"{size}mp.jpg", "piece.mid") for size in (1, 8, 12, 48, 200)),
    ("book.jpg", "piece.mid"),
    ("8mp.jpg", "200-notes.mid"),
    ("8mp.jpg", "5000-notes.mid"),
    ("8mp.jpg", "50000-notes.mid"),
    ("8mp.jpg", "other.mid"),
    *((f"{pages}-pages.pdf", "piece.mid") for pages in (1, 10, 100, 300)),
)
EXPORTS = ("json", "jpg", "pdf", "html", "mid", "mei", "csv")
BATCH_PAIRS = 120
RUNS = 5


def make_inputs(folder: Path) -> None:
    import cv2
    import numpy as np
    import pypdfium2
    from PIL import Image

    from training.compose import random_score
    from training.made import engrave
    from training.scenes import photograph
    from training.score import Sound, midi_bytes

    (folder / "collection").mkdir(parents=True)
    score = random_score(900, 48)
    sheets, sounds = engrave(score), score.perform()[0]
    photo = cv2.cvtColor(photograph(np.random.default_rng(2), sheets[0].page, (2448, 3264), 19)[0], cv2.COLOR_GRAY2BGR)
    for size in (1, 8, 12, 48, 200):
        cv2.imwrite(
            str(folder / f"{size}mp.jpg"),
            cv2.resize(photo, None, fx=(size / 8) ** 0.5, fy=(size / 8) ** 0.5, interpolation=cv2.INTER_AREA),
        )
    cv2.imwrite(
        str(folder / "book.jpg"),
        photograph(np.random.default_rng(1), sheets[1].page, (2528, 1856), 7.5, facing=sheets[0].page)[0],
    )
    rest = random_score(901, 2600).perform()[0]
    longer = sounds + [Sound(sound.start + 192, sound.end + 192, sound.pitch, sound.staff) for sound in rest]
    for name, played in (("piece", sounds), ("other", rest[:1000])):
        (folder / f"{name}.mid").write_bytes(midi_bytes(played))
    for count in (200, 5000, 50000):
        (folder / f"{count}-notes.mid").write_bytes(midi_bytes(longer[:count]))
    album = [*sheets, *engrave(random_score(902, 150))]
    first, *others = (Image.fromarray(sheet.pixels) for sheet in album)
    first.save(pdf := io.BytesIO(), "PDF", save_all=True, append_images=others, resolution=160)
    for pages in (1, 10, 100, 300):  # the piece, and then other music
        document, source = pypdfium2.PdfDocument.new(), pypdfium2.PdfDocument(pdf.getvalue())
        for page in range(pages):
            document.import_pages(
                source, [page if page < len(album) else len(sheets) + page % (len(album) - len(sheets))]
            )
        document.save(folder / f"{pages}-pages.pdf")
    for number in range(BATCH_PAIRS):
        shutil.copy(folder / "8mp.jpg", folder / "collection" / f"{number}.jpg")
    shutil.copy(folder / "piece.mid", folder / "collection")


def _time_api(picture: str, midi: str) -> None:
    import scoregaze
    from scoregaze import example

    scoregaze.align(example.PHOTO, example.MIDI)  # loads the networks
    seconds = []
    while len(seconds) < RUNS and sum(seconds) < 2:
        began = time.perf_counter()
        scoregaze.align(picture, midi).to_dict()
        seconds.append(time.perf_counter() - began)
    print(json.dumps([statistics.median(seconds), peak_mb()]))


def _time_command(folder: Path, *arguments: str, runs: int = RUNS) -> float:
    seconds = []
    for _ in range(runs):
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "scoregaze", *arguments], cwd=folder, capture_output=True, check=True)
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


def main(folder: Path) -> None:
    if not folder.exists():
        make_inputs(folder)
    for picture, midi in ALIGNMENTS:
        command = [sys.executable, "-m", "benchmarks.speed", folder / picture, folder / midi]
        seconds, megabytes = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        print(f"align({picture}, {midi}): {seconds:.3f} s, {megabytes:.0f} MB", flush=True)
    align = ("align", "8mp.jpg", "piece.mid")
    for arguments in (("--help",), align, *((*align, "-o", f"out.{ending}") for ending in EXPORTS)):
        print(f"scoregaze {' '.join(arguments)}: {_time_command(folder, *arguments, runs=3):.2f} s", flush=True)
    for workers in "12":
        shutil.rmtree(folder / "results", ignore_errors=True)
        seconds = _time_command(folder, "batch", "collection", "-o", "results", "--workers", workers, runs=1)
        print(f"batch of {BATCH_PAIRS}, {workers} worker(s): {seconds:.1f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else _time_api(*sys.argv[1:])
