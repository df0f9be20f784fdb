"""The default method with one part taken out at a time, as rows for docs/comparison.md.

usage: python -m benchmarks.ablation [--engraved-only WEIGHTS_FOLDER] [--limit N] FOLDER
"""

import argparse
import contextlib
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

from scoregaze.evaluation import Case, evaluate, read_cases, spread
from scoregaze.hints import Hints
from scoregaze.io.pictures import open_documents
from scoregaze.pipeline import Aligner, see_documents
from scoregaze.result import Alignment

NEARLY_FREE = 1e-3  # the chain keeps the exits that are less than a jump's cost behind the best
WHOLE = "The whole method"
# The constants of scoregaze.aligning that each variant sets.
VARIANTS: dict[str, dict[str, float]] = {
    WHOLE: {},
    "Without the page-long chain": {
        f"chain.{jump}_COST": NEARLY_FREE for jump in ("OUT_OF_SIGHT", "DOUBLE_BAR", "FORWARD", "ANYWHERE")
    },
    "Without the pairwise term": {
        f"lattice.{name}": 0 for name in ("BARLINE_BONUS", "TRUE_GRID_COST", "SPACING_WEIGHT", "CROWDING_COST")
    },
    "Without the latent clef": {"search.ROUNDS": 1},
}
FIGURES = ("passage", "systems", "beats", "measures", "noteheads", "pitches")


def rows(cases: list[Case], variants: dict[str, dict[str, float]]) -> list[str]:
    seen = {case.source: see_documents(open_documents(case.source)) for case in cases}

    def align(case: Case) -> Alignment:
        return Aligner(case.midi, Hints()).align(seen[case.source])

    found = []
    for name, constants in variants.items():
        with contextlib.ExitStack() as changes:
            for constant, value in constants.items():
                changes.enter_context(mock.patch(f"scoregaze.aligning.{constant}", value))
            scored = evaluate(cases, align)
        figures = scored.to_dict()["end_to_end"]
        cells = [f"{figure} {figures[figure]['f_score']:.1f}" for figure in FIGURES if figure in figures]
        found += [f"| {name} | {' | '.join(cells)} |", *scored.errors]
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--engraved-only", type=Path, help="the networks as they are before they meet real scans")
    parser.add_argument("--limit", type=int)
    given = parser.parse_args()
    chosen = spread(read_cases(given.folder), given.limit)
    print(*rows(chosen, VARIANTS), sep="\n", flush=True)
    if given.engraved_only:
        # A process loads its networks once, so other weights need a fresh one.
        os.environ["SCOREGAZE_WEIGHTS"] = str(given.engraved_only)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            print(*fresh.submit(rows, chosen, {"Without training on real scans": {}}).result(), sep="\n")
