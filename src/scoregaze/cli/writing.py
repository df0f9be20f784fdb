"""The output file of the commands that give one alignment."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scoregaze.export.formats import JSON_FORMATS, format_of
from scoregaze.io.outputs import Outputs

if TYPE_CHECKING:
    from scoregaze.result import Alignment


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    endings = "Write .musicxml, .mxl, .mei, .mid, .json, .csv, .png, .jpg, .pdf or .html."
    labels = "Write the .json file as labels of this kind."
    command = click.option("--format", "json_format", type=click.Choice(JSON_FORMATS), help=labels)(command)
    return click.option("-o", "--output", type=Path, metavar="FILE", help=endings)(command)


def check_output(inputs: Sequence[Path], output: Path | None, json_format: str | None) -> None:
    """Refuses before any work is done."""
    if json_format and not output:
        raise click.UsageError("--format needs -o FILE.json")
    if output:
        format_of(output, json_format)
        Outputs(inputs).check(output)


def write_output(alignment: Alignment, output: Path | None, json_format: str | None) -> None:
    if output and alignment.matched:
        for path in alignment.save(output, json_format):
            click.echo(f"Wrote {click.format_filename(path)}", err=True)
