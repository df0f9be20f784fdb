"""Which picture goes with which MIDI file, from a folder or a CSV list."""

import csv
import functools
import io
import os
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer

from scoregaze.errors import ScoregazeError
from scoregaze.io.inputs import MIDI_ENDINGS, PICTURE_ENDINGS, REFERENCE_ENDINGS, SCORE_ENDINGS, InputFile, files_under

MAX_PAIRS = 1_000_000
MAX_LIST_BYTES = 200_000_000
LIST_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # as spreadsheets save them; the first that fits is taken

Cells = dict[int, str]  # by column


@dataclass(frozen=True)
class Pair:
    picture: Path
    midi: Path | None  # None if the picture is to be read by itself


def read_pairs(source: Path) -> list[Pair]:
    if not (pairs := _in_folder(source) if source.is_dir() else _in_list(source)):
        raise ScoregazeError(f"{source}: has no pictures")
    return list(dict.fromkeys(pairs))


def _in_folder(folder: Path) -> list[Pair]:
    """A picture takes the MIDI file beside it whose name its own starts with, or else the only one there.

    A score file counts as a MIDI file, but gives way to one.
    """
    midis: dict[Path, dict[str, Path]] = {}
    scores = (folder / name for name in files_under(folder, SCORE_ENDINGS, MAX_PAIRS))
    for midi in (*filter(_is_score, scores), *(folder / name for name in files_under(folder, MIDI_ENDINGS, MAX_PAIRS))):
        midis.setdefault(midi.parent, {})[_folded(midi.stem)] = midi
    pairs = []
    for picture in (folder / name for name in files_under(folder, PICTURE_ENDINGS, MAX_PAIRS)):
        beside, stem = midis.get(picture.parent, {}), _folded(picture.stem)
        # Etude 1 is not the start of etude 10.
        starts = (
            stem[:end] for end in range(len(stem), 0, -1) if not stem[end - 1 : end + 1].isdigit() or end == len(stem)
        )
        others = [one for one in beside.values() if one.suffix.lower() in MIDI_ENDINGS] or list(beside.values())
        only = others[0] if len(others) == 1 else None
        pairs.append(Pair(picture, next((beside[start] for start in starts if start in beside), only)))
    return pairs


def _is_score(path: Path) -> bool:
    """Scanners leave XML files of their own."""
    try:
        return path.suffix.lower() != ".xml" or InputFile.of(path, "").is_reference
    except ScoregazeError:
        return False


def _composed(name: str) -> str:
    """An accent may be stored in its letter or after it, and macOS and Windows differ."""
    return unicodedata.normalize("NFC", name)


def _folded(name: str) -> str:
    return _composed(_composed(name).casefold())


def _in_list(path: Path) -> list[Pair]:
    """Any row that names a picture and a MIDI file is a pair, and one with a picture alone is read. Headers,
    titles and other columns do no harm.

    A remark can end like a file's name. So a cell counts if it is in the list's usual column, or if its file exists.
    """
    file, locate = InputFile.of(path, ""), _locator(path.parent)
    rows = _named_cells(file)
    has_files = any(midis for _, midis in rows)
    whole = [row for row in rows if row[0] and (row[1] or not has_files)]
    columns = [_usual_column([row[side] for row in whole], locate) for side in (0, 1)]
    pairs: list[Pair] = []
    for number, row in enumerate(rows, 1):
        pictures, midis = (
            [locate(name) for at, name in cells.items() if at == usual or _exists(locate(name))]
            or [locate(name) for name in cells.values() if all(row)][:1]
            for cells, usual in zip(row, columns, strict=True)
        )
        if pictures and len(midis) == 1:
            pairs += [Pair(picture, midis[0]) for picture in pictures]
        elif not midis and (pictures := [one for one in pictures if pairs or _exists(one)]):
            pairs += [Pair(picture, None) for picture in pictures]
        elif any(pairs or _exists(named) for named in pictures + midis):  # else a title
            raise file.error(f"row {number} must name a picture or PDF, and one MIDI file at most")
    return pairs


def _named_cells(file: InputFile) -> list[tuple[Cells, Cells]]:
    """For each row, the cells that end like a picture's name, and those that end like a MIDI file's."""
    with file.open() as stream:
        if len(data := stream.read(MAX_LIST_BYTES + 1)) > MAX_LIST_BYTES:
            raise file.error(f"the list is over the limit of {MAX_LIST_BYTES // 10**6} MB")
    fits = charset_normalizer.from_bytes(data, cp_isolation=LIST_ENCODINGS, threshold=1)
    if (text := min(fits, key=lambda fit: LIST_ENCODINGS.index(fit.encoding), default=None)) is None:
        raise file.error("not a CSV file in UTF-8, UTF-16 or Windows-1252")
    readers = (csv.reader(io.StringIO(str(text), ""), delimiter=mark, skipinitialspace=True) for mark in ",;\t")
    try:
        tables = [
            [(_ending_in(row, PICTURE_ENDINGS), _ending_in(row, REFERENCE_ENDINGS)) for row in one] for one in readers
        ]
    except csv.Error as error:
        raise file.error(f"not a CSV file ({error})") from error
    return max(tables, key=lambda rows: (sum(map(all, rows)), sum(bool(pictures) for pictures, _ in rows)))


def _ending_in(row: list[str], endings: tuple[str, ...]) -> Cells:
    return {column: cell.strip() for column, cell in enumerate(row) if cell.strip().lower().endswith(endings)}


def _usual_column(rows: list[Cells], locate: Callable[[str], Path]) -> int | None:
    """The column with the most names. A name whose file exists counts twice, and a tie goes to the left."""
    votes = Counter[int]()
    for cells in rows:
        votes.update({column: 1 + _exists(locate(name)) for column, name in cells.items()})
    return max(sorted(votes), key=votes.__getitem__, default=None)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110, since Path's raises on a remark too long to be a name


def _locator(folder: Path) -> Callable[[str], Path]:
    """Finds a path from this folder as the disk spells it, however its accents are stored."""

    @functools.cache
    def entries(parent: Path) -> dict[str, Path]:
        try:
            return {_composed(entry.name): entry for entry in parent.iterdir()}
        except OSError, ValueError:
            return {}

    def on_disk(path: Path) -> Path:
        if _exists(path) or path == path.parent:
            return path
        parent = on_disk(path.parent)
        return entries(parent).get(_composed(path.name), parent / path.name)

    return lambda name: on_disk(folder / name)
