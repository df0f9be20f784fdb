"""The decoder from end to end: what was seen in each document, and the piece, to systems of the result."""

from scoregaze import result
from scoregaze.aligning import report
from scoregaze.aligning.confidence import rate
from scoregaze.aligning.documents import place_documents
from scoregaze.aligning.lines import Line
from scoregaze.aligning.numbering import number_bars
from scoregaze.aligning.replays import find_replays
from scoregaze.aligning.search import Search
from scoregaze.aligning.voicing import voice


def decode(documents: list[list[Line]], search: Search) -> dict[Line, result.System]:
    placed = place_documents(documents, search)
    stretches = sorted((stretch for document in placed for stretch in document.stretches), key=lambda one: one.times)
    replays = find_replays(stretches)
    number_bars(stretches, replays, search.hints.pins)
    systems = {}
    for document in placed:
        onsets, matched_pages = document.located.onsets, {line.page for line in document.bars}
        matched = {
            line: report.matched_system(line, document.bars[line], voicing, onsets, replays)
            for line, voicing in voice(document.bars, onsets).items()
        }
        rate(matched, document.located, replays)
        for line in document.lines:
            systems[line] = matched.get(line) or report.unmatched_system(line, in_brief=line.page not in matched_pages)
    return systems
