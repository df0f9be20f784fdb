"""The decoder from end to end: what was seen in each document, and the piece, to systems of the result."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from scoregaze import result
from scoregaze.decode import report
from scoregaze.decode.bars import Bar, Stretch, gather
from scoregaze.decode.chain import Reading
from scoregaze.decode.lattice import Placement
from scoregaze.decode.lines import Line
from scoregaze.decode.numbering import number_bars
from scoregaze.decode.replays import Replay, find_replays
from scoregaze.decode.search import Located, Search
from scoregaze.decode.timing import time_bars
from scoregaze.decode.verdict import confidence, runs
from scoregaze.decode.voicing import NoteIndex
from scoregaze.piece.onsets import Onsets

ABUTTING_BONUS = 8.0  # for a picture that goes on where another stops
OVERLAP_COST = 6.0  # for one that would show just what another does
ABUTTING_QUARTERS = 1.0
AGREEING_ROUNDS = 2  # in which each picture picks its reading in view of the others'
RIVAL_TEMPER = 1.5


@dataclass
class Decoded:
    """One document."""

    lines: list[Line]
    located: Located
    stretches: list[Stretch]
    bars: dict[Line, list[Bar]]


def _as_one_document(documents: list[list[Line]], search: Search) -> tuple[list[Line], Located] | None:
    """Pictures mostly come in order, and then they are best read like the pages of a PDF."""
    lines = [line for document in documents for line in document]
    seen = [line.heads for line in lines]
    located = search.locate(lines)
    placements = located.verdict.placements
    turns = [(before, after) for before, after in itertools.pairwise(placements) if before.line.page != after.line.page]
    is_whole = all(any(line in located.verdict.tallies for line in document) for document in documents)
    if is_whole and all(len(runs({phrase: placements[phrase] for phrase in turn})) == 1 for turn in turns):
        return lines, located
    for line, heads in zip(lines, seen, strict=True):
        line.heads = heads
    return None


def place_documents(documents: list[list[Line]], search: Search) -> list[Decoded]:
    if len(documents) > 1 and (whole := _as_one_document(documents, search)):
        return [_with_bars(*whole)]
    located = [search.locate(lines) for lines in documents]
    for _ in range(AGREEING_ROUNDS):
        for index, found in enumerate(located):
            located[index] = _among_others(found, located[:index] + located[index + 1 :])
    return list(map(_with_bars, documents, located))


def _with_bars(lines: list[Line], located: Located) -> Decoded:
    stretches, others = gather(lines, located.verdict.placements, located.onsets)
    time_bars(stretches)
    played = [bar for stretch in stretches for bar in stretch.bars]
    bars: dict[Line, list[Bar]] = {bar.line: [] for bar in played}
    for bar in sorted(played + others, key=lambda bar: bar.left.x):
        if bar.line in bars:
            bars[bar.line].append(bar)
    return Decoded(lines, located, stretches, bars)


def decode(documents: list[list[Line]], search: Search) -> dict[Line, result.System]:
    decoded = place_documents(documents, search)
    stretches = sorted(
        (stretch for document in decoded for stretch in document.stretches), key=lambda stretch: stretch.times
    )
    replays = find_replays(stretches)
    number_bars(stretches, replays, search.hints.pins)
    systems = {}
    for document in decoded:
        index = NoteIndex(document.located.onsets)
        matched_pages = {line.page for line in document.bars}
        sureness = confidence(document.located.verdict)
        for line in document.lines:
            if line not in document.bars:
                systems[line] = report.unmatched_system(line, in_brief=line.page not in matched_pages)
                continue
            system = systems[line] = report.matched_system(line, document.bars[line], index, replays)
            others = _other_readings(line, system, document.located, replays)
            system.other_readings = [reading for reading, _ in others]
            starts = [measure.start for measure in system.measures if measure.start is not None]
            if starts != sorted(starts):  # first time through, a line never goes backward
                sureness[line] = min(sureness.get(line, 0.5), 0.5)
            system.confidence = round(
                sureness.get(line, 0.5) / (1 + sum(float(np.exp(score / RIVAL_TEMPER)) for _, score in others)), 3
            )
    return systems


def _extent(placements: list[Placement], onsets: Onsets) -> tuple[float, float]:
    starts = onsets.position_times
    return float(starts[min(placed.start for placed in placements)]), float(
        starts[max(placed.end for placed in placements)]
    )


def _among_others(located: Located, others: list[Located]) -> Located:
    """Of a picture's readings, takes the one that fits in best with the other pictures'."""
    extents = np.array(
        [_extent(list(other.verdict.placements.values()), other.onsets) for other in others if other.verdict.placements]
    ).reshape(-1, 2)
    if not located.rivals or not len(extents):
        return located
    own = located.verdict.placements

    def weighed(reading: Reading) -> Reading:
        start, end = _extent(list((own | reading.placements).values()), located.onsets)
        abutting = sum(
            int(np.abs(edges - edge).min() < ABUTTING_QUARTERS)
            for edges, edge in ((extents[:, 1], start), (extents[:, 0], end))
        )
        overlap = np.max(np.minimum(extents[:, 1], end) - np.maximum(extents[:, 0], start)) / max(end - start, 1)
        return replace(reading, support=ABUTTING_BONUS * abutting - OVERLAP_COST * float(overlap > 0.9))

    rivals = [rival for rival in located.rivals if rival.placements.keys() <= own.keys()]
    best, *rest = sorted(map(weighed, [Reading(own, 0), *rivals]), key=lambda reading: -reading.score - reading.support)
    rivals = [
        Reading(own | reading.placements, reading.score - best.score, reading.support - best.support)
        for reading in rest
    ]
    return Located(located.onsets, replace(located.verdict, placements=own | best.placements), rivals)


def _other_readings(
    line: Line, system: result.System, located: Located, replays: list[Replay]
) -> list[tuple[result.OtherReading, float]]:
    """The line's other places in the file, with their scores against the chosen one's."""
    chosen, onsets = located.verdict.placements, located.onsets
    starts = onsets.position_times
    phrases = [phrase for phrase in line.phrases if phrase in chosen]
    if not phrases or system.start is None or system.end is None:
        return []
    here = starts[[chosen[phrase].start for phrase in phrases]]
    # The same print played again is no other reading.
    taken = [here, *(np.where(replay.covers(here), replay.move(here), here) for replay in replays)]
    barlines = np.interp((system.start, system.end), *onsets.piece.tempo_map[::-1])
    found = []
    for rival in located.rivals:
        there = starts[[rival.placements.get(phrase, chosen[phrase]).start for phrase in phrases]]
        differs = np.abs(np.array(taken) - there).min(axis=0) > ABUTTING_QUARTERS
        score = rival.score + rival.support
        if score > -5 * RIVAL_TEMPER and np.average(differs, weights=[len(phrase) for phrase in phrases]) > 0.5:
            taken.append(there)
            found.append(
                (
                    result.OtherReading(*onsets.piece.seconds(barlines + (there - here)[[0, -1]]).round(3).tolist()),
                    score,
                )
            )
    return found
