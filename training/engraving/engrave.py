"""Engraves a folder of scores into labelled pages, each score in a house style of its own."""

import multiprocessing
import os
import subprocess
import sys
import zlib
from multiprocessing.connection import wait
from pathlib import Path

import numpy as np

from training.engraving import lilypond_pages, verovio_pages
from training.music.rarities import with_rarities

PAGES_PER_SCORE = 2
RARITIES_SHARE = 0.4  # of the scores that Verovio engraves
TYPEFACES = ("C059", "Nimbus Roman", "P052", "URW Bookman", "DejaVu Serif")
SCORE_ENDINGS = (".krn", ".musicxml", ".mei", ".ly")


def engrave_score(score: Path, folder: Path) -> None:
    rng = np.random.default_rng(zlib.crc32(score.name.encode()))
    typeface = str(rng.choice(TYPEFACES))
    try:
        if score.suffix == ".ly":
            svgs = lilypond_pages.engrave_svgs(score)
            pages = (
                lilypond_pages.read_page(svg, typeface) for svg in svgs[: 2 * PAGES_PER_SCORE] if 'class="staff"' in svg
            )
        else:
            source, style = score.read_text(encoding="utf-8"), verovio_pages.house_style(rng)
            if rng.random() < RARITIES_SHARE:
                source = with_rarities(verovio_pages.as_mei(source), rng)
            engraving = verovio_pages.Engraving(source, style)
            pages = (
                engraving.page(int(n) + 1, typeface) for n in rng.permutation(engraving.page_count)[:PAGES_PER_SCORE]
            )
        for index, page in enumerate(pages):
            page.save(folder / f"{score.suffix[1:]}-{score.stem}-{index}")
    except (ValueError, subprocess.SubprocessError) as error:
        print(f"left out {score.name}: {error}")


def engrave_folder(scores: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    running: list[multiprocessing.Process] = []
    # A process for each score, because Verovio aborts on a few.
    for score in sorted(
        (path for path in scores.rglob("*") if path.suffix in SCORE_ENDINGS),
        key=lambda path: zlib.crc32(path.name.encode()),
    ):
        if len(running) >= (os.cpu_count() or 1):
            ended = wait([process.sentinel for process in running])
            running = [process for process in running if process.sentinel not in ended]
        running.append(multiprocessing.Process(target=engrave_score, args=(score, folder)))
        running[-1].start()
    for process in running:
        process.join()


if __name__ == "__main__":
    engrave_folder(Path(sys.argv[1]), Path(sys.argv[2]))
