"""An alignment's pages as notation, and the MusicXML files that hold it."""

import itertools
import statistics
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scoregaze import pipeline
from scoregaze.aligning.report import bar_outlines
from scoregaze.errors import ScoregazeError
from scoregaze.export.job import Job, one_file
from scoregaze.export.musicxml import musicxml
from scoregaze.notation.advice import PLAYED_BELIEF, no_advice
from scoregaze.notation.reading import read_score
from scoregaze.notation.score import PrintedSystem
from scoregaze.notation.spelling import CLEF_NAMES, spelling_of
from scoregaze.notation.transcribing import transcribe
from scoregaze.notation.transcription import Transcription
from scoregaze.result import Note, Page, Point, UnmatchedHead
from scoregaze.shapes import places

SAME_HEAD_SPACES = 0.6
CLEFS_BY_NAME = {name: degree for degree, name in CLEF_NAMES.items()}
MXL_TYPE = "application/vnd.recordare.musicxml"
CONTAINER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<container><rootfiles>'
    f'<rootfile full-path="score.musicxml" media-type="{MXL_TYPE}+xml"/></rootfiles></container>\n'
)


@dataclass(frozen=True)
class Notation:
    transcription: Transcription
    notes: dict[tuple[int, int, int], Note | UnmatchedHead]  # by the transcription's page, system and head
    outlines: dict[tuple[int, int], list[list[Point]]]  # of the bars, by its page and system
    pages: dict[int, Page]  # in the order of the music, by their index in the alignment
    title: str

    def musicxml(self) -> str:
        heads = {note.id: head for head, note in self.notes.items() if note.id}
        return musicxml(
            self.transcription, self.title, {head: name for name, head in heads.items()}, self._part_names()
        )

    def _part_names(self) -> dict[int, str]:
        """By staff, as the file has them."""
        pages, names = list(self.pages.values()), dict[int, str]()
        for bar in self.transcription.bars:
            for system in pages[bar.page].systems[bar.system : bar.system + 1]:
                names |= {
                    place: staff.part for place, staff in zip(bar.staves, system.staves, strict=False) if staff.part
                }
        return names


def notation_of(job: Job) -> Notation:
    """Pages that were aligned with a file are read now, with what the alignment has settled as advice."""
    title, pages = Path(job.alignment.midi).stem, job.alignment.pages
    if read := job.alignment.transcribed:
        outlines = {
            (index, place): [bar.outline for bar in system.measures]
            for index, page in enumerate(pages)
            for place, system in enumerate(page.systems)
        }
        return Notation(read.transcription, dict(read.notes), outlines, dict(enumerate(pages)), title)
    # Pages of other music are left out, and photos, which come in any order, are put in the music's.
    order = sorted(
        (index for index, page in enumerate(pages) if not page.problem), key=lambda at: _start_sec(pages[at])
    )
    pictures = [picture for _, picture in job.pages()]
    (seen,) = pipeline.see_documents([[pictures[index] for index in order]])
    score, advice = read_score([[one.detection for one in seen]]), {}
    notes: dict[tuple[int, int, int], Note | UnmatchedHead] = {}
    for system in score.systems():
        reported = _reported_heads(system, pages[order[system.page]])
        notes |= {(system.page, system.number, head): note for head, note in reported.items()}
        advice[system] = _advice(system, reported)
    if not (transcription := transcribe(score, advice)).bars:
        raise ScoregazeError("no notes could be read on these pages")
    outlines = {
        place: bar_outlines(score.pages[place[0]].systems[place[1]], np.array([bar.bounds_x for bar in bars]))
        for place, bars in itertools.groupby(transcription.bars, lambda bar: (bar.page, bar.system))
    }
    return Notation(_renumbered(transcription, notes), notes, outlines, {index: pages[index] for index in order}, title)


def _start_sec(page: Page) -> float:
    return min(system.start for system in page.systems if system.start is not None)


def _reported_heads(system: PrintedSystem, page: Page) -> dict[int, Note | UnmatchedHead]:
    """By head, what the alignment has at its place."""
    reported: list[Note | UnmatchedHead] = []
    for one in page.systems:
        reported += [*one.notes, *one.unmatched]
    points = system.head_places()
    if not reported or not len(points):
        return {}
    apart = np.linalg.norm(points[:, None, :2] - places(reported), axis=2)
    nearest = apart.argmin(axis=1)
    is_same = (apart.min(axis=1) < SAME_HEAD_SPACES * points[:, 2]) & (
        apart.argmin(axis=0)[nearest] == np.arange(len(points))
    )
    return {head: reported[nearest[head]] for head in np.flatnonzero(is_same).tolist()}


def _advice(system: PrintedSystem, reported: dict[int, Note | UnmatchedHead]) -> np.ndarray:
    advice = no_advice(system.heads)
    if any(isinstance(note, Note) for note in reported.values()):
        advice["belief"] = 0
    for head, note in reported.items():
        beat, quarters = (note.beat, note.quarters) if note.quarters else (np.nan, np.nan)
        clef = CLEFS_BY_NAME.get(note.clef or "", system.heads["clef"][head])
        belief = max(system.heads["belief"][head], PLAYED_BELIEF * isinstance(note, Note))
        advice[head] = (belief, beat, quarters, *spelling_of(note.name), clef, isinstance(note, Note) and note.tied)
    return advice


def _renumbered(transcription: Transcription, notes: dict[tuple[int, int, int], Note | UnmatchedHead]) -> Transcription:
    """The bars take the numbers that their notes have in the alignment, and those without notes count on."""
    offsets = []
    for bar in transcription.bars:
        heads = (note.head for voice in bar.voices for event in voice.events for note in event.notes)
        own = (notes.get((bar.page, bar.system, head)) for head in heads)
        offsets.append([note.measure - bar.number for note in own if note and note.measure is not None])
    offset, bars = next(filter(None, offsets), [0])[0], []
    for bar, own_offsets in zip(transcription.bars, offsets, strict=True):
        offset = statistics.mode(own_offsets or [offset])
        bars.append(replace(bar, number=max(bar.number + offset, 0)))
    return replace(transcription, bars=tuple(bars))


@one_file
def write_musicxml(job: Job, path: Path) -> None:
    path.write_text(notation_of(job).musicxml(), encoding="utf-8")


@one_file
def write_mxl(job: Job, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", MXL_TYPE, zipfile.ZIP_STORED)
        archive.writestr("META-INF/container.xml", CONTAINER)
        archive.writestr("score.musicxml", notation_of(job).musicxml())
