"""The practice page with one piece in it, as a single file that needs no server and no network."""

import base64
import html
import json
import posixpath
import re
from dataclasses import replace
from pathlib import Path

from scoregaze.app.aligned import AlignedPiece
from scoregaze.app.answers import describe
from scoregaze.app.record import Original, Record
from scoregaze.app.view import ShownPage, jpeg, title_of
from scoregaze.export.job import Job
from scoregaze.reference import load_reference
from scoregaze.reference.performance import perform

STATIC = Path(__file__).with_name("static")
IMPORT = re.compile(r'from "(\.[\w./-]+\.js)"')
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline' data:">
<title>{title}</title>
<style>{style}</style>
<script type="importmap">{modules}</script>
<script type="application/json" id="piece">{piece}</script>
<script type="module">import "exported.js";</script>
<body></body>
</html>
"""


def write_html(job: Job, path: Path) -> list[Path]:
    pages = [ShownPage(str(number), "", page, picture) for number, (page, picture) in enumerate(job.pages())]
    midi = job.midi.read()
    record = Record("", title_of(job.midi.name), Original.of("", midi), [])
    with job.outputs.writing(path) as (scratch,):
        scratch.write_bytes(standalone_page(record, AlignedPiece("", pages, perform(load_reference(job.midi)))))
    return [path]


def standalone_page(record: Record, aligned: AlignedPiece) -> bytes:
    """Only the flattened sheets of this music go into the file: nothing around them, and no file's name."""

    def address(page: ShownPage, sheet: int | None) -> str:
        return "" if sheet is None else _data_url("image/jpeg", jpeg(page.image(sheet)))

    pages = [
        ShownPage(one.key, "", replace(one.page, source=""), one.picture, is_to_send=True)
        for one in aligned.pages
        if not one.page.problem
    ]
    heads = [head for head in record.heads if head.page in {page.key for page in pages}]
    midi = record.midi and Original(record.midi.id, "")  # the pupil's loops are kept under its id
    piece = describe(
        Record("", record.title, midi, [], [], heads, record.loops), replace(aligned, pages=pages), address
    )
    return PAGE.format(
        title=html.escape(record.title),
        style="".join(path.read_text("utf-8") for path in sorted(STATIC.rglob("*.css"))),
        modules=json.dumps({"imports": _modules("exported.js")}),
        piece=json.dumps(piece, separators=(",", ":")).replace("<", "\\u003c"),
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
