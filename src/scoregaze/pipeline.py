"""The way the data flows: pictures become a printed score, the file a reference, and the decoder links the two."""

import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from scoregaze import threads
from scoregaze.aligning.decoder import decode
from scoregaze.aligning.model.parameters import Parameters
from scoregaze.aligning.search.locating import Search
from scoregaze.aligning.unaided import OwnLinks
from scoregaze.errors import ScoregazeError
from scoregaze.hints import Hints
from scoregaze.io.inputs import FileLike, InputFile
from scoregaze.io.originals import Originals
from scoregaze.io.pictures import Picture, Source, open_documents
from scoregaze.notation.performance import Performance
from scoregaze.notation.reading import read_score
from scoregaze.notation.score import PrintedScore
from scoregaze.notation.transcribing import transcribe
from scoregaze.notation.transcription import Transcription
from scoregaze.reference import load_reference
from scoregaze.result import Alignment, Page, System
from scoregaze.vision.detection import Detection, detect

METHODS = ("default", "greedy", "crf", "crf-pairwise")

Progress = Callable[[int, int], None]


@threads.without_library_threads()
def align(
    source: Source | Sequence[Source],
    midi: FileLike,
    method: str = "default",
    *,
    bars: tuple[int, int] | None = None,
    tracks: Sequence[int] | None = None,
    transpose: int | None = None,
    pins: Mapping[tuple[int, int], int] | None = None,
    progress: Progress | None = None,
) -> Alignment:
    """Finds where each notehead of the pictures is in a MIDI file.

    Args:
        source: A photo, scan or PDF as a path or bytes; a uint8 RGB array (height, width, 3); or a list of these.
            Photos may come in any order, and may overlap.
        midi: The piece's MIDI, MusicXML, MEI, kern or ABC file, as a path or bytes.
        method: "default", or that of Chen and Duan as "crf-pairwise", with its baselines "crf" and "greedy". Those
            three need the extra `paper`.
        bars: The first and last bar of the file to consider.
        tracks: The MIDI tracks to consider, from 0.
        transpose: Semitones by which the file sounds above the print. Found if not given.
        pins: The printed number of some systems' first bar, by (page, system), each from 0.
        progress: Called with the pages done and the pages in all.

    Returns:
        One page for each picture or PDF page, in the order given. A page with no music or other music is no error:
        its `problem` says so.

    Raises:
        ScoregazeError: An input cannot be read, or an option does not fit it.

    See Also:
        Tracker: For video.
        Library: For when the piece is not known.

    References:
        Liang Chen and Kun Duan, "MIDI-Assisted Egocentric Optical Music Recognition".

    Examples:
        >>> import scoregaze
        >>> from scoregaze.example import MIDI, PHOTO
        >>> notes = scoregaze.align(PHOTO, MIDI).pages[0].systems[0].notes
        >>> highest = max(notes, key=lambda note: note.pitch)
        >>> highest.name, highest.measure, highest.plays
        ('G5', 4, [[4.5, 5.0], [28.5, 29.0]])
    """
    if method not in METHODS:
        raise ScoregazeError(f"method {method!r}: not one of {', '.join(METHODS)}")
    hints = Hints(bars, tracks, transpose, pins or {})
    source, midi = _in_order(source, midi)
    documents = open_documents(source)
    if method != "default":
        from scoregaze import baselines

        pictures = [picture for document in documents for picture in document]
        return baselines.align_pictures(pictures, midi, method, hints, progress)
    # The piece is read while the first picture is decoded, which leaves a core idle.
    preparing = threads.workers().submit(Aligner, midi, hints)

    def report(done: int, total: int) -> None:
        preparing.result()  # a bad file is refused after one page, not after all
        if progress:
            progress(done, total)

    seen = see_documents(documents, report)
    return preparing.result().align(seen)


def read(source: Source | Sequence[Source], *, progress: Progress | None = None) -> Alignment:
    """Reads printed music with no file to help: pitches, rhythms, voices, meters, repeats and jumps.

    The result is an alignment of the pages with their own performance, so it has all that `align` gives. Its times
    follow the metronome marks, or else a moderate tempo. Each of its measures has a `confidence`, and is `flagged`
    if it needs a look.

    Args:
        source: A photo, scan or PDF as a path or bytes; a uint8 RGB array (height, width, 3); or a list of these, in
            the order of the music.
        progress: Called with the pages done and the pages in all.

    Returns:
        The alignment. A page on which no notes could be read has a `problem`.

    Raises:
        ScoregazeError: An input cannot be opened.

    Examples:
        >>> import scoregaze
        >>> from scoregaze.example import PHOTO
        >>> reading = scoregaze.read(PHOTO)
        >>> [note.name for note in reading.pages[0].systems[0].notes if note.staff == 0][:5]
        ['D5', 'G4', 'A4', 'B4', 'C5']
        >>> reading.to_musicxml().count("<measure ")
        32
    """
    return read_documents(open_documents(source), progress)


def read_documents(documents: list[list[Picture]], progress: Progress | None = None) -> Alignment:
    return Transcriber().align(see_documents(documents, progress))


def _in_order(source: Source | Sequence[Source], midi: FileLike) -> tuple[Source | Sequence[Source], FileLike]:
    """The picture and then the MIDI file, whichever way round they were given."""
    if isinstance(source, str | os.PathLike | bytes) and _is_reference(source) and not _is_reference(midi):
        return midi, source
    return source, midi


def _is_reference(given: object) -> bool:
    return isinstance(given, str | os.PathLike | bytes) and InputFile.of(given, "the given data").is_reference


@dataclass(frozen=True)
class Seen:
    picture: Picture
    detection: Detection

    def page(self, systems: list[System], problem: str | None) -> Page:
        picture, outlines = self.picture, [sheet.outline.round(1).tolist() for sheet in self.detection.sheets]
        return Page(picture.name, picture.unit, picture.width, picture.height, outlines, systems, problem)


@threads.without_library_threads()
def see_documents(documents: list[list[Picture]], progress: Progress | None = None) -> list[list[Seen]]:
    pictures = [picture for document in documents for picture in document]
    seen = []
    for picture, detection in zip(pictures, threads.two_at_a_time(detect, pictures), strict=True):
        seen.append(Seen(picture, detection))
        if progress:
            progress(len(seen), len(pictures))
    remaining = iter(seen)
    return [list(itertools.islice(remaining, len(document))) for document in documents]


class Aligner:
    """One piece, ready for any number of pictures."""

    def __init__(self, midi: FileLike, hints: Hints, parameters: Parameters | None = None) -> None:
        self._midi = InputFile.of(midi, "MIDI data")
        reference = load_reference(self._midi)
        hints.check(reference)
        self.name, self._search = reference.name, Search(reference, hints, parameters or Parameters())

    @threads.without_library_threads()
    def align(self, documents: list[list[Seen]]) -> Alignment:
        score = read_score([[one.detection for one in document] for document in documents])
        if not self._search.hints.pins.keys() <= {(system.page, system.number) for system in score.systems()}:
            raise ScoregazeError("a pin names a page or system that the pictures do not have")
        seen, pages = list(itertools.chain(*documents)), []
        for one, systems in zip(seen, decode(score, self._search), strict=True):
            is_matched = any(system.start is not None for system in systems)
            pages.append(one.page(systems, None if is_matched else one.detection.problem or "other-music"))
        return Alignment(self.name, pages, Originals([one.picture for one in seen], self._midi))


class Transcriber:
    """Stands in for an `Aligner` where there is no file: pages are aligned with their own performance."""

    name = "reading.mid"

    @threads.without_library_threads()
    def align(self, documents: list[list[Seen]]) -> Alignment:
        score = read_score([[one.detection for one in document] for document in documents])
        return own_alignment(list(itertools.chain(*documents)), score, transcribe(score))


def own_alignment(seen: list[Seen], score: PrintedScore, transcription: Transcription) -> Alignment:
    pictures, name = [one.picture for one in seen], f"{PurePath(seen[0].picture.name).stem}.mid"
    if not (performance := Performance(transcription)).heads:
        pages = [one.page([], one.detection.problem or "no-staves") for one in seen]
        return Alignment(name, pages, Originals(pictures))
    midi = InputFile.of(performance.midi(), name)
    links, pages = OwnLinks(transcription, performance, load_reference(midi)), []
    for one, systems in zip(seen, links.pages(score), strict=True):
        is_read = any(system.measures for system in systems)
        pages.append(one.page(systems, None if is_read else one.detection.problem or "no-staves"))
    return Alignment(name, pages, Originals(pictures, midi), links.transcribed)
