"""The main paths in Firefox and WebKit."""

import base64
import json

import pytest

from tests.app.driving import LOCATE, SPIES
from tests.app.song import LEFT_HAND
from tests.app.static.browsers import firefox, is_installed, webkit
from tests.app.stored import ok

SHOWN = """!!document.querySelector('.sheet[data-state=""]')"""
WATCH = f"""{SPIES.read_text()}
spied.errors = [];
addEventListener("error", ({{message}}) => spied.errors.push(message));
addEventListener("unhandledrejection", ({{reason}}) => spied.errors.push(`${{reason}}`));"""


@pytest.mark.parametrize("opened", [firefox, webkit])
def test_a_dropped_pdf_is_heard_labelled_played_and_corrected(opened, address, song, tmp_path):
    if not is_installed(opened):
        pytest.skip("this browser is not installed")
    (folder := tmp_path / "browser").mkdir()
    with opened(folder) as browser:
        browser.open(address)
        browser.until("!!document.querySelector('.welcome')")
        browser.run(f"""{WATCH}
          const dataTransfer = new DataTransfer(), text = atob("{base64.b64encode(song.pdf.read_bytes()).decode()}");
          dataTransfer.items.add(new File([Uint8Array.from(text, (one) => one.charCodeAt(0))], "song.pdf"));
          document.querySelector(".screen").ondrop({{dataTransfer, preventDefault() {{}}}});""")
        browser.until(SHOWN)
        piece = f"/api/pieces/{browser.run('return spied.session.piece.id')}"
        notes = ok(address, "GET", piece)["pages"][0]["photo"]["systems"][0]["notes"]
        head = next(note for note in notes if note["staff"] == LEFT_HAND)

        def tap_head():
            browser.click(*browser.run(f"return ({LOCATE})({json.dumps([head['x'], head['y']])})"))

        for name in ("Show", "C D E", "Close"):
            browser.press(name)
        browser.until(f"spied.session.music.sheets[0].labels?.length > 20 && {SHOWN}")
        tap_head()
        browser.until("spied.strings.length === 1")
        browser.press("Play")
        browser.until("spied.strings.length > 2")
        browser.run("""[...document.querySelectorAll("[aria-label=Mode] button")][1].click();""")
        browser.run(f"for (const [at, key] of {json.dumps(song.keys(1, 2))}) spied.session.mode.note(key, at);")
        browser.press("Finish")
        assert browser.until("document.querySelector('.figure')?.textContent") == "100%"
        for name in ("See the page", "More", "Correct the reading"):
            browser.press(name)
        browser.until(f"!document.querySelector('dialog') && {SHOWN}")
        tap_head()
        browser.press("A step lower")
        browser.until("spied.session.piece.heads.length")
        assert browser.run("return spied.errors") == []
    assert len(ok(address, "GET", f"{piece}/performances")["performances"]) == 1
