"""Places several documents together: photos of one piece mostly go on where another stops."""

import itertools
from dataclasses import replace

import numpy as np

from scoregaze.aligning.model.chain import AlignmentPath
from scoregaze.aligning.model.phrases import Placements
from scoregaze.aligning.search.locating import Located, Search
from scoregaze.aligning.search.verdict import goes_on
from scoregaze.notation.score import PrintedSystem

SAME_PLACE_QUARTERS = 1.0
OVERLAP_SHARE = 0.9
AGREEING_ROUNDS = 2  # in which each picture picks its path in view of the others'


def locate_documents(documents: list[list[PrintedSystem]], search: Search) -> list[Located]:
    """Pictures mostly come in order, and then they are best taken as one document, like the pages of a PDF."""
    if len(documents) > 1 and _is_in_order(whole := search.locate(list(itertools.chain(*documents))), documents):
        return [whole]
    alone = list(map(search.locate, documents))
    located = list(alone)
    for _, index in itertools.product(range(AGREEING_ROUNDS), range(len(alone))):
        located[index] = _among_others(alone[index], located[:index] + located[index + 1 :])
    return located


def _is_in_order(whole: Located, documents: list[list[PrintedSystem]]) -> bool:
    return all(whole.verdict.agreements.keys() & document for document in documents) and all(
        before.system.page == after.system.page or goes_on(before, after, placed.start - placed_before.end)
        for (before, placed_before), (after, placed) in itertools.pairwise(whole.verdict.placements.items())
    )


def _extent(placements: Placements, located: Located) -> np.ndarray:
    positions = min(placed.start for placed in placements.values()), max(placed.end for placed in placements.values())
    return located.states.onsets.position_times[list(positions)]


def _among_others(located: Located, others: list[Located]) -> Located:
    """Of a picture's paths, takes the one that fits in best with the other pictures'."""
    others = [other for other in others if other.verdict.placements]
    if not located.rivals or not others:
        return located
    starts, ends = np.array([_extent(other.verdict.placements, other) for other in others]).T
    own, given = located.verdict.placements, located.states.parameters

    def weighed(path: AlignmentPath) -> AlignmentPath:
        start, end = _extent(own | path.placements, located)
        abutting = np.sum(np.abs([ends - start, starts - end]).min(axis=1) < SAME_PLACE_QUARTERS)
        overlap = np.max(np.minimum(ends, end) - np.maximum(starts, start)) / max(end - start, 1)
        support = given.abutting_bonus * abutting - given.overlap_cost * (overlap > OVERLAP_SHARE)
        return AlignmentPath(own | path.placements, path.score + float(support))

    rivals = [rival for rival in located.rivals if rival.placements.keys() <= own.keys()]
    best, *rest = sorted(map(weighed, [AlignmentPath(own, 0), *rivals]), key=lambda path: -path.score)
    rivals = [replace(path, score=path.score - best.score) for path in rest]
    return replace(located, verdict=replace(located.verdict, placements=best.placements), rivals=rivals)
