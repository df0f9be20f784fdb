"""The user's pieces: everything that the page can ask for, with no word of HTTP."""

import contextlib
import copy
import dataclasses
import threading
import time
from collections.abc import Callable
from pathlib import Path

from msgspec import UNSET

from scoregaze import example
from scoregaze.app import edits, loops, pins
from scoregaze.app.aligned import AlignedPiece, Alignments, music_revision, revision
from scoregaze.app.record import BarCorrection, Loop, Original, Record, times_name
from scoregaze.app.store import NotFoundError, StorageError, Store
from scoregaze.app.view import in_order_of_play, jpeg, title_of
from scoregaze.errors import ScoregazeError
from scoregaze.hints import Hints
from scoregaze.io.inputs import InputFile
from scoregaze.io.originals import Originals
from scoregaze.io.pictures import Picture, open_documents
from scoregaze.pipeline import Aligner, Seen
from scoregaze.reference import load_reference
from scoregaze.result import Alignment

MAX_PAGES = 300
COVER_SIDE_PX = 800
EXAMPLE_TITLE = "Minuet in G"

Identify = Callable[[list[Seen]], Path | None]  # from the pages of a file to their MIDI file
Opened = tuple[Record, AlignedPiece]


class Pieces:
    """Safe to use from many threads, and beside other servers on the same data folder."""

    def __init__(self, store: Store, identify: Identify | None = None) -> None:
        self.store, self.identify = store, identify
        self._alignments, self._opening = Alignments(store), threading.Lock()

    def open_files(self, paths: list[Path]) -> str:
        """The piece that is made of just these files: the kept one, with its corrections, or else a new one."""
        files = sorted((InputFile.of(path, "").loaded() for path in paths), key=lambda file: not file.is_reference)
        if len(midis := [file.label for file in files if file.is_reference]) > 1:
            raise ScoregazeError(f"{', '.join(midis)}: give one MIDI file only")
        wanted = {Original.of(file.name, file.read()).id for file in files}
        for kept in self.store.listed():
            ids = [{one.id for one in originals} for originals in (kept.record.originals, kept.record.pictures)]
            if wanted in ids and not kept.problem and not kept.is_deleted:
                return kept.record.id
        piece = self.store.create().id
        try:
            for file in files:
                self.add(piece, file.name, file.read())
        except BaseException:
            self.store.delete(piece)
            self.store.purge(piece)
            raise
        return piece

    def open_example(self) -> str:
        with self._opening:  # or two requests at once would each make one
            piece = self.open_files([example.PHOTO, example.MIDI])
        if self.store.load(piece).title == title_of(example.MIDI.name):
            self.patch(piece, edits.Patch(title=EXAMPLE_TITLE))
        return piece

    def read(self, piece: str) -> Opened:
        before = self.store.load(piece)
        if path := self._newly_identified(before):
            return self.add(piece, path.name, InputFile.of(path, "").read())
        record = self._up_to_date(before)
        if record != before:
            with contextlib.suppress(StorageError):  # a read-only folder can still be practised from
                self.store.replace(before, record)
        return record, self._alignments.of(record)

    def add(self, piece: str, name: str, content: bytes) -> Opened:
        """A MIDI file takes the place of the one before. A picture or PDF joins the others."""
        file, original, before = InputFile.of(content, name), Original.of(name, content), self.store.load(piece)
        original = next((one for one in before.pictures if one.id == original.id), original)
        contents, midi, page_count = {original.stored_name: content}, None, 0
        if file.is_reference:
            load_reference(file)
            midi = original
        else:
            seen = self._see(file, original)
            page_count = len(seen)
            if self.identify and not before.midi and (path := self.identify(seen)):
                found = InputFile.of(path, "").read()
                midi = Original.of(path.name, found)
                contents[midi.stored_name] = found

        def join(record: Record) -> None:
            if not file.is_reference:
                others = [one for one in record.pictures if one.id != original.id]
                if page_count + sum(len(self._pictures(piece, one)) for one in others) > MAX_PAGES:
                    raise file.error(f"a piece is limited to {MAX_PAGES} pages")
                edits.add_picture(record, original)
            if midi and (file.is_reference or not record.midi):
                edits.set_midi(record, midi)
                if record.title in ("", *(title_of(one.name) for one in record.pictures)):
                    record.title = title_of(midi.name)
            record.title = record.title or title_of(name)

        return self.change_with_files(piece, contents, join)

    def change_with_files(self, piece: str, contents: dict[str, bytes], change: Callable[[Record], object]) -> Opened:
        """`contents` are by their stored names. Those that the record does not come to name are not kept."""
        try:
            for stored_name, content in contents.items():
                self.store.keep(piece, stored_name, content)
            return self.change(piece, change)
        finally:
            self.store.discard(piece, contents)

    def matches(self, piece: str, name: str, content: bytes) -> bool:
        """Whether a picture or PDF shows this piece's music. Nothing is stored."""
        aligner = Aligner(self.midi_path(piece), Hints())
        return aligner.align([self._see(InputFile.of(content, name), Original.of(name, content))]).matched

    def patch(self, piece: str, changes: edits.Patch) -> Opened:
        def patch(record: Record) -> None:
            pages = self._alignments.of(record).by_key
            edits.patch(record, changes, self._unpinned(record).by_key)
            if changes.loops is not UNSET:
                record.loops = [loops.tied(loop, pages) for loop in record.loops]

        return self.change(piece, patch)

    def pin(self, piece: str, request: edits.PinRequest) -> Opened:
        def pin_if_it_fits(record: Record) -> None:
            edits.pin(record, request, self._unpinned(record).by_key)
            if not pins.is_played(self._alignments.of(record).by_key[request.page], request.system):
                raise ScoregazeError(
                    f"this line does not fit bar {request.bar} of the file. Check the number, or remove the file"
                )

        return self.change(piece, pin_if_it_fits)

    def correct_head(self, piece: str, request: edits.HeadRequest) -> Opened:
        return self.change(piece, lambda record: edits.correct_head(record, request))

    def correct_bar(self, piece: str, request: BarCorrection) -> Opened:
        return self.change(piece, lambda record: edits.correct_bar(record, request))

    def add_loop(self, piece: str, loop: Loop) -> Opened:
        return self.change(
            piece, lambda record: record.loops.append(loops.tied(loop, self._alignments.of(record).by_key))
        )

    def remove(self, piece: str, request: edits.RemovalRequest) -> Opened:
        def take_out(record: Record) -> None:
            if request.loop:
                edits.remove_loop(record, request.loop)
            elif request.head:
                edits.remove_head_correction(record, (request.head.page, request.head.x, request.head.y))
            elif request.bar:
                edits.remove_bar_correction(record, request.bar.where)
            elif request.recording is not None:
                edits.remove_recording(record, request.recording)
            elif request.pin is not None:
                edits.remove_pin(record, request.pin)
            else:
                self._remove_page(record, request.page or "")

        return self.change(piece, take_out)

    def remove_file(self, piece: str, file: str) -> Opened:
        def take_out(record: Record) -> None:
            if record.midi and record.midi.id == file:
                return edits.set_midi(record, None)
            if not (picture := next((one for one in record.pictures if one.id == file), None)):
                raise NotFoundError("this piece has no such picture")
            keys = [key for key in self._unpinned(record).by_key if picture.has(key)]
            edits.remove_pages(record, picture.name, picture, keys, is_all=True)

        return self.change(piece, take_out)

    def undo(self, piece: str, removal: str) -> Opened:
        return self.change(piece, lambda record: edits.undo(record, removal))

    def forget(self, piece: str, removal: str) -> Opened:
        return self.change(piece, lambda record: edits.forget(record, removal))

    def repair(self, piece: str) -> Opened:
        """Keeps all that can be read. A file that cannot is removed; added again, it gets its corrections back."""
        while True:
            before, record = self.store.load_as_written(piece), self.store.salvage(piece)
            for picture in list(record.pictures):
                try:
                    self._alignments.see(picture, self._pictures(piece, picture))
                except ScoregazeError:
                    edits.remove_pages(record, picture.name, picture, [], is_all=True)
            if record.midi:
                try:
                    load_reference(self.store.path_of(piece, record.midi))
                except ScoregazeError:
                    edits.set_midi(record, None)
            if self.store.replace(before, record):
                return self.read(piece)

    def for_cameras(self, piece: str) -> tuple[str, Callable[[], Alignment]]:
        """The piece's revision, which is quick to find, and a way to its pages, which a tracker then knows."""
        return music_revision(self.store.load(piece)), lambda: self.alignment(piece)

    def alignment(self, piece: str) -> Alignment:
        """With what sounds."""
        aligned = self._alignments.of(self.store.load(piece))
        if not aligned.midi:
            raise ScoregazeError("this piece has no music yet: add a page or its MIDI file")
        originals = Originals([one.picture for one in aligned.pages], aligned.midi)
        return Alignment(aligned.midi.name, [one.page for one in aligned.pages], originals)

    def reading(self, piece: str) -> Alignment:
        """The print with its corrections, whatever sounds. It is named after the piece."""
        record = self.store.load(piece)
        if not (reading := self._alignments.as_printed(record).reading):
            raise ScoregazeError("no notes could be read on this piece's pages")
        return dataclasses.replace(reading, midi=f"{record.title.replace('/', ' ')}.mid")

    def midi_path(self, piece: str) -> Path:
        if not (midi := self.store.load(piece).midi):
            raise ScoregazeError("this piece has no MIDI file yet")
        return self.store.path_of(piece, midi)

    def image(self, piece: str, key: str, sheet: int | None) -> bytes:
        for page in self._alignments.of(self.store.load(piece)).pages:
            if page.key == key and (sheet is None or sheet < len(page.sheets)):
                return jpeg(page.image(sheet))
        raise NotFoundError("this piece has no such page")

    def cover(self, piece: str) -> bytes:
        """The first page, small. It is kept, so that listing the pieces aligns none of them."""
        record = self.store.load(piece)
        with contextlib.suppress(OSError):
            return (self.store.folder_of(piece) / _cover_name(record)).read_bytes()
        if not (pages := in_order_of_play(self._unpinned(record).pages)):
            raise NotFoundError("this piece has no pages")
        cover = jpeg(pages[0].image(0 if pages[0].sheets else None, COVER_SIDE_PX))
        with contextlib.suppress(StorageError):
            self.store.keep(piece, _cover_name(record), cover)
        return cover

    def change(self, piece: str, change: Callable[[Record], object]) -> Opened:
        """Saves only what aligns, so a refused request changes nothing. Starts again if another change came first."""
        while True:
            before = self.store.load(piece)
            record = self._up_to_date(before)
            change(record)
            record = self._up_to_date(record)  # a new file may give pins their places
            record.changed = time.time()
            aligned = self._alignments.of(record)
            if self.store.replace(before, record):
                derived = {
                    path.name for kind in ("cover", "times") for path in self.store.folder_of(piece).glob(f"{kind}-*")
                }
                current = {_cover_name(record), *(times_name(one, music_revision(record)) for one in record.recordings)}
                self.store.discard(piece, derived - current)
                return record, aligned

    def _up_to_date(self, stored: Record) -> Record:
        record = copy.deepcopy(stored)
        edits.forget_expired(record)
        if not all(pin.place for pin in record.pins):
            record.pins = pins.with_places(record.pins, self._unpinned(record).by_key)
        if record.loops:
            # One that is tied to no bars was made when only the file could sound.
            with_file, sounding = self._alignments.with_file(record).by_key, self._alignments.of(record).by_key
            record.loops = [
                loops.timed(one if one.bars else loops.tied(one, with_file), sounding) for one in record.loops
            ]
        return record

    def _newly_identified(self, record: Record) -> Path | None:
        """The piece's MIDI file, if that has come into the folder since and the user has not removed one."""
        if not self.identify or record.midi or not record.pictures or any(one.midi for one in record.removals):
            return None
        first = record.pictures[0]
        return self.identify(self._alignments.see(first, self._pictures(record.id, first)))

    def _remove_page(self, record: Record, key: str) -> None:
        pages = {page.key: page for page in self._unpinned(record).pages}
        if key not in pages:
            raise NotFoundError("this piece has no such page")
        picture = next(one for one in record.pictures if one.has(key))
        edits.remove_pages(record, pages[key].name, picture, [key], is_all=sum(map(picture.has, pages)) == 1)

    def _unpinned(self, record: Record) -> AlignedPiece:
        return self._alignments.without_pins(record)

    def _pictures(self, piece: str, original: Original) -> list[Picture]:
        return open_documents(self.store.path_of(piece, original))[0]

    def _see(self, file: InputFile, original: Original) -> list[Seen]:
        if len(pictures := open_documents(file)[0]) > MAX_PAGES:
            raise file.error(f"a piece is limited to {MAX_PAGES} pages")
        return self._alignments.see(original, pictures)


def _cover_name(record: Record) -> str:
    return f"cover-{revision(record)}.jpg"
