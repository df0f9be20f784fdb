"""Engraves a folder of scores into labelled pages, each score in a house style of its own."""

import itertools
import multiprocessing
import os
import subprocess
import sys
import zlib
from collections.abc import Sequence
from multiprocessing.connection import wait
from pathlib import Path

import numpy as np

from training.engraving import lilypond_pages, verovio_pages
from training.music.rarities import with_rarities

PAGES_PER_SCORE = 4
RARITIES_SHARE = 0.5  # of the scores that Verovio engraves
TYPEFACES = ("C059", "Nimbus Roman", "P052", "URW Bookman", "DejaVu Serif", "Old Standard TT", "CMU Serif")
SCORE_ENDINGS = (".krn", ".musicxml", ".mei", ".ly")


def engrave_score(score: Path, folder: Path, edition: int) -> None:
    rng = np.random.default_rng([zlib.crc32(score.name.encode()), edition])
    typeface = str(rng.choice(TYPEFACES))
    try:
        if score.suffix == ".ly":
            svgs = [svg for svg in lilypond_pages.engrave_svgs(score) if 'class="staff"' in svg]
            pages = (lilypond_pages.read_page(svg, typeface) for svg in svgs[:PAGES_PER_SCORE])
        else:
            source, style = score.read_text(encoding="utf-8"), verovio_pages.house_style(rng)
            if rng.random() < RARITIES_SHARE:
                source = with_rarities(verovio_pages.as_mei(source, int(rng.integers(-3, 4))), rng)
            engraving = verovio_pages.Engraving(source, style)
            chosen = rng.permutation(engraving.page_count)[:PAGES_PER_SCORE]
            pages = (engraving.page(int(index) + 1, typeface, rng) for index in chosen)
        for index, page in enumerate(pages):
            page.save(folder / f"{score.suffix[1:]}-{score.stem}-{edition}-{index}")
    except (ValueError, subprocess.SubprocessError) as error:
        print(f"left out {score.name}: {error}")


def engrave_folder(scores: Path, folder: Path, editions: Sequence[int]) -> None:
    """Each edition has other styles. LilyPond is slow, and makes edition 0 alone."""
    folder.mkdir(parents=True, exist_ok=True)
    found = [path for path in scores.rglob("*") if path.suffix in SCORE_ENDINGS]
    found.sort(key=lambda path: zlib.crc32(path.name.encode()))
    running: list[multiprocessing.Process] = []
    for edition, score in itertools.product(editions, found):
        if edition and score.suffix == ".ly":
            continue
        if len(running) >= (os.cpu_count() or 1):
            ended = wait([process.sentinel for process in running])
            running = [process for process in running if process.sentinel not in ended]
        # A process for each score, because Verovio aborts on a few.
        running.append(multiprocessing.Process(target=engrave_score, args=(score, folder, edition)))
        running[-1].start()
    for process in running:
        process.join()


if __name__ == "__main__":
    engrave_folder(Path(sys.argv[1]), Path(sys.argv[2]), [int(edition) for edition in sys.argv[3:]] or [0])
