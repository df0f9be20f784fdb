"""What a tracker's key frames are aligned with: a file, a folder of them, the pages of an alignment, or nothing."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from scoregaze.errors import ScoregazeError
from scoregaze.hints import Hints
from scoregaze.io.inputs import FileLike
from scoregaze.library import Library
from scoregaze.pipeline import Aligner, Seen, Transcriber
from scoregaze.result import Alignment, Page
from scoregaze.shapes import staff_space
from scoregaze.tracking.frame import Frame
from scoregaze.tracking.layout import Layout
from scoregaze.tracking.sheet import SheetReading

KNOWN_SPACE_PX = 5  # at which the picture of a known page is taken

type TrackedMusic = FileLike | Library | Alignment | None


class Aligning(Protocol):
    name: str

    def align(self, documents: list[list[Seen]]) -> Alignment: ...


class _FolderAligner:
    """Keeps to one file of a library, and looks for another when that does not fit."""

    def __init__(self, library: Library) -> None:
        self.name, self._library = "", library
        self._aligner: Aligner | None = None

    def align(self, documents: list[list[Seen]]) -> Alignment:
        alignment = self._aligner.align(documents) if self._aligner else None
        if not (alignment and alignment.matched):
            finding = self._library.find_seen(documents)
            if not finding.matches:
                return alignment or Alignment("", [one.page([], finding.problem) for own in documents for one in own])
            self._aligner, alignment = Aligner(finding.matches[0].midi, Hints()), finding.matches[0].alignment
        return alignment


def aligner_for(music: TrackedMusic, hints: Hints) -> Aligning:
    if isinstance(music, str | os.PathLike) and Path(music).is_dir():
        music = Library(music)
    if isinstance(music, Library | Alignment | None) and hints != Hints():
        raise ScoregazeError("bars, tracks and transpose describe one MIDI file, and none was given")
    if isinstance(music, Library):
        return _FolderAligner(music)
    if not isinstance(music, Alignment):
        return Transcriber() if music is None else Aligner(music, hints)
    if not music.originals or len(music.originals.pictures) != len(music.pages):
        raise ScoregazeError("this alignment does not know its pictures: give the one that `align` or `read` returned")
    return Aligner(music.originals.midi, hints) if music.originals.midi else Transcriber()


def sheets_of(page: Page, name: str) -> list[SheetReading]:
    """The sheets follow each other where the systems take their longest steps sideways."""
    if not page.systems:
        return []
    lines = np.array([np.take(system.staves[0].lines[2], (0, -1), axis=0) for system in page.systems])
    sideways = np.diff(lines.mean(axis=1), axis=0) @ (lines[:, 1] - lines[:, 0]).sum(axis=0)
    firsts = [0, *np.sort(np.argsort(-sideways)[: len(page.outlines) - 1] + 1).tolist(), len(lines)]
    return [
        SheetReading(outline, page.systems[first:stop], name)
        for outline, (first, stop) in zip(page.outlines, itertools.pairwise(firsts), strict=False)
    ]


def known_sheets(alignment: Alignment) -> Iterator[tuple[SheetReading, Frame]]:
    """The sheets that have some of the piece on them, each in the pixels of its picture."""
    for page, picture in zip(alignment.pages, alignment.originals.pictures if alignment.originals else (), strict=True):
        if page.problem:
            continue
        frame = Frame(picture.pixels(KNOWN_SPACE_PX / staff_space(page.systems[0])))
        for sheet in sheets_of(page, alignment.midi):
            if any(system.notes for system in sheet.systems):
                moved = Layout(sheet.outline, sheet.systems).moved((frame.size / (page.width, page.height)).__mul__)
                yield SheetReading(*moved, sheet.piece), frame
