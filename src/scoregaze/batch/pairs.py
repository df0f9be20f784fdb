"""Which picture goes with which MIDI file, from a folder or a CSV list."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

from scoregaze.errors import ScoregazeError
from scoregaze.io.inputs import MIDI_ENDINGS, PICTURE_ENDINGS, InputFile, files_under

MAX_PAIRS = 1_000_000
MAX_LIST_BYTES = 200_000_000


@dataclass(frozen=True)
class Pair:
    picture: Path
    midi: Path | None  # None if a folder has no file for the picture


def read_pairs(source: Path) -> list[Pair]:
    if not (pairs := _in_folder(source) if source.is_dir() else _in_list(source)):
        raise ScoregazeError(f"{source}: has no pictures")
    return list(dict.fromkeys(pairs))


def _in_folder(folder: Path) -> list[Pair]:
    """A picture takes the MIDI file beside it whose name its own starts with, or else the only one there."""
    midis: dict[Path, dict[str, Path]] = {}
    for midi in (folder / name for name in files_under(folder, MIDI_ENDINGS, MAX_PAIRS)):
        midis.setdefault(midi.parent, {})[midi.stem.casefold()] = midi
    pairs = []
    for picture in (folder / name for name in files_under(folder, PICTURE_ENDINGS, MAX_PAIRS)):
        beside, stem = midis.get(picture.parent, {}), picture.stem.casefold()
        # Etude 1 is not the start of etude 10.
        starts = (
            stem[:end] for end in range(len(stem), 0, -1) if not stem[end - 1 : end + 1].isdigit() or end == len(stem)
        )
        only = next(iter(beside.values())) if len(beside) == 1 else None
        pairs.append(Pair(picture, next((beside[start] for start in starts if start in beside), only)))
    return pairs


def _in_list(path: Path) -> list[Pair]:
    """Any row that names a picture and a MIDI file is a pair, so headers, titles and other columns do no harm."""
    file = InputFile.of(path, "")
    if path.stat().st_size > MAX_LIST_BYTES:
        raise file.error(f"the list is over the limit of {MAX_LIST_BYTES // 10**6} MB")
    try:
        text = path.read_text(encoding="utf-8-sig")
        tables = [
            list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)) for delimiter in ",;\t"
        ]
    except (UnicodeDecodeError, csv.Error) as error:
        raise file.error("not a CSV file in UTF-8") from error
    named = [[(_ending_in(row, PICTURE_ENDINGS), _ending_in(row, MIDI_ENDINGS)) for row in table] for table in tables]
    pairs = []
    for number, (pictures, midis) in enumerate(max(named, key=lambda rows: sum(all(row) for row in rows)), 1):
        if (len(pictures), len(midis)) == (1, 1):
            pairs.append(Pair(path.parent / pictures[0], path.parent / midis[0]))
        elif pictures or midis:
            raise file.error(f"row {number} must name one picture or PDF and one MIDI file")
    return pairs


def _ending_in(row: list[str], endings: tuple[str, ...]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip().lower().endswith(endings)]
