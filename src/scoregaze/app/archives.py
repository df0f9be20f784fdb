"""Pieces as one ZIP file, with a folder for each as the data folder has it."""

import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from scoregaze.app import performances
from scoregaze.app.record import NewerFormatError, Record, decode, encode, new_id
from scoregaze.app.store import RECORD, Store
from scoregaze.errors import ScoregazeError

MAX_RECORD_BYTES = 50_000_000
MAX_GROWTH, SPARE_BYTES = 20, 500_000_000  # of the unpacked files over the archive


def pack(store: Store, pieces: list[str], is_personal: bool) -> IO[bytes]:
    """What was removed stays out, and so do recordings and performances unless it is personal."""
    stream = tempfile.TemporaryFile()  # noqa: SIM115
    with zipfile.ZipFile(stream, "w") as archive:
        for piece in pieces:
            record = replace(store.salvage(piece) if len(pieces) > 1 else store.load(piece), removals=[])
            record.recordings *= is_personal
            if record.originals:
                archive.writestr(f"{piece}/{RECORD}", encode(record), zipfile.ZIP_DEFLATED)
                for name in [*sorted(record.stored_names), *[performances.FILE] * is_personal]:
                    if (path := store.folder_of(piece) / name).is_file():
                        archive.write(path, f"{piece}/{name}")
    stream.seek(0)
    return stream


def unpack(store: Store, path: Path, label: str) -> list[str]:
    """The ids of its pieces. One that is here already is left alone, and comes beside it if the two differ."""
    try:
        with zipfile.ZipFile(path) as archive, store.scratch() as scratch:
            if sum(one.file_size for one in archive.infolist()) > MAX_GROWTH * path.stat().st_size + SPARE_BYTES:
                raise ValueError("it unpacks to too much")
            folders = [name.removesuffix(RECORD) for name in archive.namelist() if name.split("/")[-1] == RECORD]
            if not folders:
                raise ValueError("it has no pieces")
            # All are checked before any is taken in.
            found = [_extracted(archive, folder, scratch / str(index)) for index, folder in enumerate(folders)]
            kept = {
                _essence(one.record): one.record.id for one in store.listed() if not (one.is_deleted or one.problem)
            }
            return [kept.get(_essence(record)) or _adopted(store, record, folder) for record, folder in found]
    except NewerFormatError as error:
        raise ScoregazeError(f"{label}: {error}; update scoregaze to open it") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError) as error:
        raise ScoregazeError(f"{label}: not a file of scoregaze's pieces, or damaged; save it again") from error


def _extracted(archive: zipfile.ZipFile, within: str, folder: Path) -> tuple[Record, Path]:
    with archive.open(within + RECORD) as stream:
        record = decode(stream.read(MAX_RECORD_BYTES))[0]
    folder.mkdir(parents=True)
    for name in (*record.stored_names, performances.FILE):
        if within + name in archive.namelist():
            with archive.open(within + name) as source, (folder / name).open("wb") as target:
                shutil.copyfileobj(source, target)
    return record, folder


def _essence(record: Record) -> bytes:
    return encode(replace(record, id="", changed=0, removals=[]))


def _adopted(store: Store, record: Record, folder: Path) -> str:
    record.id = new_id()
    store.adopt(record, folder)
    return record.id
