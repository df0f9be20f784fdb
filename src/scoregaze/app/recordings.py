"""A piece's recordings. Only the sound is kept, in a form that every browser plays and can seek in."""

import contextlib
import io
import json
from pathlib import Path, PurePath
from typing import Any

from scoregaze.app.aligned import music_revision
from scoregaze.app.pieces import Pieces
from scoregaze.app.record import RECORDING_ENDING, Original, Record, times_name
from scoregaze.app.store import NotFoundError, StorageError
from scoregaze.io.inputs import InputFile
from scoregaze.io.sound import read_sound
from scoregaze.io.video_writing import write_m4a
from scoregaze.listening.syncing import sync
from scoregaze.synced import Synced


def m4a(file: InputFile) -> bytes:
    write_m4a(stream := io.BytesIO(), read_sound(file))
    return stream.getvalue()


def times_of(synced: Synced) -> dict[str, Any]:
    return {"duration": synced.duration, "stretches": synced.stretches}


class Recordings:
    def __init__(self, pieces: Pieces) -> None:
        self._pieces, self._store = pieces, pieces.store

    def add(self, piece: str, file: InputFile) -> Original:
        """Other music is refused."""
        before = self._store.load(piece)
        synced, sound = sync(file, self._pieces.alignment(piece)), m4a(file)
        original = Original.of(PurePath(file.name).stem + RECORDING_ENDING, sound)

        def join(record: Record) -> None:
            if original.id not in (one.id for one in record.recordings):
                record.recordings.append(original)

        self._pieces.change_with_files(piece, {original.stored_name: sound}, join)
        self._keep_times(before, original, synced)
        return original

    def sound(self, piece: str, recording: str) -> Path:
        return self._store.path_of(piece, self._found(self._store.load(piece), recording))

    def times(self, piece: str, recording: str) -> bytes:
        """As JSON. They are found again after the music has changed."""
        original = self._found(record := self._store.load(piece), recording)
        with contextlib.suppress(OSError):
            return (self._store.folder_of(piece) / times_name(original, music_revision(record))).read_bytes()
        file = InputFile.of(self.sound(piece, recording), "").named(original.name)
        return self._keep_times(record, original, sync(file, self._pieces.alignment(piece)))

    def _keep_times(self, record: Record, original: Original, synced: Synced) -> bytes:
        text = json.dumps(times_of(synced), separators=(",", ":")).encode()
        with contextlib.suppress(StorageError):
            self._store.keep(record.id, times_name(original, music_revision(record)), text)
        return text

    def _found(self, record: Record, recording: str) -> Original:
        original = next((one for one in record.recordings if one.id == recording), None)
        if not original or not self._store.path_of(record.id, original).is_file():
            raise NotFoundError("this piece has no such recording")
        return original
