"""`scoregaze identify`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scoregaze.cli.terminal import NOTHING_MATCHED, bar_range, clock, printable, progress_bar
from scoregaze.errors import ScoregazeError
from scoregaze.problems import PROBLEMS

if TYPE_CHECKING:
    from scoregaze.library import Library, Match

LISTED_UNREADABLE = 10


def open_library(folder: Path) -> Library:
    """Brings the index up to date, and names the files that cannot be read."""
    from scoregaze.library import Library

    with progress_bar("Indexing MIDI files") as progress:
        library = Library(folder, progress)
    unreadable = list(library.unreadable.items())
    for path, cause in unreadable[:LISTED_UNREADABLE]:
        click.echo(printable(f"Passed over {path}: {cause}"), err=True)
    if len(unreadable) > LISTED_UNREADABLE:
        click.echo(f"Passed over {len(unreadable) - LISTED_UNREADABLE} more files", err=True)
    if len(library) == len(unreadable):
        raise ScoregazeError(f"{folder}: has no MIDI file that can be read")
    return library


def find_in_folder(pictures: Sequence[Path], folder: Path) -> list[Match]:
    """The matches. If there are none, says why and exits."""
    library = open_library(folder)
    with progress_bar("Reading pages") as progress:
        finding = library.find(pictures, progress)
    if finding.problem:
        is_other = finding.problem == "other-music"
        click.echo(
            printable(f"no MIDI file in {folder} has this music" if is_other else PROBLEMS[finding.problem]), err=True
        )
        raise click.exceptions.Exit(NOTHING_MATCHED)
    return finding.matches


@click.command()
@click.argument("files", nargs=-1, required=True, type=Path, metavar="PICTURE... FOLDER")
def identify(files: tuple[Path, ...]) -> None:
    """Say which MIDI file of a folder a picture shows, and which bars."""
    folders = [path for path in files if path.is_dir()]
    if len(folders) != 1 or len(files) < 2:
        raise ScoregazeError(f"{', '.join(map(str, files))}: give a picture and one folder of MIDI files")
    for match in find_in_folder([path for path in files if path != folders[0]], folders[0]):
        spans = [
            (s.start, s.end, s)
            for page in match.alignment.pages
            for s in page.systems
            if s.start is not None and s.end is not None
        ]
        (start, _, first), (_, end, last) = min(spans, key=lambda span: span[0]), max(spans, key=lambda span: span[1])
        bars = bar_range(first.first_measure, last.last_measure)
        click.echo(f"{printable(str(match.midi))}  bars {bars}  {clock(start)}-{clock(end)}  {match.notes} notes")
