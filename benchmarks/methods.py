"""The four methods side by side, as rows for docs/comparison.md.

usage: python -m benchmarks.methods [--methods NAME,NAME] [--limit N] [FOLDER]

Without a folder of truth files, it makes flat, mildly tilted views of made-up two-hand pieces.
"""

import argparse
import tempfile
from pathlib import Path

import scoregaze
from scoregaze.evaluation import Evaluation, evaluate, read_cases, spread
from scoregaze.evaluation.counts import Count
from training.music.compose import random_score
from training.music.score_mei import mei_of
from training.views import Camera, write_views

METHODS = "greedy,crf,crf-pairwise,default"
FLAT_PIECES = 30
FLAT_BARS = 60
FIGURES = ("staves", "measures", "noteheads", "pitches")


def write_flat_pages(folder: Path, pieces: int = FLAT_PIECES) -> None:
    for seed in range(pieces):
        write_views(mei_of(random_score(seed, FLAT_BARS)), folder / f"piece{seed}", Camera(), most_pages=1)


def row(method: str, scored: Evaluation) -> str:
    tables = (scored.as_published, scored.end_to_end)
    cells = [f"{table.get(name, Count()).f_score:.1f}" for table in tables for name in FIGURES]
    return f"| `{method}` | {' | '.join(cells[:4] + cells[5:])} | {scored.seconds_per_page:.2f} |"


def compare(folder: Path, methods: list[str], limit: int | None) -> None:
    cases = spread(read_cases(folder), limit)
    print(f"{len(cases)} cases. Staves; subsequence, detection, alignment as published; end to end; s a page")
    for method in methods:
        scored = evaluate(cases, lambda case, method=method: scoregaze.align(case.source, case.midi, method))
        print(row(method, scored), *scored.errors, sep="\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--methods", default=METHODS)
    parser.add_argument("--limit", type=int)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not given.folder:
            write_flat_pages(Path(scratch), given.limit or FLAT_PIECES)
        compare(given.folder or Path(scratch), given.methods.split(","), given.limit)
