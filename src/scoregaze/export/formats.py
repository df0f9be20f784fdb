"""Which export a file's ending or `--format` asks for."""

import importlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scoregaze.errors import ScoregazeError

if TYPE_CHECKING:
    from scoregaze.export.job import Job
    from scoregaze.synced import Synced

# Each writer loads only when it is used.
WRITERS = {
    "json": "export.document:write_json",
    "overlay": "export.images:write_overlays",
    "pdf": "export.printout:write_printout",
    "html": "app.standalone:write_html",
    "mid": "export.excerpt:write_excerpt",
    "musicxml": "export.notation:write_musicxml",
    "mxl": "export.notation:write_mxl",
    "mei": "export.mei:write_mei",
    "csv": "export.table:write_csv",
    "coco": "export.coco:write_coco",
    "truth": "export.truth:write_truth",
}
ENDINGS = (
    {f".{name}": name for name in ("json", "pdf", "html", "mid", "musicxml", "mxl", "mei", "csv")}
    | dict.fromkeys((".png", ".jpg", ".jpeg"), "overlay")
    | {".midi": "mid"}
)
SYNCED_WRITERS = {
    ".json": "export.synced:write_json",
    ".csv": "export.synced:write_csv",
    ".html": "app.standalone:write_synced_html",
    ".mp4": "export.film:write_film",
}
JSON_FORMATS = ("coco", "truth")
NEED_NO_MATCH = ("json", "csv")


def format_of(path: Path, json_format: str | None) -> str:
    """A key of `WRITERS`."""
    if json_format not in (None, *JSON_FORMATS):
        raise ScoregazeError(f"format {json_format!r}: not one of {', '.join(JSON_FORMATS)}")
    name = ENDINGS.get(path.suffix.lower())
    if name is None or (json_format and name != "json"):
        raise ScoregazeError(f"{path}: the ending must be {'.json' if json_format else 'one of ' + ', '.join(ENDINGS)}")
    return json_format or name


def writer_of(name: str) -> Callable[[Job, Path], list[Path]]:
    """The writer returns the files that it wrote."""
    return _loaded(WRITERS[name])


def synced_ending(path: Path) -> str:
    if path.suffix.lower() not in SYNCED_WRITERS:
        raise ScoregazeError(f"{path}: the ending must be one of {', '.join(SYNCED_WRITERS)}")
    return path.suffix.lower()


def synced_writer_of(path: Path) -> Callable[[Job, Synced, Path], None]:
    return _loaded(SYNCED_WRITERS[synced_ending(path)])


def _loaded(writer: str) -> Any:
    module, function = writer.split(":")
    return getattr(importlib.import_module(f"scoregaze.{module}"), function)
