"""The practice page with one piece in it, as a single file that needs no server and no network."""

import base64
import html
import json
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from scoregaze.app.aligned import AlignedPiece
from scoregaze.app.answers import describe
from scoregaze.app.record import Original, Record
from scoregaze.app.recordings import m4a, times_of
from scoregaze.app.view import ShownPage, jpeg, title_of
from scoregaze.export.job import Job
from scoregaze.notation.reading import read_score
from scoregaze.pipeline import see_documents
from scoregaze.synced import Synced

STATIC = Path(__file__).with_name("static")
IMPORT = re.compile(r'from "(\.[\w./-]+\.js)"')
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; media-src blob:;
    style-src 'unsafe-inline'; script-src 'unsafe-inline' data:">
<title>{title}</title>
<style>{style}</style>
<script type="importmap">{modules}</script>
<script type="application/json" id="piece">{piece}</script>
<script type="module">import "exported.js";</script>
<body><main class="unscripted">
<p>To hear this music and practise it, open this file in a web browser.</p>
{images}
</main></body>
</html>
"""


def write_html(job: Job, path: Path) -> list[Path]:
    with job.outputs.writing(path) as (scratch,):
        scratch.write_bytes(_page_of(job))
    return [path]


def write_synced_html(job: Job, synced: Synced, path: Path) -> None:
    sound = _data_url("audio/mp4", m4a(synced.file))
    path.write_bytes(_page_of(job, [{"id": "", "name": "Recording", "sound": sound, "times": times_of(synced)}]))


def _page_of(job: Job, recordings: Sequence[dict[str, Any]] = ()) -> bytes:
    pages = [ShownPage(str(number), "", page, picture) for number, (page, picture) in enumerate(job.pages())]
    (seen,) = see_documents([[one.picture for one in pages]])
    played = replace(job.alignment, originals=replace(job.originals, midi=job.midi))
    aligned = AlignedPiece.of(
        "", pages, [one.key for one in pages], read_score([[one.detection for one in seen]]), played
    )
    record = Record("", title_of(job.midi.name), Original.of("", job.midi.read()), [])
    return standalone_page(record, aligned, recordings)


def standalone_page(record: Record, aligned: AlignedPiece, recordings: Sequence[dict[str, Any]] = ()) -> bytes:
    """Only the flattened sheets of this music go into the file: nothing around them, no file's name, and no take."""
    images: list[str] = []

    def address(page: ShownPage, sheet: int | None) -> str:
        """The pictures stand in the body, where a viewer that runs no script shows them."""
        if sheet is None:
            return ""
        images.append(f'<img alt="Page {len(images) + 1}" src="{_data_url("image/jpeg", jpeg(page.image(sheet)))}">')
        return f"#{len(images) - 1}"

    pages = [
        replace(one, name="", page=replace(one.page, source=""), is_to_send=True)
        for one in aligned.pages
        if not one.page.problem
    ]
    heads = [head for head in record.heads if head.page in {page.key for page in pages}]
    midi = Original.of("", aligned.midi.read()) if aligned.midi else None  # the pupil's loops are kept under its id
    sent = Record("", record.title, midi, [], [], heads, record.loops)
    piece = describe(sent, replace(aligned, pages=pages), address) | {"recordings": recordings}
    return PAGE.format(
        title=html.escape(record.title),
        style="".join(path.read_text("utf-8") for path in sorted(STATIC.rglob("*.css"))),
        modules=json.dumps({"imports": _modules("exported.js")}),
        piece=json.dumps(piece, separators=(",", ":")).replace("<", "\\u003c"),
        images="\n".join(images),
    ).encode(errors="replace")


def _modules(entry: str) -> dict[str, str]:
    """The module and all that it imports, as data URLs by their paths in static/."""
    modules, wanted = {}, [entry]
    while wanted:
        if (name := wanted.pop()) not in modules:
            source = (STATIC / name).read_text("utf-8")
            # A data URL has no folder, so each relative import becomes a name in the import map.
            for relative in IMPORT.findall(source):
                wanted.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), relative)))
                source = source.replace(f'from "{relative}"', f'from "{wanted[-1]}"')
            modules[name] = _data_url("text/javascript", source.encode())
    return modules


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
