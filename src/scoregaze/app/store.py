"""Keeps pieces on disk: a folder each, with the original files and a record of what the user has said about them.

Records are read and replaced under one lock file, which servers that share the folder also take. Readers take it too,
because Windows cannot replace a file that is open. Nothing slow happens under it.
"""

import contextlib
import errno
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import filelock
import platformdirs

from scoregaze.app.record import (
    FORMAT,
    RECORDING_ENDING,
    NewerFormatError,
    Original,
    Record,
    decode,
    encode,
    new_id,
    scraps,
)
from scoregaze.errors import ScoregazeError
from scoregaze.io.inputs import InputFile
from scoregaze.io.outputs import replacing

RECORD, BACKUP = "piece.json", "piece.backup.json"
PIECE_ID = re.compile(r"[0-9a-f]{16}")
STORED_NAME = re.compile(r"[0-9a-f]{16}(\.[a-z0-9]{1,5})?")
UNDO_SEC = 30 * 24 * 3600  # for so long, what was removed can be put back
LOCK_TIMEOUT_SEC, LOCK_POLL_SEC = 30, 0.002
READ_ONLY, FULL = (errno.EROFS, errno.EACCES, errno.EPERM), (errno.ENOSPC, errno.EDQUOT)


class NotFoundError(ScoregazeError):
    """No such piece, file or page is kept."""


class DamagedError(ScoregazeError):
    """A piece's record or one of its files cannot be read, and repairing the piece would help."""


class StorageError(ScoregazeError):
    """The data folder cannot be written."""


@dataclass(frozen=True)
class Listed:
    record: Record  # as much as can be read
    problem: ScoregazeError | None
    is_deleted: bool


def default_folder() -> Path:
    return Path(os.environ.get("SCOREGAZE_DATA") or platformdirs.user_data_path("scoregaze", appauthor=False))


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pieces = folder / "pieces"
        self._deleted = folder / "deleted"  # an empty file for each deleted piece, so that a damaged one can go too
        self._lock = filelock.FileLock(folder / "pieces.lock", LOCK_TIMEOUT_SEC)
        with self._explaining():
            self._pieces.mkdir(mode=0o700, parents=True, exist_ok=True)

    def listed(self) -> list[Listed]:
        """Every piece, latest first."""
        with self._explaining():
            pieces = [path.name for path in self._pieces.iterdir() if PIECE_ID.fullmatch(path.name) and path.is_dir()]
        found = []
        for piece in pieces:
            with self._reading():
                try:
                    record, problem = self._whole(piece), None
                except ScoregazeError as error:
                    record, problem = self.salvage(piece), error
                found.append(Listed(record, problem, (self._deleted / piece).exists()))
        return sorted(found, key=lambda one: -one.record.changed)

    def create(self) -> Record:
        record = Record(new_id(), "", None, [], changed=time.time())
        with self._writing():
            self.folder_of(record.id).mkdir()
            self._write(record)
        return record

    def load(self, piece: str) -> Record:
        with self._reading():
            self._check_is_kept(piece)
            return self._whole(piece)

    def load_as_written(self, piece: str) -> Record | None:
        """The record whether or not its files are there. None if it is damaged."""
        with self._reading():
            self._check_is_kept(piece)
            return self._decoded(piece, RECORD)[0]

    def replace(self, before: Record | None, record: Record) -> bool:
        """Saves a record, unless the stored one is no longer `before`: someone else's change would then be lost."""
        with self._writing():
            self._check_is_kept(record.id)
            stored, version = self._decoded(record.id, RECORD)
            if stored != before:
                return False
            self._check_files(record)
            path = self.folder_of(record.id) / RECORD
            if version != FORMAT and path.is_file():
                self._write_file(path.with_stem(f"piece.{version or 'damaged'}"), path.read_bytes())
            self._write(record)
            self.discard(record.id, before.stored_names if before else [])
        return True

    def salvage(self, piece: str) -> Record:
        """The record, or its backup, or else what is left of it with the files in its folder."""
        with self._reading():
            for name in (RECORD, BACKUP):
                with contextlib.suppress(NewerFormatError):
                    if record := self._decoded(piece, name)[0]:
                        return record
            record, named = scraps(piece, self._text(piece, RECORD))
            originals = {one.stored_name: one for one in named}
            for path in sorted(self.folder_of(piece).glob("*")):
                with contextlib.suppress(ScoregazeError, OSError):
                    if STORED_NAME.fullmatch(path.name):
                        original = originals.get(path.name, Original(path.stem, path.name))
                        record.changed = max(record.changed, path.stat().st_mtime)
                        if path.suffix == RECORDING_ENDING:
                            record.recordings.append(original)
                        elif not InputFile.of(path, "").is_reference:
                            record.pictures.append(original)
                        elif original in named or not record.midi:
                            record.midi = original
            return record

    def delete(self, piece: str) -> None:
        """Takes a piece off the list. Its files stay until it is purged."""
        with self._writing():
            self._check_is_kept(piece)
            self._deleted.mkdir(exist_ok=True)
            (self._deleted / piece).touch()

    def undelete(self, piece: str) -> None:
        with self._writing():
            self._mark_of_deleted(piece).unlink()

    def purge(self, piece: str) -> None:
        """Erases a deleted piece."""
        with self._writing():
            mark = self._mark_of_deleted(piece)
            with contextlib.suppress(FileNotFoundError):
                shutil.rmtree(self.folder_of(piece))
            mark.unlink()  # last, so that an interruption leaves no half piece on the list

    def purge_expired(self) -> None:
        for mark in list(self._deleted.glob("*")):
            with contextlib.suppress(ScoregazeError, OSError), self._writing():
                if mark.stat().st_mtime < time.time() - UNDO_SEC:
                    self.purge(mark.name)

    def keep(self, piece: str, name: str, content: bytes) -> None:
        """Writes a file beside the record. One that is already right is left alone, since someone may be reading it."""
        if self._text(piece, name) != content:
            with self._explaining():
                self._write_file(self.folder_of(piece) / name, content)

    def append(self, piece: str, name: str, line: bytes) -> None:
        """To a file beside the record. A line that was cut off stays apart from the next."""
        with self._writing():
            self._check_is_kept(piece)
            with (self.folder_of(piece) / name).open("ab") as file:
                file.write(b"\n" + line)

    def adopt(self, record: Record, folder: Path) -> None:
        """Makes a piece of a scratch folder that has its files."""
        with self._writing():
            folder.rename(self.folder_of(record.id))
            self._write(record)

    def discard(self, piece: str, names: Iterable[str]) -> None:
        """Erases those of these files that the record has no use for."""
        with contextlib.suppress(ScoregazeError), self._writing():
            if record := self._decoded(piece, RECORD)[0]:
                for name in set(names) - record.stored_names:
                    (self.folder_of(piece) / name).unlink(missing_ok=True)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """A path for a large file that is not kept. The system's own folder for those may be in memory."""
        with self._explaining(), tempfile.TemporaryDirectory(prefix=".scratch-", dir=self.folder) as folder:
            yield Path(folder, "upload")

    def path_of(self, piece: str, original: Original) -> Path:
        return self.folder_of(piece) / original.stored_name

    def folder_of(self, piece: str) -> Path:
        if not PIECE_ID.fullmatch(piece):
            raise NotFoundError("there is no such piece")
        return self._pieces / piece

    def _check_is_kept(self, piece: str) -> None:
        if not self.folder_of(piece).is_dir() or (self._deleted / piece).exists():
            raise NotFoundError("this piece is no longer here")

    def _mark_of_deleted(self, piece: str) -> Path:
        if not (mark := self._deleted / self.folder_of(piece).name).exists():
            raise NotFoundError("there is no such deleted piece")
        return mark

    def _check_files(self, record: Record) -> None:
        for original in record.originals:
            if not self.path_of(record.id, original).is_file():
                raise DamagedError(f"the stored copy of {original.name} is missing")

    def _whole(self, piece: str) -> Record:
        if not (record := self._decoded(piece, RECORD)[0]):
            raise DamagedError(f"the record of this piece, {RECORD}, cannot be read")
        self._check_files(record)
        return record

    def _decoded(self, piece: str, name: str) -> tuple[Record, int] | tuple[None, None]:
        try:
            record, version = decode(self._text(piece, name))
        except ValueError:
            return None, None
        record.id = piece  # the folder may be a copy under another name
        return record, version

    def _text(self, piece: str, name: str) -> bytes:
        try:
            return (self.folder_of(piece) / name).read_bytes()
        except OSError:
            return b""

    def _write(self, record: Record) -> None:
        text, folder = encode(record), self.folder_of(record.id)
        try:
            decode(text)
        except ValueError as error:
            raise ScoregazeError(f"this change cannot be kept: {error}") from error
        with replacing(folder / RECORD) as scratch:
            scratch.write_bytes(text)
            self._write_file(folder / BACKUP, text)

    @staticmethod
    def _write_file(path: Path, content: bytes) -> None:
        with replacing(path) as scratch:
            scratch.write_bytes(content)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        with self._explaining(), self._lock.acquire(poll_interval=LOCK_POLL_SEC):
            yield

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):  # a folder that cannot take a lock file can still be read
                stack.enter_context(self._lock.acquire(poll_interval=LOCK_POLL_SEC))
            yield

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        """Says what is wrong with the data folder, in place of the system's error about one file in it."""
        try:
            yield
        except (OSError, ScoregazeError) as error:
            cause = error if isinstance(error, OSError) else error.__cause__
            if not isinstance(cause, OSError):
                raise
            if isinstance(cause, filelock.Timeout):
                state = "is held by another scoregaze that does not answer; stop that one"
            elif cause.errno in FULL:
                state = "is full; make room on its disk"
            elif cause.errno in READ_ONLY:
                state = "is read-only; allow writing there, or name another in SCOREGAZE_DATA"
            else:
                state = f"cannot be used ({cause.strerror or cause})"
            raise StorageError(f"nothing was saved: the data folder {self.folder} {state}") from cause
