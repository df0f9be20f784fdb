"""`scoregaze align`"""

import re
from collections.abc import Sequence
from pathlib import Path

import click

from scoregaze.cli.identify import find_in_folder
from scoregaze.cli.terminal import print_alignment, printable, progress_bar
from scoregaze.cli.writing import check_output, output_options, write_output
from scoregaze.errors import ScoregazeError
from scoregaze.io.inputs import REFERENCE_ENDINGS, InputFile


def split_arguments(files: Sequence[Path]) -> tuple[list[Path], Path]:
    """The pictures, and the one MIDI file or folder of them, wherever it stands."""
    midis = [path for path in files if path.is_dir() or InputFile.of(path, "").is_reference]
    midis = midis or [path for path in files if path.suffix.lower() in REFERENCE_ENDINGS]
    names = ", ".join(map(str, midis or files))
    if not midis:
        raise ScoregazeError(f"{names}: no MIDI or score file among these; without one, run `scoregaze read`")
    if len(midis) > 1:
        raise ScoregazeError(f"{names}: give one MIDI file only")
    if len(files) < 2:
        raise ScoregazeError(f"{names}: give a picture or PDF too")
    return [path for path in files if path != midis[0]], midis[0]


def _numbers(pattern: str, text: str, example: str) -> list[int]:
    if not re.fullmatch(pattern, text.replace(" ", "")):
        raise click.BadParameter(f"write it like {example}")
    return [int(number) for number in re.findall(r"\d+", text)]


def _parse_bars(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    numbers = _numbers(r"\d{1,6}(-\d{1,6})?", text, "17-32") if text else None
    return (numbers[0], numbers[-1]) if numbers else None


def _parse_tracks(_: click.Context, __: click.Parameter, text: str | None) -> list[int] | None:
    return _numbers(r"\d{1,6}(,\d{1,6})*", text, "1,2") if text else None


def _parse_pins(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[tuple[int, int], int]:
    pins = [[1, *_numbers(r"(\d{1,6}:)?\d{1,6}=\d{1,6}", text, "3=17, or 2:3=17 for page 2")][-3:] for text in texts]
    return {(page - 1, system - 1): bar for page, system, bar in pins}


@click.command()
@click.argument("files", nargs=-1, required=True, type=Path, metavar="PICTURE... MIDI|FOLDER")
@output_options
@click.option("--bars", callback=_parse_bars, metavar="FIRST-LAST", help="Consider only these bars.")
@click.option("--tracks", callback=_parse_tracks, metavar="N,N", help="Consider only these MIDI tracks, from 0.")
@click.option("--transpose", type=int, metavar="SEMITONES", help="How far the file sounds above the print.")
@click.option(
    "--pin", "pins", multiple=True, callback=_parse_pins, metavar="[PAGE:]SYSTEM=BAR", help="Give a system's first bar."
)
@click.option("--method", default="default", metavar="NAME", help="Which method aligns.")
@click.option("--debug", type=Path, metavar="FOLDER", help="Write a picture of each stage.")
def align(
    files: tuple[Path, ...],
    output: Path | None,
    bars: tuple[int, int] | None,
    tracks: list[int] | None,
    transpose: int | None,
    pins: dict[tuple[int, int], int],
    method: str,
    debug: Path | None,
    json_format: str | None,
) -> None:
    """Align photos, scans or a PDF with the piece's MIDI, MusicXML, MEI, kern or ABC file.

    Given a folder of MIDI files, it takes the one that fits.
    """
    pictures, midi = split_arguments(files)
    check_output(files, output, json_format)

    from scoregaze import pipeline

    alignment = None
    if midi.is_dir():
        best = find_in_folder(pictures, midi)[0]
        click.echo(f"Found {printable(str(best.midi))}", err=True)
        is_plain = method == "default" and not (bars or tracks or pins) and transpose is None
        midi, alignment = best.midi, best.alignment if is_plain else None
    with progress_bar("Reading pages") as progress:
        alignment = alignment or pipeline.align(
            pictures, midi, method, bars=bars, tracks=tracks, transpose=transpose, pins=pins, progress=progress
        )
    if debug:
        from scoregaze.export.images import write_stages

        write_stages(alignment, debug, method)
    write_output(alignment, output, json_format)
    print_alignment(alignment)
