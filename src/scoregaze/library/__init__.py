"""Finds which MIDI file of a folder a picture shows."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scoregaze.decode.lines import Line, read_lines
from scoregaze.hints import Hints
from scoregaze.library import fingerprints
from scoregaze.library.index import Index
from scoregaze.pictures import Source, open_documents
from scoregaze.pipeline import align_pictures, why_unmatched
from scoregaze.result import Alignment
from scoregaze.vision import networks
from scoregaze.vision.sight import see

CANDIDATES = 4
LEAST_MERIT = 12.0  # about three rare fingerprints
LEAST_MERIT_SHARE = 0.5  # of a confirmed match's, for another file to be tried

__all__ = ["Library", "Match"]


@dataclass(frozen=True)
class Match:
    midi: Path
    alignment: Alignment

    @property
    def notes(self) -> int:
        """How many heads the file explains."""
        return sum(len(system.notes) for page in self.alignment.pages for system in page.systems)


@dataclass(frozen=True)
class Finding:
    matches: list[Match]
    problem: str | None  # if there are none: a key of `result.PROBLEMS`


class Library:
    """The MIDI files in a folder and the folders under it. It follows files that are added, changed or removed.

    Args:
        folder: Where the files are.
        progress: Called with the files read and the files to read, while the index is brought up to date.
    """

    def __init__(self, folder: str | os.PathLike[str], progress: Callable[[int, int], None] | None = None) -> None:
        self.folder = Path(folder)
        self._lock = threading.Lock()
        self._index = Index(self.folder)
        self._index.refresh(progress)

    def __len__(self) -> int:
        return len(self._index.entries)

    @property
    def unreadable(self) -> dict[Path, str]:
        """The files that were passed over, and why."""
        return {self.folder / name: entry.error for name, entry in self._index.entries.items() if entry.error}

    def identify(self, source: Source | Sequence[Source]) -> list[Match]:
        """The files that hold the pictured music, best first; none if no file does. `source` is as for `align`."""
        return self.find(source).matches

    @networks.without_library_threads()
    def find(self, source: Source | Sequence[Source], progress: Callable[[int, int], None] | None = None) -> Finding:
        """Like `identify`, with the reason if there is no match."""
        documents = open_documents(source)
        pictures = [picture for document in documents for picture in document]
        sights = {}
        pages: list[list[Line]] = []
        for picture in pictures:
            sights[picture] = see(picture)
            pages.append(read_lines(sights[picture], len(pages), usual_key=0))
            if progress:
                progress(len(pages), len(pictures))
        prints = fingerprints.of_lines([line for lines in pages for line in lines])
        with self._lock:
            self._index.refresh()
            merits, names = self._index.merits(prints), list(self._index.entries)
        matches, least = [], LEAST_MERIT
        for candidate in np.argsort(-merits, kind="stable")[:CANDIDATES]:
            if merits[candidate] >= least:
                midi = self.folder / names[candidate]
                if (alignment := align_pictures(documents, midi, Hints(), look=sights.__getitem__)).matched:
                    matches.append(Match(midi, alignment))
                    least = max(least, LEAST_MERIT_SHARE * merits[candidate])
        if matches:
            return Finding(sorted(matches, key=lambda match: -match.notes), None)
        problems = {why_unmatched(sights[picture], lines) for picture, lines in zip(pictures, pages, strict=True)}
        return Finding(
            [], next(problem for problem in ("other-music", "unreadable", "no-staves") if problem in problems)
        )
