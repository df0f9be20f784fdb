"""The fingerprints of a folder's MIDI files, kept in the user's cache folder."""

import contextlib
import hashlib
import json
import os
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import platformdirs

from scoregaze.errors import ScoregazeError
from scoregaze.io.inputs import REFERENCE_ENDINGS, files_under
from scoregaze.io.outputs import replacing
from scoregaze.library import fingerprints
from scoregaze.library.fingerprints import NO_PRINTS
from scoregaze.processes import worker_processes
from scoregaze.reference import load_reference

VERSION = 1  # of the fingerprints; an index of another version is built anew
MAX_FILES = 1_000_000
CHUNK_FILES = 100
LEAST_PARALLEL_FILES = 300
SIEVE_SHIFT = 12  # a sieve of the fingerprints' upper bits rules out nearly all
SIEVED_AT_ONCE = 1 << 18  # which keeps the working arrays in the processor's cache
PRIOR_PRINTS = 100_000  # so that a small library does not take every fingerprint for a common one


class Entry(NamedTuple):
    stamp: tuple[int, int]  # size, and when it was changed
    prints: np.ndarray
    error: str | None


class Index:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:24]
        self._path = platformdirs.user_cache_path("scoregaze") / f"library-{VERSION}-{name}.npz"
        self.entries: dict[str, Entry] = {}  # by path within the folder
        self._prints, self._ends = NO_PRINTS, np.zeros(0, int)
        with (
            contextlib.suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
            np.load(self._path) as saved,
        ):
            self._hold(json.loads(saved["files"].tobytes()), saved["prints"])

    def _hold(self, files: list[tuple[str, int, int, int, str | None]], prints: np.ndarray) -> None:
        self._prints, self._ends = prints, np.cumsum([count for *_, count, _ in files], dtype=int)
        self.entries = {
            name: Entry((size, changed), prints[end - count : end], error)
            for (name, size, changed, count, error), end in zip(files, self._ends.tolist(), strict=True)
        }

    def refresh(self, progress: Callable[[int, int], None] | None = None) -> None:
        """Reads the files that are new or changed, and forgets those that are gone."""
        stamps = files_under(self.folder, REFERENCE_ENDINGS, MAX_FILES)
        stale = [
            name for name, stamp in stamps.items() if name not in self.entries or self.entries[name].stamp != stamp
        ]
        if not stale and len(stamps) == len(self.entries):
            return
        entries = self.entries.copy()
        for done, (name, (prints, error)) in enumerate(zip(stale, self._read(stale), strict=True), 1):
            entries[name] = Entry(stamps[name], prints, error)
            if progress:
                progress(done, len(stale))
        files = [(name, *stamp, len(entries[name].prints), entries[name].error) for name, stamp in stamps.items()]
        self._hold(files, np.concatenate([NO_PRINTS, *(entries[name].prints for name in stamps)]))
        with contextlib.suppress(OSError, ScoregazeError):  # without a cache, the next run is only slower
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as scratch:
                np.savez(scratch, files=np.frombuffer(json.dumps(files).encode(), np.uint8), prints=self._prints)

    def _read(self, names: list[str]) -> Iterator[tuple[np.ndarray, str | None]]:
        paths = [self.folder.absolute() / name for name in names]
        if len(paths) < LEAST_PARALLEL_FILES:
            yield from map(_fingerprint, paths)
        else:
            with worker_processes() as pool:
                yield from pool.map(_fingerprint, paths, chunksize=CHUNK_FILES)

    def merits(self, prints: np.ndarray) -> np.ndarray:
        """For each entry, how much it shares with these sorted fingerprints. The rarer one is, the more it counts."""
        passed = self._sieved(prints)
        which = np.minimum(np.searchsorted(prints, self._prints[passed]), len(prints) - 1)
        shared = prints[which] == self._prints[passed]
        files, which = np.searchsorted(self._ends, passed[shared], "right"), which[shared]
        # A long file holds a common fingerprint by chance, however few other files do.
        chance = (
            (np.bincount(which)[which] + 1) * np.diff(self._ends, prepend=0)[files] / (len(self._prints) + PRIOR_PRINTS)
        )
        return np.bincount(files, -np.log1p(-np.exp(-chance)), len(self._ends))

    def _sieved(self, prints: np.ndarray) -> np.ndarray:
        """Where the index may have one of these."""
        sieve = np.zeros((np.iinfo(np.uint32).max >> SIEVE_SHIFT) + 1, bool)
        sieve[prints >> SIEVE_SHIFT] = True
        firsts = range(0, len(self._prints) + 1, SIEVED_AT_ONCE)
        blocks = (sieve.take(self._prints[first : first + SIEVED_AT_ONCE] >> SIEVE_SHIFT) for first in firsts)
        return np.concatenate([first + np.flatnonzero(block) for first, block in zip(firsts, blocks, strict=True)])


def _fingerprint(path: Path) -> tuple[np.ndarray, str | None]:
    try:
        return fingerprints.of_piece(load_reference(path)), None
    except ScoregazeError as error:
        return NO_PRINTS, str(error).removeprefix(f"{path}: ")
