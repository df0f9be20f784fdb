"""The way the data flows: pictures are seen, the piece is read, and the two meet in the decoder."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scoregaze.decode.decoder import decode
from scoregaze.decode.lines import Line, read_lines
from scoregaze.decode.search import Search
from scoregaze.errors import ScoregazeError
from scoregaze.export.overlay import notebook_picture
from scoregaze.hints import Hints
from scoregaze.inputs import FileLike, InputFile
from scoregaze.pictures import Picture, Source, open_documents
from scoregaze.piece.piece import load_piece
from scoregaze.piece.spelling import likeliest_key
from scoregaze.result import Alignment, Page, System
from scoregaze.vision import networks
from scoregaze.vision.sight import Sight, see

METHODS = ("default", "greedy", "crf", "crf-pairwise")
LEAST_SPACE_PX = 3.8
LEGIBLE_SHARE = 0.62  # of the heads half seen, those seen clearly


def align(
    source: Source | Sequence[Source],
    midi: FileLike,
    method: str = "default",
    *,
    bars: tuple[int, int] | None = None,
    tracks: Sequence[int] | None = None,
    transpose: int | None = None,
    pins: Mapping[tuple[int, int], int] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Alignment:
    """Finds where each notehead of the pictures is in a MIDI file.

    Args:
        source: A photo, scan or PDF as a path or bytes; a uint8 RGB array (height, width, 3); or a list of these.
        midi: The piece's MIDI file, as a path or bytes.
        method: Which method aligns.
        bars: The first and last bar to consider.
        tracks: The MIDI tracks to consider, from 0.
        transpose: Semitones by which the file sounds above the print. Found if not given.
        pins: The first bar of some systems, by (page, system), each from 0.
        progress: Called with the pages done and the pages in all.

    Raises:
        ScoregazeError: An input cannot be read, or an option does not fit it.
    """
    if method not in METHODS:
        raise ScoregazeError(f"method {method!r}: not one of {', '.join(METHODS)}")
    hints = Hints(bars, tracks, transpose, pins or {})
    source, midi = in_order(source, midi)
    documents = open_documents(source)
    if method == "default":
        return align_pictures(documents, midi, hints, progress)
    from scoregaze import paper

    return _showable(paper.align_pictures(documents, midi, method, hints, progress), documents)


def _showable(alignment: Alignment, documents: list[list[Picture]]) -> Alignment:
    pictures = [picture for document in documents for picture in document]
    return replace(alignment, _draw=functools.partial(notebook_picture, alignment.pages, pictures))


def in_order(source: Source | Sequence[Source], midi: FileLike) -> tuple[Source | Sequence[Source], FileLike]:
    """The picture and then the MIDI file, whichever way round they were given."""
    if isinstance(source, str | os.PathLike | bytes) and _is_midi(source) and not _is_midi(midi):
        return midi, source
    return source, midi


def _is_midi(given: object) -> bool:
    return isinstance(given, str | os.PathLike | bytes) and InputFile.of(given, "the given data").is_midi


@dataclass
class SeenPage:
    picture: Picture
    sight: Sight
    lines: list[Line]


@networks.without_library_threads()
def align_pictures(
    documents: list[list[Picture]],
    midi: FileLike,
    hints: Hints,
    progress: Callable[[int, int], None] | None = None,
    look: Callable[[Picture], Sight] = see,
) -> Alignment:
    # The piece is read while the first picture is decoded, which leaves a core idle.
    preparing = networks.workers().submit(prepare, midi, hints)
    total = sum(map(len, documents))
    pages: list[SeenPage] = []
    lines_by_document = []
    for pictures in documents:
        for picture in pictures:
            sight = look(picture)
            search, usual_key = preparing.result()
            pages.append(SeenPage(picture, sight, read_lines(sight, len(pages), usual_key)))
            if progress:
                progress(len(pages), total)
        lines_by_document.append([line for page in pages[len(pages) - len(pictures) :] for line in page.lines])
    for page, system in hints.pins:
        if not (0 <= page < total and 0 <= system < len(pages[page].lines)):
            raise ScoregazeError("a pin names a page or system that the pictures do not have")
    systems = decode([lines for lines in lines_by_document if lines], search)
    return _showable(
        Alignment(search.piece.name, [page_of(page, [systems[line] for line in page.lines]) for page in pages]),
        documents,
    )


def prepare(midi: FileLike, hints: Hints) -> tuple[Search, int]:
    """The search through a piece, and the key signature to assume where none is in sight."""
    piece = load_piece(midi)
    hints.check(piece)
    search = Search(piece, hints)
    search.states(search.parts)
    return search, likeliest_key(piece.notes["pitch"] - (hints.transpose or 0))


def page_of(page: SeenPage, systems: list[System]) -> Page:
    picture = page.picture
    problem = None if any(system.start is not None for system in systems) else why_unmatched(page.sight, page.lines)
    return Page(
        picture.name,
        picture.unit,
        picture.width,
        picture.height,
        [leaf.outline.round(1).tolist() for leaf in page.sight.leaves],
        systems,
        problem,
    )


def why_unmatched(sight: Sight, lines: list[Line]) -> str:
    """A key of `result.PROBLEMS`."""
    if sight.space_px is None:
        return "no-staves"
    beliefs = np.concatenate([[], *(line.heads["belief"] for line in lines)])
    has_heads = np.sum(beliefs > 0.95) > LEGIBLE_SHARE * np.sum(beliefs > 0.2)
    staves = [staff for line in lines for staff in line.system.staves]
    has_clefs = sum(staff.cut_left or staff.opening_clef() is not None for staff in staves) > len(staves) / 3
    return "other-music" if has_heads and has_clefs and sight.space_px >= LEAST_SPACE_PX else "unreadable"
