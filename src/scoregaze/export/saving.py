"""What `Alignment.save` and a notebook's display do."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from scoregaze.drawing.overlay import overlay
from scoregaze.errors import ScoregazeError
from scoregaze.export import notation
from scoregaze.export.formats import NEED_NO_MATCH, format_of, writer_of
from scoregaze.export.job import Job
from scoregaze.io.inputs import FileLike, InputFile
from scoregaze.io.originals import Originals
from scoregaze.io.pictures import Source, open_documents
from scoregaze.result import Alignment

NOTEBOOK_QUALITY = 80


def save(
    alignment: Alignment, path: Path, kind: str | None, source: Source | Sequence[Source] | None, midi: FileLike | None
) -> list[Path]:
    name, originals = format_of(path, kind), alignment.originals or Originals()
    if not alignment.matched and name not in NEED_NO_MATCH:
        raise ScoregazeError(f"{path}: nothing matched, so there is nothing to export")
    if source is not None:
        originals = replace(originals, pictures=[page for document in open_documents(source) for page in document])
    if midi is not None:
        originals = replace(originals, midi=InputFile.of(midi, "MIDI data"))
    return writer_of(name)(Job(alignment, originals), path)


def musicxml(alignment: Alignment) -> str:
    return notation.notation_of(Job.of(alignment)).musicxml()


def notebook_jpeg(alignment: Alignment) -> bytes | None:
    """The overlay of the first page that matched, if the pictures are known."""
    if not alignment.originals or not alignment.originals.pictures:
        return None
    page, picture = min(Job(alignment, alignment.originals).pages(), key=lambda pair: bool(pair[0].problem))
    Image.fromarray(overlay(page, picture)).save(jpeg := io.BytesIO(), "JPEG", quality=NOTEBOOK_QUALITY)
    return jpeg.getvalue()
