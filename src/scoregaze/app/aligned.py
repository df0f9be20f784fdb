"""Aligns stored pieces, and remembers the latest results."""

import hashlib
import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from cachetools import LRUCache, cached

from scoregaze.app import pins
from scoregaze.app.printed import Reading
from scoregaze.app.record import Original, Record
from scoregaze.app.staves import describe_staves
from scoregaze.app.store import DamagedError, Store
from scoregaze.app.view import ShownPage
from scoregaze.errors import ScoregazeError
from scoregaze.hints import Hints
from scoregaze.io.inputs import InputFile
from scoregaze.io.pictures import Picture, open_documents
from scoregaze.notation.reading import read_score
from scoregaze.notation.score import PrintedScore
from scoregaze.pipeline import Aligner, Seen, see_documents
from scoregaze.problems import SAME_ARRANGEMENT
from scoregaze.reference import load_reference
from scoregaze.reference.performance import Performance, perform
from scoregaze.result import Alignment, Page

LACKED_SHARE = 0.15  # of the heads, past which a staff or a voice is not in the file
REMEMBERED_PAGES = 600
REMEMBERED_ALIGNMENTS = 12

PinnedBars = Mapping[tuple[str, int], int]  # by a page's key and a system's index


@dataclass(frozen=True)
class AlignedPiece:
    """Pages and what sounds for them: the file, or their own reading."""

    revision: str  # changes with whatever their pictures depend on
    pages: list[ShownPage]  # in the order of their files
    midi: InputFile | None = None
    performance: Performance | None = None
    parts: list[dict[str, Any]] = field(default_factory=list)
    reading: Alignment | None = None  # if that is what sounds
    difference: str | None = None  # between the print and the file
    begins_sec: float = 0  # after the end of the piece before, which its first page may show

    @property
    def by_key(self) -> dict[str, Page]:
        return {shown.key: shown.page for shown in self.pages}

    @classmethod
    def of(
        cls, revision: str, pages: list[ShownPage], keys: list[str], score: PrintedScore, played: Alignment
    ) -> AlignedPiece:
        """`keys` are those of the score's and the alignment's pages."""
        if not (midi := played.originals and played.originals.midi):
            return cls(revision, pages)
        parts, more = describe_staves(
            score, played.pages, played.transcribed.transcription if played.transcribed else None
        )
        found = dict(zip(keys, zip(played.pages, more, strict=True), strict=True))
        shown = [
            replace(one, page=found[one.key][0], more=found[one.key][1]) if one.key in found else one for one in pages
        ]
        return cls(revision, shown, midi, perform(load_reference(midi)), parts, played if played.transcribed else None)


def digest(*depends_on: object) -> str:
    return hashlib.sha256(repr(depends_on).encode()).hexdigest()[:12]


def revision(record: Record) -> str:
    """Of its files."""
    return digest(record.id, record.originals, sorted(record.removed_pages))


def music_revision(record: Record) -> str:
    """Of all that its notes and their times depend on."""
    return digest(revision(record), [(pin.id, pin.bar) for pin in record.pins], record.sounds, record.music_corrections)


def _remembering[Result](compute: Callable[..., Result], key: Callable[..., Hashable]) -> Callable[..., Result]:
    return cached(LRUCache(REMEMBERED_ALIGNMENTS), key, condition=threading.Condition())(compute)


class Alignments:
    """Safe to use from many threads. Only those that want the same result wait for each other."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # By file, so that a new page or a pin costs no second look.
        self._seen = cached(
            LRUCache(REMEMBERED_PAGES, getsizeof=len), lambda file, _: file.id, condition=threading.Condition()
        )(lambda _, pictures: [one.detection for one in see_documents([pictures])[0]])
        self._with_file = _remembering(self._align, lambda record, bars: digest(revision(record), sorted(bars.items())))
        self._reading = _remembering(
            self._read, lambda record, file: digest(file.revision, [one for one in record.bars if one.meter])
        )
        self._printed = _remembering(
            self._correct,
            lambda record, file, bars: digest(file.revision, sorted(bars.items()), record.music_corrections),
        )

    def without_pins(self, record: Record) -> AlignedPiece:
        """This says where the systems are, and so which of them the pins are on."""
        file = self._with_file(record, {})
        return file if record.midi else self._printed(record, file, {})

    def of(self, record: Record) -> AlignedPiece:
        """The print sounds if the user has chosen or corrected it, or else if the file is not quite the same music."""
        file = self.with_file(record)
        wanted = record.sounds or ("print" if file.difference or record.is_corrected else "file")
        if record.midi and wanted == "file":
            return file
        printed = self.as_printed(record)
        return printed if printed.midi else file

    def with_file(self, record: Record) -> AlignedPiece:
        return self._with_file(record, self._pinned(record) if record.midi else {})

    def as_printed(self, record: Record) -> AlignedPiece:
        return self._printed(record, self.with_file(record), self._pinned(record))

    def see(self, original: Original, pictures: list[Picture]) -> list[Seen]:
        return list(map(Seen, pictures, self._seen(original, pictures), strict=True))

    def _pinned(self, record: Record) -> PinnedBars:
        systems = pins.systems_of(record.pins, self.without_pins(record).by_key) if record.pins else {}
        return {(pin.page, systems[pin.id]): pin.bar for pin in record.pins if pin.id in systems}

    def _documents(self, record: Record) -> list[dict[str, tuple[str, Seen]]]:
        """For each file, the name and detection of each page that is in use, by its key."""
        documents = []
        for original in record.pictures:
            try:
                seen = self.see(original, open_documents(self._store.path_of(record.id, original))[0])
            except ScoregazeError as error:
                raise DamagedError(f"the stored copy of {original.name} cannot be read") from error
            documents.append(
                {
                    key: (original.name + f", page {frame + 1}" * (len(seen) > 1), one)
                    for frame, one in enumerate(seen)
                    if (key := original.page_key(frame)) not in record.removed_pages
                }
            )
        return documents

    def _align(self, record: Record, bars: PinnedBars) -> AlignedPiece:
        documents, own_revision = self._documents(record), digest(revision(record), sorted(bars.items()))
        named = {key: one for document in documents for key, one in document.items()}
        shown = [
            ShownPage(key, name, one.page([], one.detection.problem), one.picture) for key, (name, one) in named.items()
        ]
        if not record.midi:
            return AlignedPiece(own_revision, shown)
        try:
            midi = InputFile.of(self._store.path_of(record.id, record.midi), "")
            numbers = {key: number for number, key in enumerate(named)}
            aligner = Aligner(midi, Hints(pins={(numbers[key], system): bar for (key, system), bar in bars.items()}))
        except ScoregazeError as error:
            raise DamagedError(f"the stored copy of {record.midi.name} cannot be read") from error
        if not shown:
            return AlignedPiece(own_revision, [], midi, perform(load_reference(midi)))
        played = aligner.align([[one for _, one in document.values()] for document in documents])
        score = read_score([[one.detection for _, one in named.values()]])
        aligned = AlignedPiece.of(own_revision, shown, list(named), score, played)
        return replace(aligned, difference=_difference(played))

    def _read(self, record: Record, file: AlignedPiece) -> Reading:
        seen = {key: one for document in self._documents(record) for key, (_, one) in document.items()}
        played = {key: page for key, page in file.by_key.items() if page.systems and not page.problem}
        return Reading.of(record, seen, played, file.performance)

    def _correct(self, record: Record, file: AlignedPiece, bars: PinnedBars) -> AlignedPiece:
        if not (reading := self._reading(record, file)).keys:
            return AlignedPiece(file.revision, file.pages)
        played = reading.alignment(record, bars)
        aligned = AlignedPiece.of(f"{file.revision}p", file.pages, reading.keys, reading.score, played)
        return replace(aligned, difference=file.difference, begins_sec=_beginning(reading, played))


def _beginning(reading: Reading, played: Alignment) -> float:
    """Of the first piece that has the file's tempo."""
    timed = (bar for bar in reading.transcription.bars if bar.played_quarters_per_minute)
    measures = (played.pages[bar.page].systems[bar.system].measures[bar.place :] for bar in timed)
    return next((own[0].start for own in measures if own and own[0].start is not None), 0)


def _difference(alignment: Alignment) -> str | None:
    systems = [system for page in alignment.pages if not page.problem for system in page.systems]
    if 2 * sum(system.transposition != 0 for system in systems) > len(systems):
        return "key"
    lacked, played = (sum(len(getattr(system, kind)) for system in systems) for kind in ("unmatched", "notes"))
    if lacked > LACKED_SHARE * played or any(system.start is None and system.unmatched for system in systems):
        return "lines"
    return "arrangement" if (alignment.closeness or 1) < SAME_ARRANGEMENT else None
