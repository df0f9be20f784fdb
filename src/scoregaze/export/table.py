"""CSV: a row for each notehead."""

import csv
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from scoregaze.export.job import Job, one_file
from scoregaze.result import Span

NOTE_FIELDS = (
    "id",
    "staff",
    "measure",
    "x",
    "y",
    "size",
    "clef",
    "pitch",
    "name",
    "value",
    "dotted",
    "grace",
    "tied",
    "onset",
)
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(header)
        writer.writerows(
            [f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell for cell in row]
            for row in rows
        )


@one_file
def write_csv(job: Job, path: Path) -> None:
    write_notes(job, path, (), lambda _: ())


def write_notes(job: Job, path: Path, more: Sequence[str], of_plays: Callable[[list[Span]], Sequence[object]]) -> None:
    """With more columns, which are made from each note's `plays`."""
    rows = (
        (
            page.source,
            page_index,
            system_index,
            *(getattr(note, name) for name in NOTE_FIELDS),
            note.plays[0][1],
            " ".join(str(start) for start, _ in note.plays),
            system.confidence,
            note.measure in flagged,
            *of_plays(note.plays),
        )
        for page_index, page in enumerate(job.alignment.pages)
        for system_index, system in enumerate(page.systems)
        for flagged in [{measure.number for measure in system.measures if measure.flagged}]
        for note in system.notes
    )
    header = ("source", "page", "system", *NOTE_FIELDS, "release", "all_onsets", "confidence", "flagged", *more)
    write_rows(path, header, rows)
