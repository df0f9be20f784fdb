"""The default method with one part taken out at a time, as rows for docs/comparison.md.

usage: python -m benchmarks.ablation [--engraved-only WEIGHTS_FOLDER] [--limit N] FOLDER
"""

import argparse
import functools
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

from scoregaze.aligning.model.parameters import Parameters
from scoregaze.aligning.search import locating
from scoregaze.evaluation import Case, evaluate, read_cases, spread
from scoregaze.hints import Hints
from scoregaze.io.pictures import open_documents
from scoregaze.pipeline import Aligner, see_documents
from scoregaze.result import Alignment

NEARLY_FREE = 1e-3  # the chain keeps the exits that are less than a jump's cost behind the best
JUMPS = ("out_of_sight_cost", "double_bar_cost", "forward_cost", "anywhere_cost")
PAIRWISE = ("barline_bonus", "true_grid_cost", "spacing_weight", "crowding_cost")
Variant = tuple[Parameters, int]  # and the rounds of finding the path
WHOLE = (Parameters(), locating.ROUNDS)
VARIANTS: dict[str, Variant] = {
    "The whole method": WHOLE,
    "Without the page-long chain": (Parameters(**dict.fromkeys(JUMPS, NEARLY_FREE)), locating.ROUNDS),
    "Without the pairwise term": (Parameters(**dict.fromkeys(PAIRWISE, 0.0)), locating.ROUNDS),
    "Without the latent clef": (Parameters(), 1),
}
FIGURES = ("passage", "systems", "beats", "measures", "noteheads", "pitches")


def rows(cases: list[Case], variants: dict[str, Variant]) -> list[str]:
    seen = {case.source: see_documents(open_documents(case.source)) for case in cases}

    def align(parameters: Parameters, case: Case) -> Alignment:
        return Aligner(case.midi, Hints(), parameters).align(seen[case.source])

    found = []
    for name, (parameters, rounds) in variants.items():
        with mock.patch.object(locating, "ROUNDS", rounds):
            scored = evaluate(cases, functools.partial(align, parameters))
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
            print(*fresh.submit(rows, chosen, {"Without training on real scans": WHOLE}).result(), sep="\n")
