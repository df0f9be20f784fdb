"""`scoregaze read`"""

from pathlib import Path

import click

from scoregaze.cli.terminal import print_alignment, progress_bar
from scoregaze.cli.writing import check_output, output_options, write_output
from scoregaze.errors import ScoregazeError
from scoregaze.io.inputs import InputFile


@click.command()
@click.argument("pictures", nargs=-1, required=True, type=Path, metavar="PICTURE...")
@output_options
def read(pictures: tuple[Path, ...], output: Path | None, json_format: str | None) -> None:
    """Read the music in photos, scans or a PDF, with no file to help.

    Give the pages in order. Bars that need a look are listed, and marked in an overlay.
    """
    if midi := next((path for path in pictures if InputFile.of(path, "").is_reference), None):
        raise ScoregazeError(f"{midi}: is a MIDI or score file; to use it, run `scoregaze align`")
    check_output(pictures, output, json_format)

    from scoregaze import pipeline

    with progress_bar("Reading pages") as progress:
        reading = pipeline.read(pictures, progress=progress)
    write_output(reading, output, json_format)
    print_alignment(reading)
