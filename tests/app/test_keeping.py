"""Opening, correcting and keeping pieces, and the camera, in a real browser."""

import cv2
import numpy as np
from playwright.sync_api import expect

from scoregaze.app.server import serving
from scoregaze.app.shelf import Shelf
from scoregaze.app.store import Store
from scoregaze.example import MIDI
from tests.app.driving import call
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import midi_bytes

MARKUP = "<img src=x onerror=alert(1)>"


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def png(name, pixels):
    return upload(name, cv2.imencode(".png", pixels)[1].tobytes())


def test_each_file_gets_a_verdict_and_pages_sort_themselves(address, visitor):
    score = random_score(3, bars=14)
    first, second = engrave(score, pageHeight=1100)[:2]
    user = visitor()
    user.page.goto(address)
    blank = np.full((600, 800), 230, np.uint8)
    files = [png("b.png", second.pixels), png(MARKUP, blank), png("a.png", first.pixels), upload("x.jpg", b"text")]
    user.choose_files("Choose files", files)
    expect(user.page.get_by_role("alert")).to_contain_text("x.jpg: not a picture or PDF", timeout=20_000)
    expect(user.page.get_by_role("link", name="Mutopia Project")).to_be_visible()
    user.choose_files("Choose", [upload("made_up.mid", midi_bytes(score.perform()[0]))])
    expect(user.page.locator(".tile strong")).to_have_text(["a.png", "b.png", MARKUP], timeout=20_000)
    expect(user.page.locator(".tile span")).to_contain_text(["Bars 1", "Bars", "No staves seen"])
    user.press("Practise")
    expect(user.page.locator(".sheet")).to_have_count(2)
    expect(user.page.get_by_role("heading")).to_have_text("Made up")


def test_corrections_loops_and_names_outlive_the_server(shelf, visitor):
    with serving(shelf, 0) as addresses:
        user, piece = visitor(), shelf.open_example()
        user.open(addresses.local, piece)
        user.drag(user.middle(2), user.middle(3))
        user.press("Bars 2–3")  # noqa: RUF001
        user.press("Keep…")
        user.page.get_by_label("Name", exact=True).fill(MARKUP)
        user.press("Save")
        expect(user.page.get_by_text(f"Kept “{MARKUP}”")).to_be_visible()
        user.press("More")
        user.press("Correct the reading")
        moved, removed = user.heads(2)[0], user.heads(4)[0]
        there = moved | {"x": moved["x"] + 48}
        with user.page.expect_response(lambda response: response.request.method == "PATCH"):
            user.drag(moved, there)
        user.tap(removed)
        user.press("Remove")
        expect(user.page.get_by_role("button", name="Restore")).to_be_visible()
        user.tap(user.middle(7))  # lets go of the head
        user.tap(user.middle(7))
        user.page.get_by_label("Number of its first bar").fill("7")
        user.press("Save")
        expect(user.page.get_by_text("This line is now bars 7")).to_be_visible(timeout=20_000)

    with serving(Shelf(Store(shelf.store.folder)), 0) as addresses:
        user = visitor()
        user.page.goto(addresses.local)
        user.press("More for Minuet in G")
        user.press("Rename")
        user.page.get_by_label("Title").fill(MARKUP)
        user.press("Save")
        user.page.get_by_role("link", name=MARKUP).click()
        user.look(addresses.local)
        second = user.sheet["systems"][1]
        assert (second["first_measure"], second["numbering"]) == (7, "pinned")
        user.tap(there)
        assert user.heard(1) == [(0, moved["pitch"])]
        user.tap(removed)  # now only a place in its bar
        user.press("Pause")
        user.press("Loop")
        user.press(MARKUP)
        expect(user.page.get_by_role("button", name="Stop looping")).to_be_visible()
        user.press("More")
        with user.page.expect_download() as download:
            user.press("Save as one file, to send")
        saved = download.value.path().read_text()
        assert '"removed":true' in saved and MARKUP not in saved
        user.press("More")
        user.press("Delete")
        user.press("Delete")
        expect(user.page.get_by_text("Tap the paper to hear it")).to_be_visible()
        assert not any((shelf.store.folder / "pieces").iterdir())


def test_a_system_that_fits_two_places_moves_to_the_bar_that_is_given(address, shelf, visitor, tmp_path):
    passage, between = random_score(1, bars=4), random_score(2, bars=6)
    whole = random_score(1, bars=4)
    passage.bars[-1].right = between.bars[-1].right = whole.bars[-1].right = between.bars[0].right
    whole.bars = [*passage.bars, *between.bars, *passage.bars]
    (tmp_path / "whole.mid").write_bytes(midi_bytes(whole.perform()[0]))
    cv2.imwrite(str(tmp_path / "passage.png"), engrave(passage, pageWidth=2600, pageHeight=700)[0].pixels)
    user = visitor()
    user.open(address, shelf.open_files([tmp_path / "passage.png", tmp_path / "whole.mid"]))
    before = user.sheet["systems"][0]
    bar = 11 if before["start"] == 0 else 1
    user.press("More")
    user.press("Correct the reading")
    user.press("Lines")
    user.page.get_by_role("button", name="Page 1, line 1").click()
    user.page.get_by_label("Number of its first bar").fill(str(bar))
    user.press("Save")
    expect(user.page.get_by_text(f"This line is now bars {bar}")).to_be_visible(timeout=20_000)
    user.look(address)
    assert user.sheet["systems"][0]["start"] != before["start"]


def test_a_photo_is_taken_with_the_camera(address, visitor):
    user = visitor()
    user.page.goto(address)
    user.choose_files("Choose files", [MIDI])
    expect(user.page.get_by_text("minuet.mid")).to_be_visible()
    user.press("Take photos")
    user.press("Take photo")
    expect(user.page.get_by_role("status")).to_contain_text("Bars 1", timeout=20_000)


def test_the_live_view_draws_on_the_frame_that_was_tracked_and_takes_taps(address, shelf, visitor):
    piece = call(address, "POST", "/api/pieces")[1]["id"]
    shelf.add(piece, MIDI.name, MIDI.read_bytes())
    user = visitor()
    # Once there are notes, the next answer never comes. The view must then rest on the last frame that was answered.
    user.page.add_init_script("""
      const send = fetch;
      window.fetch = async (path, options) => {
        if (!path.includes("/cameras/")) return send(path, options);
        if (window.answered > 5) return new Promise(() => { window.isHeld = true; });
        const response = await send(path, options);
        window.last = {frame: options.body, page: (await response.clone().json()).pages[0]};
        window.answered = (window.answered ?? 0) + (last.page.systems.length > 0);
        return response;
      };""")
    user.page.goto(f"{address}#{piece}/live")
    user.until("window.isHeld")
    user.page.wait_for_timeout(300)  # the camera sways on
    difference = user.page.evaluate("""async () => {
      const shown = document.querySelector(".live .picture"), {width, height} = shown;
      const sent = new OffscreenCanvas(width, height).getContext("2d");
      sent.drawImage(await createImageBitmap(last.frame), 0, 0);
      const [a, b] = [shown.getContext("2d"), sent].map((pen) => pen.getImageData(0, 0, width, height).data);
      return a.reduce((sum, value, at) => sum + Math.abs(value - b[at]), 0) / a.length;
    }""")
    assert difference < 2
    seen, box = user.page.evaluate("last.page"), user.page.locator(".live").bounding_box()
    head = min((note for note in seen["systems"][0]["notes"] if note["measure"] == 2), key=lambda note: note["pitch"])
    scale = box["width"] / seen["width"]
    user.page.mouse.click(scale * head["x"], box["y"] + box["height"] / 2 + scale * (head["y"] - seen["height"] / 2))
    assert user.heard(1) == [(0, 59)]
    user.sheet = seen
    assert user.paint(head)[3] == 255
