"""The decoder from end to end: what was seen in each document, and the piece, to systems of the result."""

from scoregaze import result
from scoregaze.decode import report
from scoregaze.decode.confidence import rate
from scoregaze.decode.documents import place_documents
from scoregaze.decode.lines import Line
from scoregaze.decode.numbering import number_bars
from scoregaze.decode.replays import find_replays
from scoregaze.decode.search import Search
from scoregaze.decode.voicing import voice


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
