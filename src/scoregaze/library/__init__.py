"""Finds which MIDI file of a folder a picture shows."""

import os
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scoregaze.hints import Hints
from scoregaze.io.pictures import Source, open_documents
from scoregaze.library import fingerprints
from scoregaze.library.index import Index
from scoregaze.notation.reading import read_score
from scoregaze.pipeline import Aligner, Progress, Seen, see_documents
from scoregaze.problems import nearest_miss
from scoregaze.result import Alignment

CANDIDATES = 4
LEAST_MERIT = 12.0  # about three rare fingerprints
LEAST_MERIT_SHARE = 0.5  # of a confirmed match's, for another file to be tried

__all__ = ["Library", "Match"]


@dataclass(frozen=True)
class Match:
    """A file that holds the pictured music.

    Attributes:
        midi: Its path.
        alignment: The pictures, aligned with it.
    """

    midi: Path
    alignment: Alignment

    @property
    def notes(self) -> int:
        """How many heads the file explains."""
        return sum(len(system.notes) for page in self.alignment.pages for system in page.systems)


@dataclass(frozen=True)
class Finding:
    """What `Library.find` gives.

    Attributes:
        matches: Best first.
        problem: If there are none: "no-staves", "unreadable" or "other-music".
    """

    matches: list[Match]
    problem: str | None


class Library:
    """The MIDI files in a folder and the folders under it. It follows files that are added, changed or removed.

    Args:
        folder: Where the files are.
        progress: Called with the files read and the files to read, while the index is brought up to date. The
            index is kept in the user's cache folder, so only the first use of a large folder is slow.

    Raises:
        ScoregazeError: It is not a folder, or has over a million MIDI files.

    Examples:
        >>> import scoregaze
        >>> from scoregaze.example import MIDI, PHOTO
        >>> [match.midi.name for match in scoregaze.Library(MIDI.parent).identify(PHOTO)]
        ['minuet.mid']
    """

    def __init__(self, folder: str | os.PathLike[str], progress: Progress | None = None) -> None:
        self.folder = Path(folder)
        self._lock = threading.Lock()
        self._index = Index(self.folder)
        self._index.refresh(progress)

    def __len__(self) -> int:
        """The number of MIDI files, unreadable ones included."""
        return len(self._index.entries)

    @property
    def unreadable(self) -> dict[Path, str]:
        """The files that were passed over, and why."""
        return {self.folder / name: entry.error for name, entry in self._index.entries.items() if entry.error}

    def identify(self, source: Source | Sequence[Source]) -> list[Match]:
        """Finds the files that hold the pictured music.

        Args:
            source: One or more pictures of one piece, as for `align`.

        Returns:
            The matches, the one that explains most heads first. Empty if no file fits.

        Raises:
            ScoregazeError: A picture cannot be read.
        """
        return self.find(source).matches

    def find(self, source: Source | Sequence[Source], progress: Progress | None = None) -> Finding:
        """Like `identify`, with the reason if there is no match. `progress` is as for `align`."""
        return self.find_seen(see_documents(open_documents(source), progress))

    def find_seen(self, documents: list[list[Seen]]) -> Finding:
        detections = [seen.detection for document in documents for seen in document]
        prints = fingerprints.of_print(read_score([detections]))
        with self._lock:
            self._index.refresh()
            merits, names = self._index.merits(prints), list(self._index.entries)
        matches, least = [], LEAST_MERIT
        for candidate in np.argsort(-merits, kind="stable")[:CANDIDATES]:
            midi = self.folder / names[candidate]
            if merits[candidate] >= least and (alignment := Aligner(midi, Hints()).align(documents)).matched:
                matches.append(Match(midi, alignment))
                least = max(least, LEAST_MERIT_SHARE * merits[candidate])
        if matches:
            return Finding(sorted(matches, key=lambda match: -match.notes), None)
        return Finding([], nearest_miss({detection.problem or "other-music" for detection in detections}))
