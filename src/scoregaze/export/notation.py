"""An alignment's pages as notation, and the MusicXML files that hold it."""

import itertools
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scoregaze import pipeline
from scoregaze.aligning.advising import Advisor
from scoregaze.aligning.report import bar_outlines
from scoregaze.errors import ScoregazeError
from scoregaze.export.job import Job, one_file
from scoregaze.export.musicxml import musicxml
from scoregaze.notation.reading import read_score
from scoregaze.notation.transcribing import transcribe
from scoregaze.notation.transcription import Transcription
from scoregaze.result import Note, Page, Point, UnmatchedHead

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
    order = sorted((index for index, page in enumerate(pages) if not page.problem), key=lambda at: pages[at].start)
    pictures = [picture for _, picture in job.pages()]
    (seen,) = pipeline.see_documents([[pictures[index] for index in order]])
    score = read_score([[one.detection for one in seen]])
    advisor = Advisor(score, [pages[index] for index in order])
    if not (transcription := transcribe(score, advisor.advice)).bars:
        raise ScoregazeError("no notes could be read on these pages")
    outlines = {
        place: bar_outlines(score.pages[place[0]].systems[place[1]], np.array([bar.bounds_x for bar in bars]))
        for place, bars in itertools.groupby(transcription.bars, lambda bar: (bar.page, bar.system))
    }
    return Notation(
        advisor.renumbered(transcription), advisor.notes, outlines, {index: pages[index] for index in order}, title
    )


@one_file
def write_musicxml(job: Job, path: Path) -> None:
    path.write_text(notation_of(job).musicxml(), encoding="utf-8")


@one_file
def write_mxl(job: Job, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", MXL_TYPE, zipfile.ZIP_STORED)
        archive.writestr("META-INF/container.xml", CONTAINER)
        archive.writestr("score.musicxml", notation_of(job).musicxml())
