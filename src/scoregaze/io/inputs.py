"""A file given as a path or as bytes: its name, what kind it is, and a way to read it."""

import contextlib
import io
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from scoregaze.errors import ScoregazeError

HEAD_BYTES = 1024
SCORE_SIGN = re.compile(rb"score-(part|time)wise|<mei\b|music-encoding\.org|^!!!|^\*\*\w|^%abc|^X: *\d", re.MULTILINE)
ARCHIVE_SIGN = re.compile(rb"PK\x03\x04.{26}(mimetype.*musicxml|META-INF/|[^\[/]*\.(music)?xml)", re.DOTALL)
# Endings matter only in picking files from a folder or a list.
MIDI_ENDINGS = (".mid", ".midi", ".rmi", ".kar", ".smf")
SCORE_ENDINGS = (".musicxml", ".mxl", ".mei", ".krn", ".kern", ".abc", ".xml")  # only the last is shared with others
REFERENCE_ENDINGS = MIDI_ENDINGS + SCORE_ENDINGS
PICTURE_ENDINGS = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".jif", ".mpo", ".png", ".pdf", ".tif", ".tiff", ".heic", ".heif", ".hif"),
    *(".webp", ".avif", ".bmp", ".gif", ".jp2", ".j2k", ".jpf", ".jpx", ".pbm", ".pgm", ".ppm", ".pnm"),
)


@dataclass(frozen=True)
class InputFile:
    name: str  # as results give it
    label: str  # as errors give it
    content: Path | bytes
    head: bytes  # a file's kind is told by its content, since endings lie

    @classmethod
    def of(cls, given: FileLike, name_of_bytes: str) -> InputFile:
        if isinstance(given, InputFile):
            return given
        if isinstance(given, bytes):
            file = cls(name_of_bytes, name_of_bytes, given, given[:HEAD_BYTES])
        else:
            path = Path(given)
            try:
                with path.open("rb") as stream:
                    file = cls(path.name, str(path), path.absolute(), stream.read(HEAD_BYTES))
            except OSError as error:
                raise ScoregazeError(f"{path}: cannot be opened ({error.strerror})") from error
        if not file.head:
            raise file.error("the file is empty")
        return file

    @property
    def path(self) -> Path | None:
        return self.content if isinstance(self.content, Path) else None

    def open(self) -> BinaryIO:
        try:
            return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")
        except OSError as error:  # it has gone since
            raise self.error(f"cannot be opened ({error.strerror})") from error

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def loaded(self) -> InputFile:
        """The same file, held in memory."""
        return replace(self, content=self.read())

    def named(self, name: str) -> InputFile:
        """The same file, under the name that the user knows it by."""
        return replace(self, name=name, label=name)

    def error(self, cause: str) -> ScoregazeError:
        return ScoregazeError(f"{self.label}: {cause}")

    @property
    def is_pdf(self) -> bool:
        return b"%PDF-" in self.head

    @property
    def is_midi(self) -> bool:
        return b"MThd\0\0\0" in self.head  # RIFF and MacBinary wrappers come before it

    @property
    def is_reference(self) -> bool:
        """Whether it is a MIDI file or a score."""
        start = self.head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # as UTF-8 and UTF-16 both are then
        is_text = not re.search(rb"[\x01-\x08]", start) and not self.is_pdf
        has_ending = self.name.lower().endswith(SCORE_ENDINGS[:-1])  # its sign may come after a long comment
        return self.is_midi or bool(
            ARCHIVE_SIGN.match(self.head) or (is_text and (has_ending or SCORE_SIGN.search(start)))
        )


FileLike = str | os.PathLike[str] | bytes | InputFile


def files_under(folder: Path, endings: tuple[str, ...], limit: int) -> dict[str, tuple[int, int]]:
    """Size and time of change, by path within the folder, in order. Hidden files and folders are left out."""
    if not folder.is_dir():
        raise ScoregazeError(f"{folder}: not a folder")
    found, waiting = {}, [""]
    while waiting:
        within = waiting.pop()
        with contextlib.suppress(PermissionError), os.scandir(folder / within) as entries:
            for entry in (entry for entry in entries if not entry.name.startswith(".")):
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(f"{within}{entry.name}/")
                elif entry.name.lower().endswith(endings) and entry.is_file():
                    found[within + entry.name] = ((stat := entry.stat()).st_size, stat.st_mtime_ns)
        if len(found) > limit:
            raise ScoregazeError(f"{folder}: has over {limit:,} files, which is the limit")
    return dict(sorted(found.items()))
