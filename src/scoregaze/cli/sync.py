"""`scoregaze sync`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from scoregaze.cli.align import split_arguments
from scoregaze.cli.identify import find_in_folder
from scoregaze.cli.terminal import (
    NOTHING_MATCHED,
    bar_range,
    clock,
    interruptible,
    print_alignment,
    printable,
    progress_bar,
)
from scoregaze.errors import NotHeardError, ScoregazeError
from scoregaze.export.formats import synced_ending
from scoregaze.io.inputs import InputFile
from scoregaze.io.outputs import Outputs

if TYPE_CHECKING:
    from scoregaze.result import Alignment
    from scoregaze.synced import Synced


@click.command()
@click.argument("files", nargs=-1, required=True, type=Path, metavar="RECORDING PICTURE... [MIDI|FOLDER]")
@click.option("-o", "--output", type=Path, metavar="FILE", help="Write .json, .csv, .html or .mp4.")
def sync(files: tuple[Path, ...], output: Path | None) -> None:
    """Put a recording or a video of a performance on the pages: each notehead gets its times in it.

    Without the piece's MIDI or score file, the pages are read by themselves.
    """
    if output:
        synced_ending(output)
        Outputs(files).check(output)

    from scoregaze.io.sound import has_sound
    from scoregaze.listening import syncing

    recording = next((path for path in files if path.is_file() and has_sound(InputFile.of(path, ""))), files[0])
    if not (others := [path for path in files if path != recording]):
        raise ScoregazeError(f"{recording}: give the pictures or the MIDI file too")
    try:
        with interruptible():
            reference = _reference(others)
            with progress_bar("Listening") as progress:
                synced = syncing.sync(recording, reference, progress=progress)
            for path in synced.save(output) if output else ():
                click.echo(f"Wrote {click.format_filename(path)}", err=True)
    except NotHeardError as error:
        click.echo(printable(str(error)), err=True)
        raise click.exceptions.Exit(NOTHING_MATCHED) from error
    _print_stretches(synced)


def _reference(files: list[Path]) -> Alignment | Path:
    from scoregaze import pipeline

    are_references = [path.is_dir() or InputFile.of(path, "").is_reference for path in files]
    if are_references == [True] and not files[0].is_dir():
        return files[0]
    with progress_bar("Reading pages") as progress:
        if not any(are_references):
            alignment = pipeline.read(files, progress=progress)
        elif (split := split_arguments(files))[1].is_dir():
            alignment = find_in_folder(*split)[0].alignment
        else:
            alignment = pipeline.align(*split, progress=progress)
    if not alignment.matched:
        print_alignment(alignment)
    return alignment


def _print_stretches(synced: Synced) -> None:
    alignment = synced.alignment
    passes = [(one, alignment.pages[one.page].systems[one.system].measures[one.measure]) for one in alignment.order]
    click.secho(f"{'From':>7} {'To':>7}  {'In the file':<17}  Bars", bold=True)
    for (start, first), *_, (end, last) in synced.stretches:
        bars = [bar.number for one, bar in passes if one.end > first + 0.01 and one.start < last]
        shown = bar_range(bars[0], bars[-1]) if bars else ""
        click.echo(f"{clock(start):>7} {clock(end):>7}  {f'{clock(first)} to {clock(last)}':<17}  {shown}".rstrip())
