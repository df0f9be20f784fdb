"""An alignment's pages as notation, and the MusicXML files that hold it."""

import statistics
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from scoregaze import pipeline
from scoregaze.errors import ScoregazeError
from scoregaze.export.job import Job, one_file
from scoregaze.export.musicxml import musicxml
from scoregaze.notation.transcription import Transcription
from scoregaze.result import Note, Page
from scoregaze.shapes import places

SAME_HEAD_SIZES = 0.6
MXL_TYPE = "application/vnd.recordare.musicxml"
CONTAINER = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<container><rootfiles>'
    f'<rootfile full-path="score.musicxml" media-type="{MXL_TYPE}+xml"/></rootfiles></container>\n'
)


@dataclass(frozen=True)
class Notation:
    transcription: Transcription
    notes: dict[tuple[int, int, int], Note]  # the alignment's own, by the transcription's page, system and head
    pages: dict[int, Page]  # as they were read and in the order of the music, by their index in the alignment
    title: str

    def musicxml(self) -> str:
        heads = {note.id: head for head, note in self.notes.items()}
        return musicxml(self.transcription, self.title, {head: name for name, head in heads.items()})


def notation_of(job: Job) -> Notation:
    """Pages that were aligned with a file are read now."""
    title = Path(job.alignment.midi).stem
    if read := job.alignment.transcribed:
        return Notation(read.transcription, read.notes, dict(enumerate(job.alignment.pages)), title)
    # Pages of other music are left out, and photos, which come in any order, are put in the music's.
    pages, pictures = zip(*job.pages(), strict=True)
    order = sorted(
        (index for index, page in enumerate(pages) if not page.problem), key=lambda at: _start_sec(pages[at])
    )
    reading = pipeline.read_documents([[pictures[index] for index in order]]) if order else None
    if not reading or not reading.transcribed:
        raise ScoregazeError("no notes could be read on these pages")
    aligned = [[note for system in pages[index].systems for note in system.notes] for index in order]
    points, notes = list(map(places, aligned)), {}
    for (page, system, head), note in reading.transcribed.notes.items():
        apart = np.hypot(*(points[page] - (note.x, note.y)).T)
        if apart.min(initial=np.inf) < SAME_HEAD_SIZES * note.size:
            notes[page, system, head] = aligned[page][apart.argmin()]
    transcription = _renumbered(reading.transcribed.transcription, notes)
    return Notation(transcription, notes, dict(zip(order, reading.pages, strict=True)), title)


def _start_sec(page: Page) -> float:
    return min(system.start for system in page.systems if system.start is not None)


def _renumbered(transcription: Transcription, notes: dict[tuple[int, int, int], Note]) -> Transcription:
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
