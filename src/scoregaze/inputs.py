"""A file given as a path or as bytes: its name, what kind it is, and a way to read it."""

import io
import os
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from scoregaze.errors import ScoregazeError

FileLike = str | os.PathLike[str] | bytes
HEAD_BYTES = 1024


@dataclass(frozen=True)
class InputFile:
    name: str  # as results give it
    label: str  # as errors give it
    content: Path | bytes
    head: bytes  # a file's kind is told by its content, since endings lie

    @classmethod
    def of(cls, given: FileLike, name_of_bytes: str) -> "InputFile":
        if isinstance(given, bytes):
            file = cls(name_of_bytes, name_of_bytes, given, given[:HEAD_BYTES])
        else:
            path = Path(given)
            try:
                with path.open("rb") as stream:
                    file = cls(path.name, str(path), path, stream.read(HEAD_BYTES))
            except OSError as error:
                raise ScoregazeError(f"{path}: cannot be opened ({error.strerror})") from error
        if not file.head:
            raise file.error("the file is empty")
        return file

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    def error(self, cause: str) -> ScoregazeError:
        return ScoregazeError(f"{self.label}: {cause}")

    @property
    def is_pdf(self) -> bool:
        return b"%PDF-" in self.head

    @property
    def is_midi(self) -> bool:
        return b"MThd\0\0\0" in self.head  # RIFF and MacBinary wrappers come before it
