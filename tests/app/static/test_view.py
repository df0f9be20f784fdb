"""The stand, the labels and the live view, in a real browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from scoregaze.example import MIDI
from tests.app.driving import call


def test_a_moved_head_stays_at_its_place_when_it_is_found_a_little_elsewhere(user):
    head = user.heads(2)[0]
    fix = {"page": "one", "x": head["x"] + 4, "y": head["y"] - 3, "along": 2, "down": 0, "removed": False}
    moved = user.page.evaluate(
        """async ([sheet, fix, id]) => {
          const {headsOf, sheetOf} = await import("./view/layout.js");
          const [system] = sheetOf(sheet, "flat", {key: "one", photo: sheet}, {heads: [fix], all_pins: []}).systems;
          const {x, y} = headsOf(system).find((head) => head.id === id);
          return [x - 2 * system.space, y];
        }""",
        [user.sheet, fix, head["id"]],
    )
    assert moved == pytest.approx([fix["x"], fix["y"]], abs=0.5)


def test_the_page_turns_by_pedal_and_back_for_a_repeat(user):
    user.page.set_viewport_size({"width": 1200, "height": 520})
    user.page.emulate_media(reduced_motion="no-preference")
    top = "document.querySelector('.stand').scrollTop"
    user.page.evaluate("addEventListener('scrollend', () => { window.hasTurned = true; }, true)")
    user.page.keyboard.press("ArrowRight")
    user.until(f"window.hasTurned && {top} > 200")
    user.tap(user.middle(16))
    assert user.page.evaluate(top) > 200
    user.until(f"{top} < 150")


def test_on_a_phone_lines_wrap_and_a_finger_taps_scrolls_and_loops(address, pieces, visitor):
    user = visitor(390, 800, has_touch=True, is_mobile=True)
    user.open(address, pieces.open_example())
    assert user.page.locator(".sheet").count() > len(user.sheet["systems"])
    head = user.heads(4)[-1]
    user.page.touchscreen.tap(*user.locate(head))
    assert user.heard(1) == [(0, head["pitch"])]
    devtools = user.page.context.new_cdp_session(user.page)

    def swipe(start, end):
        for step, (x, y) in enumerate(np.linspace(start, end, 8).tolist()):
            kind = "touchMove" if step else "touchStart"
            devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    swipe(user.locate(user.middle(1)), user.locate(user.middle(2)))
    user.press("Stop looping")
    user.press("Pause")
    swipe((200, 600), (200, 300))
    user.until("document.querySelector('.stand').scrollTop > 150")
    expect(user.page.get_by_role("button", name="Stop looping")).to_have_count(0)
    assert user.page.evaluate("[...document.querySelectorAll('.bar, .dock')].every((bar) => bar.scrollWidth <= 390)")


def test_labels_name_every_head_and_count_the_beats(user):
    labels = "spied.session.music.sheets.flatMap((sheet) => sheet.labels.map(({text}) => text))"
    user.press("Show")
    for naming, opening in [("C D E", "DGABCDGG"), ("do re mi", "resollasidoresolsol"), ("A H C", "DGAHCDGG")]:
        user.press(naming)
        assert "".join(user.page.evaluate(labels)[:8]) == opening
    assert len(user.page.evaluate(labels)) == len(user.heads(*range(33)))
    assert {"Fis", "Cis"} <= set(user.page.evaluate(labels))
    user.press("Off")
    user.page.get_by_label("Note values and counts").check()
    texts = user.page.evaluate(labels)
    assert texts[:6] == list("123123") and {"&", "1/4", "1/8", "1/2·"} <= set(texts)


def test_the_live_view_draws_on_the_frame_that_was_tracked_and_takes_taps(address, pieces, visitor):
    piece = call(address, "POST", "/api/pieces")[1]["id"]
    pieces.add(piece, MIDI.name, MIDI.read_bytes())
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
