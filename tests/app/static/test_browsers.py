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
        encoded = """const {jpegOf} = await import("/view/camera.js"), canvas = document.createElement("canvas");
          canvas.getContext("2d").fillRect(0, 0, 9, 9);
          const jpeg = await jpegOf(canvas, 0.8);
          return [jpeg.type, (await createImageBitmap(jpeg)).width];"""
        assert browser.run(encoded) == ["image/jpeg", 300]
    assert len(ok(address, "GET", f"{piece}/performances")["performances"]) == 1


@pytest.mark.skipif(not is_installed(firefox), reason="Firefox is not installed")
def test_the_browsers_own_midi_ports_are_played_and_heard_and_come_and_go(address, known_pieces, tmp_path):
    """Firefox's control port sends key 0 back. Its keys 1 and 2 plug another keyboard in and out."""
    (folder := tmp_path / "browser").mkdir()
    with firefox(folder) as browser:
        browser.open(address)
        browser.until("!!document.querySelector('.welcome')")
        browser.run(f"""{WATCH}
          const own = Navigator.prototype.requestMIDIAccess;
          navigator.requestMIDIAccess = async () => (spied.access = await own.call(navigator));
          location.hash = "{known_pieces.open_example()}";""")
        browser.until(SHOWN)
        for name in ("Sound", "Use a digital piano", "Test Control MIDI Device Output Port", "Close"):
            browser.press(name)
        browser.run("spied.keys = []; spied.session.mode.note = (key) => spied.keys.push(key);")

        def tap(key):
            browser.run(f"spied.session.mode.tap({{head: {{...spied.session.music.heads[0], sounds: {key}}}}})")

        tap(0)
        assert browser.until("spied.keys.length && spied.keys") == [0]
        heard = "[...spied.access.inputs.values()].filter((port) => port.onmidimessage).length"
        for key, keyboards in ((1, 2), (2, 1), (1, 2)):
            tap(key)
            browser.until(f"{heard} === {keyboards}")
        assert browser.run("return [spied.errors, spied.strings.length]") == [[], 0]
