"""The decoder from end to end: a printed score and a reference, to the systems of the result."""

import numpy as np

from scoregaze import result
from scoregaze.aligning import report
from scoregaze.aligning.bars.numbering import number_bars
from scoregaze.aligning.bars.replays import find_replays
from scoregaze.aligning.bars.timing import time_bars
from scoregaze.aligning.notes.links import Links, link_heads
from scoregaze.aligning.notes.values import find_values
from scoregaze.aligning.search.confidence import rate
from scoregaze.aligning.search.documents import locate_documents
from scoregaze.aligning.search.locating import Search
from scoregaze.notation.score import PrintedScore, PrintedSystem


def decode(score: PrintedScore, search: Search) -> list[list[result.System]]:
    """The systems of each page."""
    documents = locate_documents(score.documents(), search)
    timed = [
        time_bars(list(one.hypotheses), one.verdict.placements, one.states.onsets, not one.is_arrangement)
        for one in documents
    ]
    links: list[dict[PrintedSystem, Links]] = []
    written: dict[PrintedSystem, np.ndarray] = {}
    for located, (_, bars) in zip(documents, timed, strict=True):
        links.append(link_heads(bars, located.hypotheses, located.states))
        written |= find_values(bars, links[-1], located.states.onsets, located.is_arrangement)
    stretches = sorted((stretch for own, _ in timed for stretch in own), key=lambda stretch: stretch.times)
    replays = find_replays(stretches)
    number_bars([bars for _, bars in timed], stretches, replays, search.hints.pins)
    reported: dict[PrintedSystem, result.System] = {}
    for located, (_, bars), linked in zip(documents, timed, links, strict=True):
        for system, own in bars.items():
            if system in linked:
                onsets = located.states.onsets
                reported[system] = report.matched_system(own, written[system], linked[system], onsets, replays)
            elif system.is_legible:
                reported[system] = report.unmatched_system(own, written[system])
        rate({system: reported[system] for system in linked}, located, bars, replays)
    return [[reported.get(one) or report.unread_system(one) for one in page.systems] for page in score.pages]
