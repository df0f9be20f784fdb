"""Keeps pieces on disk: a folder each, with the original files and a record of what the user has said about them."""

import contextlib
import hashlib
import json
import os
import re
import secrets
import shutil
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from scoregaze.errors import ScoregazeError
from scoregaze.io.outputs import replacing

FORMAT = 1
RECORD = "piece.json"
PIECE_ID = re.compile(r"[0-9a-f]{16}")


class NotFoundError(ScoregazeError):
    """No such piece, file or page is kept."""


@dataclass(frozen=True)
class Original:
    """A file as the user gave it."""

    id: str  # of its content
    name: str

    @classmethod
    def of(cls, name: str, content: bytes) -> "Original":
        return cls(hashlib.sha256(content).hexdigest()[:16], name)


@dataclass
class Record:
    id: str
    title: str = ""
    midi: Original | None = None
    pictures: list[Original] = field(default_factory=list)
    pins: list[dict[str, Any]] = field(default_factory=list)
    heads: list[dict[str, Any]] = field(default_factory=list)
    loops: list[dict[str, Any]] = field(default_factory=list)
    changed: float = 0  # seconds since the epoch

    @property
    def originals(self) -> list[Original]:
        return [*self.pictures, *filter(None, [self.midi])]


def default_folder() -> Path:
    return Path(os.environ.get("SCOREGAZE_DATA") or platformdirs.user_data_path("scoregaze", appauthor=False))


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pieces = folder / "pieces"
        try:
            self._pieces.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise ScoregazeError(f"{folder}: cannot keep pieces here ({error.strerror})") from error

    def records(self) -> list[Record]:
        """Latest first. A record that cannot be read is left on disk, and out of the list."""
        found = []
        for folder in self._pieces.iterdir():
            with contextlib.suppress(ScoregazeError):
                found.append(self.load(folder.name))
        return sorted(found, key=lambda record: -record.changed)

    def create(self) -> Record:
        record = Record(secrets.token_hex(8))
        self.folder_of(record.id).mkdir()
        self.save(record)
        return record

    def load(self, piece: str) -> Record:
        path = self.folder_of(piece) / RECORD
        try:
            fields = json.loads(path.read_bytes())
            if fields.pop("format") != FORMAT:
                raise ScoregazeError(f"{path}: was written by another version of scoregaze")
            midi, pictures = fields["midi"] and Original(**fields["midi"]), [Original(**p) for p in fields["pictures"]]
            return Record(**fields | {"id": piece, "midi": midi, "pictures": pictures})
        except FileNotFoundError as error:
            raise NotFoundError("this piece is no longer here") from error
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise ScoregazeError(f"{path}: is damaged") from error

    def save(self, record: Record) -> None:
        record.changed = time.time()
        with replacing(self.folder_of(record.id) / RECORD) as scratch:
            scratch.write_text(json.dumps({"format": FORMAT} | asdict(record), indent=1), encoding="utf-8")

    def delete(self, piece: str) -> None:
        self.load(piece)
        (self.folder_of(piece) / RECORD).unlink()  # first, so that an interruption leaves no half piece
        shutil.rmtree(self.folder_of(piece))

    def keep(self, piece: str, original: Original, content: bytes) -> None:
        with replacing(self.path_of(piece, original)) as scratch:
            scratch.write_bytes(content)

    def path_of(self, piece: str, original: Original) -> Path:
        ending = re.search(r"\.[A-Za-z0-9]{1,5}\Z", original.name)
        return self.folder_of(piece) / (original.id + (ending[0].lower() if ending else ""))

    def folder_of(self, piece: str) -> Path:
        if not PIECE_ID.fullmatch(piece):
            raise NotFoundError("there is no such piece")
        return self._pieces / piece
