"""The decoder from end to end: a printed score and a reference, to the systems of the result."""

from scoregaze import result
from scoregaze.aligning import report
from scoregaze.aligning.bars.numbering import number_bars
from scoregaze.aligning.bars.replays import find_replays
from scoregaze.aligning.bars.timing import time_bars
from scoregaze.aligning.notes.links import link_heads
from scoregaze.aligning.search.confidence import rate
from scoregaze.aligning.search.documents import locate_documents
from scoregaze.aligning.search.locating import Search
from scoregaze.notation.score import PrintedScore, PrintedSystem


def decode(score: PrintedScore, search: Search) -> list[list[result.System]]:
    """The systems of each page."""
    documents = locate_documents(score.documents(), search)
    timed = [time_bars(list(one.hypotheses), one.verdict.placements, one.states.onsets) for one in documents]
    stretches = sorted((stretch for own, _ in timed for stretch in own), key=lambda stretch: stretch.times)
    replays = find_replays(stretches)
    number_bars(stretches, replays, search.hints.pins)
    matched: dict[PrintedSystem, result.System] = {}
    for located, (_, bars) in zip(documents, timed, strict=True):
        onsets = located.states.onsets
        own = {
            system: report.matched_system(system, bars[system], links, onsets, replays)
            for system, links in link_heads(bars, located.hypotheses, located.states).items()
        }
        rate(own, located, replays)
        matched |= own
    pages = {system.page for system in matched}
    return [
        [matched.get(one) or report.unmatched_system(one, in_brief=one.page not in pages) for one in page.systems]
        for page in score.pages
    ]
