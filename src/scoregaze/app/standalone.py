"""The practice page with one piece in it, as a single file that needs no server and no network."""

import base64
import html
import json
import re
from dataclasses import replace
from pathlib import Path

from scoregaze.app.shelf import Reading, describe, title_of
from scoregaze.app.store import Record
from scoregaze.app.view import ShownPage, in_order_of_play, jpeg
from scoregaze.export.job import Job
from scoregaze.reference import load_reference
from scoregaze.reference.performance import perform

STATIC = Path(__file__).with_name("static")
IMPORT = re.compile(r'from "\./([\w-]+\.js)"')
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
    pages = [ShownPage(str(number), page.source, page, picture) for number, (page, picture) in enumerate(job.pages())]
    reading = Reading("", in_order_of_play(pages), perform(load_reference(job.midi)))
    with job.outputs.writing(path) as (scratch,):
        scratch.write_bytes(standalone_page(Record("", title_of(job.midi.name)), reading))
    return [path]


def standalone_page(record: Record, reading: Reading) -> bytes:
    """Of a photo, only the flattened paper goes into the file: nothing of the room around it."""

    def address(page: ShownPage, leaf: int | None) -> str:
        return "" if leaf is None and page.leaves else _data_url("image/jpeg", jpeg(page.image(leaf)))

    matched = replace(reading, pages=[page for page in reading.pages if not page.page.problem])
    return PAGE.format(
        title=html.escape(record.title),
        style="".join(path.read_text("utf-8") for path in sorted(STATIC.glob("*.css"))),
        modules=json.dumps({"imports": _modules("exported.js")}),
        piece=json.dumps(describe(record, matched, address), separators=(",", ":")).replace("<", "\\u003c"),
    ).encode(errors="replace")


def _modules(entry: str) -> dict[str, str]:
    """The module and all that it imports, as data URLs by name."""
    modules, wanted = {}, [entry]
    while wanted:
        if (name := wanted.pop()) not in modules:
            source = (STATIC / name).read_text("utf-8")
            modules[name] = _data_url("text/javascript", IMPORT.sub(r'from "\1"', source).encode())
            wanted += IMPORT.findall(source)
    return modules


def _data_url(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
