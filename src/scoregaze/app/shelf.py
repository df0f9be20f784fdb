"""The kept pieces, aligned: everything that the page can ask for, with no word of HTTP."""

import contextlib
import hashlib
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePath
from typing import Any

from scoregaze import example
from scoregaze.app import edits
from scoregaze.app.recent import Recent
from scoregaze.app.store import NotFoundError, Original, Record, Store
from scoregaze.app.view import ShownPage, in_order_of_play, jpeg
from scoregaze.errors import ScoregazeError
from scoregaze.hints import Hints
from scoregaze.io.inputs import InputFile
from scoregaze.io.outputs import replacing
from scoregaze.io.pictures import Picture, open_documents
from scoregaze.pipeline import Aligner, Seen, see_documents
from scoregaze.reference import load_reference
from scoregaze.reference.performance import Performance, perform
from scoregaze.vision.detection import Detection

MAX_PAGES = 300
REMEMBERED_READINGS = 6
COVER_SIDE_PX = 800
EXAMPLE_TITLE = "Minuet in G"

Identify = Callable[[list[Seen]], Path | None]  # from the pages of a file to their MIDI file


@dataclass(frozen=True)
class Reading:
    revision: str
    pages: list[ShownPage]
    performance: Performance | None


class Shelf:
    """Safe to use from many threads. Work on one piece never waits for work on another."""

    def __init__(self, store: Store, identify: Identify | None = None) -> None:
        self.store, self.identify = store, identify
        self._locks: defaultdict[str, threading.RLock] = defaultdict(threading.RLock)
        # By file, so that a new page or a pin costs no second look.
        self._sights = Recent[str, list[Detection]](2 * MAX_PAGES, weight=len)
        self._readings = Recent[tuple[str, str], Reading](REMEMBERED_READINGS)

    def open_files(self, paths: list[Path]) -> str:
        """The piece that is made of just these files: the kept one, with its corrections, or else a new one."""
        files = [(path.name, _content(path)) for path in paths]
        wanted = {Original.of(*file).id for file in files}
        for record in self.store.records():
            if wanted in ({one.id for one in record.originals}, {one.id for one in record.pictures}):
                return record.id
        piece = self.store.create().id
        try:
            for file in sorted(files, key=lambda file: not InputFile.of(file[1], file[0]).is_midi):
                self.add(piece, *file)
        except BaseException:
            self.store.delete(piece)
            raise
        return piece

    def open_example(self) -> str:
        piece = self.open_files([example.PHOTO, example.MIDI])
        if self.store.load(piece).title == title_of(example.MIDI.name):
            self.change(piece, {"title": EXAMPLE_TITLE})
        return piece

    def add(self, piece: str, name: str, content: bytes) -> Original:
        """A MIDI file takes the place of the one before. A picture or PDF joins the others."""
        original = Original.of(name, content)
        file, seen = InputFile.of(content, name), []
        with self._editing(piece) as record:
            if file.is_midi:
                load_reference(file)
                record.midi, record.title = original, record.title or title_of(name)
            elif original.id in (kept.id for kept in record.pictures):
                return original
            else:
                pictures = open_documents(file)[0]
                if len(pictures) + sum(map(len, self._documents(record))) > MAX_PAGES:
                    raise file.error(f"a piece is limited to {MAX_PAGES} pages")
                seen = self._see(original, pictures)
                record.pictures.append(original)
            self.store.keep(piece, original, content)
        if self.identify and not record.midi and (midi := self.identify(seen)):
            self.add(piece, midi.name, _content(midi))
        return original

    def remove(self, piece: str, file: str) -> None:
        with self._editing(piece) as record:
            if file not in (one.id for one in record.pictures):
                raise NotFoundError("this piece has no such picture")
            record.pictures = [one for one in record.pictures if one.id != file]
            record.pins = [pin for pin in record.pins if not pin["page"].startswith(file)]
            record.heads = [head for head in record.heads if not head["page"].startswith(file)]

    def change(self, piece: str, changes: Any) -> None:
        with self._editing(piece) as record:
            vars(record).update(edits.checked(changes))
            if "pins" in changes:
                self._reading(record)  # refuses a pin that names no system, before it is kept

    def delete(self, piece: str) -> None:
        self.store.load(piece)
        with self._locks[piece]:
            self.store.delete(piece)

    def read(self, piece: str) -> tuple[Record, Reading]:
        self.store.load(piece)  # only a real piece gets a lock
        with self._locks[piece]:
            record = self.store.load(piece)
            return record, self._reading(record)

    def midi_path(self, piece: str) -> Path:
        if not (midi := self.store.load(piece).midi):
            raise ScoregazeError("this piece has no MIDI file yet")
        return self.store.path_of(piece, midi)

    def image(self, piece: str, key: str, leaf: int | None) -> bytes:
        for page in self.read(piece)[1].pages:
            if page.key == key and (leaf is None or leaf < len(page.leaves)):
                return jpeg(page.image(leaf))
        raise NotFoundError("this piece has no such page")

    def cover(self, piece: str) -> bytes:
        """The first page, small. It is kept, so that listing the pieces aligns none of them."""
        path = self._cover_path(self.store.load(piece))
        if not path.exists():
            if not (pages := self.read(piece)[1].pages):
                raise NotFoundError("this piece has no pages")
            with replacing(path) as scratch:
                scratch.write_bytes(jpeg(pages[0].image(0 if pages[0].leaves else None, COVER_SIDE_PX)))
        return path.read_bytes()

    def _cover_path(self, record: Record) -> Path:
        return self.store.folder_of(record.id) / f"cover-{_revision(replace(record, pins=[]))}.jpg"

    @contextlib.contextmanager
    def _editing(self, piece: str) -> Iterator[Record]:
        """The record is saved if the block succeeds. Only then do the files go that it no longer names."""

        def paths(record: Record) -> set[Path]:
            return {self._cover_path(record), *(self.store.path_of(piece, one) for one in record.originals)}

        self.store.load(piece)
        with self._locks[piece]:
            record = self.store.load(piece)
            before = paths(record)
            yield record
            self.store.save(record)
            for path in before - paths(record):
                path.unlink(missing_ok=True)

    def _see(self, original: Original, pictures: list[Picture]) -> list[Seen]:
        sights = self._sights.get(original.id, lambda: [seen.detection for seen in see_documents([pictures])[0]])
        return list(map(Seen, pictures, sights))

    def _documents(self, record: Record) -> list[list[Picture]]:
        return [open_documents(self.store.path_of(record.id, one))[0] for one in record.pictures]

    def _reading(self, record: Record) -> Reading:
        return self._readings.get((record.id, _revision(record)), lambda: self._align(record))

    def _align(self, record: Record) -> Reading:
        documents = self._documents(record)
        keys, names = {}, {}
        for original, pictures in zip(record.pictures, documents, strict=True):
            for frame, picture in enumerate(pictures):
                keys[picture] = _page_key(original, frame)
                names[picture] = original.name + f", page {frame + 1}" * (len(pictures) > 1)
        numbers = {key: number for number, key in enumerate(keys.values())}
        if any(pin["page"] not in numbers for pin in record.pins):
            raise ScoregazeError("a pin names a page that this piece does not have")

        seen = list(map(self._see, record.pictures, documents))

        midi = self.store.path_of(record.id, record.midi) if record.midi else None
        if midi and documents:
            hints = Hints(pins={(numbers[pin["page"]], pin["system"]): pin["bar"] for pin in record.pins})
            pages = Aligner(midi, hints).align(seen).pages
        else:
            pages = [one.page([], one.detection.problem) for document in seen for one in document]
        shown = [ShownPage(keys[one], names[one], page, one) for one, page in zip(keys, pages, strict=True)]
        performance = perform(load_reference(midi)) if midi else None
        return Reading(_revision(record), in_order_of_play(shown), performance)


def describe(record: Record, reading: Reading, address: Callable[[ShownPage, int | None], str]) -> dict[str, Any]:
    """All that the page needs to show and play a piece."""
    return asdict(record) | {
        "pages": [page.describe(address) for page in reading.pages],
        "performance": reading.performance and vars(reading.performance),
    }


def _revision(record: Record) -> str:
    """Changes with whatever the alignment depends on."""
    return hashlib.sha256(repr((record.originals, record.pins)).encode()).hexdigest()[:12]


def _page_key(original: Original, frame: int) -> str:
    return f"{original.id}-{frame}"


def title_of(name: str) -> str:
    words = re.sub(r"_|(?<=\w)-(?=\w)", " ", PurePath(name).stem).strip()
    return words[:1].upper() + words[1:]


def _content(path: Path) -> bytes:
    return InputFile.of(path, "").read()
