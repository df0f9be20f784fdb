"""Places several documents in the piece together: photos of one piece mostly go on where another stops."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from scoregaze.aligning.bars import Bar, Stretch, gather
from scoregaze.aligning.chain import Reading
from scoregaze.aligning.lattice import Placement
from scoregaze.aligning.lines import Line, Phrase
from scoregaze.aligning.search import Located, Search
from scoregaze.aligning.timing import time_bars
from scoregaze.aligning.verdict import runs
from scoregaze.reference.onsets import Onsets

SAME_PLACE_QUARTERS = 1.0
ABUTTING_BONUS = 8.0  # for a picture that goes on where another stops
OVERLAP_COST = 6.0  # for one that would show just what another does
OVERLAP_SHARE = 0.9
AGREEING_ROUNDS = 2  # in which each picture picks its reading in view of the others'


@dataclass
class Placed:
    """One document."""

    lines: list[Line]
    located: Located
    stretches: list[Stretch]
    bars: dict[Line, list[Bar]]  # of the lines that are in the file


def place_documents(documents: list[list[Line]], search: Search) -> list[Placed]:
    if len(documents) > 1 and (whole := _as_one_document(documents, search)):
        return [whole]
    located = [search.locate(lines) for lines in documents]
    for _ in range(AGREEING_ROUNDS):
        for index, found in enumerate(located):
            located[index] = _among_others(found, located[:index] + located[index + 1 :])
    return list(map(_with_bars, documents, located))


def _as_one_document(documents: list[list[Line]], search: Search) -> Placed | None:
    """Pictures mostly come in order, and then they are best read like the pages of a PDF."""
    lines = [line for document in documents for line in document]
    seen = [line.heads for line in lines]
    located = search.locate(lines)
    placements = located.verdict.placements
    turns = [(before, after) for before, after in itertools.pairwise(placements) if before.line.page != after.line.page]
    is_whole = all(any(line in located.verdict.tallies for line in document) for document in documents)
    if is_whole and all(len(runs({phrase: placements[phrase] for phrase in turn})) == 1 for turn in turns):
        return _with_bars(lines, located)
    for line, heads in zip(lines, seen, strict=True):
        line.heads = heads
    return None


def _with_bars(lines: list[Line], located: Located) -> Placed:
    stretches, others = gather(lines, located.verdict.placements, located.onsets)
    time_bars(stretches)
    played = [bar for stretch in stretches for bar in stretch.bars]
    bars: dict[Line, list[Bar]] = {bar.line: [] for bar in played}
    for bar in sorted(played + others, key=lambda bar: bar.left.x):
        if bar.line in bars:
            bars[bar.line].append(bar)
    return Placed(lines, located, stretches, bars)


def _extent(placements: dict[Phrase, Placement], onsets: Onsets) -> np.ndarray:
    positions = min(placed.start for placed in placements.values()), max(placed.end for placed in placements.values())
    return onsets.position_times[list(positions)]


def _among_others(located: Located, others: list[Located]) -> Located:
    """Of a picture's readings, takes the one that fits in best with the other pictures'."""
    others = [other for other in others if other.verdict.placements]
    if not located.rivals or not others:
        return located
    starts, ends = np.array([_extent(other.verdict.placements, other.onsets) for other in others]).T
    own = located.verdict.placements

    def weighed(reading: Reading) -> Reading:
        start, end = _extent(own | reading.placements, located.onsets)
        abutting = np.sum(np.abs([ends - start, starts - end]).min(axis=1) < SAME_PLACE_QUARTERS)
        overlap = np.max(np.minimum(ends, end) - np.maximum(starts, start)) / max(end - start, 1)
        return replace(reading, support=float(ABUTTING_BONUS * abutting - OVERLAP_COST * (overlap > OVERLAP_SHARE)))

    rivals = [rival for rival in located.rivals if rival.placements.keys() <= own.keys()]
    best, *rest = sorted(map(weighed, [Reading(own, 0), *rivals]), key=lambda reading: -reading.score - reading.support)
    rivals = [Reading(own | one.placements, one.score - best.score, one.support - best.support) for one in rest]
    return Located(located.onsets, replace(located.verdict, placements=own | best.placements), rivals)
