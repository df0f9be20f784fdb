"""Aligns stored pieces, and remembers the latest results."""

import hashlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace

from cachetools import LRUCache, cached

from scoregaze.app import pins
from scoregaze.app.record import Original, Record
from scoregaze.app.store import DamagedError, Store
from scoregaze.app.view import ShownPage
from scoregaze.errors import ScoregazeError
from scoregaze.hints import Hints
from scoregaze.io.inputs import InputFile
from scoregaze.io.pictures import Picture, open_documents
from scoregaze.pipeline import Aligner, Seen, see_documents
from scoregaze.reference import load_reference
from scoregaze.reference.performance import Performance, perform
from scoregaze.result import Page

REMEMBERED_PAGES = 600
REMEMBERED_ALIGNMENTS = 12


@dataclass(frozen=True)
class AlignedPiece:
    revision: str  # changes with whatever the alignment depends on
    pages: list[ShownPage]  # in the order of their files
    performance: Performance | None

    @property
    def by_key(self) -> dict[str, Page]:
        return {shown.key: shown.page for shown in self.pages}


PinnedBars = Mapping[tuple[int, int], int]


def revision(record: Record, bars: PinnedBars | None = None) -> str:
    depends_on = record.id, record.originals, sorted(record.removed_pages), sorted((bars or {}).items())
    return hashlib.sha256(repr(depends_on).encode()).hexdigest()[:12]


class Alignments:
    """Safe to use from many threads. Only those that want the same result wait for each other."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # By file, so that a new page or a pin costs no second look.
        self._seen = cached(
            LRUCache(REMEMBERED_PAGES, getsizeof=len), lambda file, _: file.id, condition=threading.Condition()
        )(lambda _, pictures: [one.detection for one in see_documents([pictures])[0]])
        self._aligned = cached(LRUCache(REMEMBERED_ALIGNMENTS), revision, condition=threading.Condition())(self._align)

    def without_pins(self, record: Record) -> AlignedPiece:
        """This says where the systems are, and so which of them the pins are on."""
        return self._aligned(record, {})

    def of(self, record: Record) -> AlignedPiece:
        pages = self.without_pins(record).by_key
        numbers, systems = {key: number for number, key in enumerate(pages)}, pins.systems_of(record.pins, pages)
        bars = {(numbers[pin.page], systems[pin.id]): pin.bar for pin in record.pins if pin.id in systems}
        return self._aligned(record, bars)

    def see(self, original: Original, pictures: list[Picture]) -> list[Seen]:
        return list(map(Seen, pictures, self._seen(original, pictures), strict=True))

    def _align(self, record: Record, bars: PinnedBars) -> AlignedPiece:
        documents, shown = [], []
        for original in record.pictures:
            try:
                seen = self.see(original, open_documents(self._store.path_of(record.id, original))[0])
            except ScoregazeError as error:
                raise DamagedError(f"the stored copy of {original.name} cannot be read") from error
            frames = [frame for frame in range(len(seen)) if original.page_key(frame) not in record.removed_pages]
            documents.append([seen[frame] for frame in frames])
            for frame in frames:
                name, one = original.name + f", page {frame + 1}" * (len(seen) > 1), seen[frame]
                shown.append(
                    ShownPage(original.page_key(frame), name, one.page([], one.detection.problem), one.picture)
                )
        if not record.midi:
            return AlignedPiece(revision(record, bars), shown, None)
        try:
            midi = InputFile.of(self._store.path_of(record.id, record.midi), "")
            aligner, performance = Aligner(midi, Hints(pins=bars)), perform(load_reference(midi))
        except ScoregazeError as error:
            raise DamagedError(f"the stored copy of {record.midi.name} cannot be read") from error
        if shown:
            shown = [replace(one, page=page) for one, page in zip(shown, aligner.align(documents).pages, strict=True)]
        return AlignedPiece(revision(record, bars), shown, performance)
