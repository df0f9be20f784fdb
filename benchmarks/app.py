"""Times the practice page in headless Chromium, on a real server: `python -m benchmarks.app`

The photo is the simulated example, enlarged to a phone's 12 megapixels. The camera is a simulated one at 30 frames a
second. Browser and server share the machine, and the browser has no GPU.
"""

import itertools
import tempfile
from pathlib import Path

import cv2
import numpy as np
from playwright.sync_api import Browser, sync_playwright

from benchmarks.measuring import server
from scoregaze.example import MIDI, PHOTO
from tests.app.driving import User, call, film, launch
from tests.app.stored import pdf_of
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import midi_bytes

PHOTOS = 7
TAPS = 40
LIVE_SEC = 8
WINDOW, PHONE = {"width": 1366, "height": 800}, {"width": 390, "height": 844}
LONG_BARS, FRAMES, SCROLL_PX = 870, 360, 20

# From the moment that the page is given the files until the music is decoded and its overlay can be drawn.
TIME_OPENING = """() => {
  const {click} = HTMLInputElement.prototype;
  HTMLInputElement.prototype.click = function () {
    this.addEventListener("input", () => { window.chosenMs = performance.now(); });
    click.call(this);
  };
  window.opening = new Promise(function look(done) {
    const image = document.querySelector(".sheet img");
    if (!image?.naturalWidth) return setTimeout(look, 4, done);
    image.decode().then(() => requestAnimationFrame(() => done(performance.now() - chosenMs)));
  });
}"""
COUNT_FRAMES = """(seconds) => new Promise((done) => {
  const live = document.querySelector(".live"), counts = {shown: 0, tracked: 0};
  new MutationObserver(() => {
    counts.shown++;
    counts.tracked += live.querySelector(".advice").hidden;
  }).observe(live, {childList: true});
  setTimeout(done, 1000 * seconds, counts);
})"""
# The time from each frame to the next, while the stand scrolls by so many pixels a frame.
TIME_FRAMES = """([count, stepPx]) => new Promise((done) => {
  const times = [], stand = document.querySelector(".stand");
  requestAnimationFrame(function next(now) {
    stand.scrollTop += stepPx;
    if (times.push(now) <= count) requestAnimationFrame(next);
    else done(times.slice(1).map((time, at) => time - times[at]));
  });
})"""


def time_long_piece(browser: Browser, address: str) -> None:
    score, piece = random_score(1, LONG_BARS), call(address, "POST", "/api/pieces")[1]["id"]
    pdf = pdf_of(*(sheet.pixels for sheet in engrave(score)))
    for content in (midi_bytes(score.perform()[0]), pdf):
        pages = len(call(address, "POST", f"/api/pieces/{piece}/files?name=long", content)[1]["pages"])
    for window, names in itertools.product((WINDOW, PHONE), ("Off", "C D E")):
        with browser.new_context(viewport=window) as context:
            user = User(context)
            user.open(address, piece)
            for name in ("Show", names, "Close"):
                user.press(name)
            scrolling = user.page.evaluate(TIME_FRAMES, [FRAMES, SCROLL_PX])
            user.go_to(LONG_BARS // 2)
            user.press("Play")
            user.page.wait_for_timeout(1000)
            playing = user.page.evaluate(TIME_FRAMES, [FRAMES, 0])
        print(
            f"{pages} pages, {window['width']} px wide, names {names}: scrolls at {1000 / np.mean(scrolling):.1f}"
            f" and plays at {1000 / np.mean(playing):.1f} frames a second"
        )


def time_opening(browser: Browser, address: str, folder: Path, files: list[Path]) -> None:
    photo = cv2.imread(str(PHOTO))
    scale = (12e6 / photo[..., 0].size) ** 0.5
    photo, times_ms = cv2.resize(photo, None, fx=scale, fy=scale), []
    for turn in range(PHOTOS):
        path = folder / f"{turn}.jpg"
        cv2.imwrite(
            str(path), photo, [cv2.IMWRITE_JPEG_QUALITY, 95 - turn - PHOTOS * len(files)]
        )  # so that the server has seen none before
        with browser.new_context(viewport=WINDOW) as context:
            user = User(context)
            user.page.goto(address)
            user.page.evaluate(TIME_OPENING)
            user.choose_files("Choose files", [path, *files])
            times_ms.append(user.page.evaluate("opening"))
    print(
        f"photo{' and file' * len(files)} chosen to page playable:"
        f" median {np.median(times_ms):.0f} ms, slowest {max(times_ms):.0f} ms"
    )


def time_taps(browser: Browser, address: str, piece: str) -> None:
    with browser.new_context(viewport=WINDOW) as context:
        user = User(context)
        user.open(address, piece)
        delays_ms = []
        for head in user.heads(*range(11))[:TAPS]:
            user.tap(head)
            delays_ms.append(user.page.evaluate("spied.strings.at(-1).dueMs - spied.tappedMs"))
            user.page.wait_for_timeout(100)
        device_ms = user.page.evaluate("spied.strings.at(-1).deviceMs")
    print(
        f"tap to note started: median {np.median(delays_ms):.1f} ms, slowest {max(delays_ms):.1f} ms;"
        f" the browser reports {device_ms:.0f} ms more to the audio device"
    )


def time_live(browser: Browser, address: str, piece: str, label: str) -> None:
    with browser.new_context(viewport=WINDOW) as context:
        user = User(context)
        user.open(address, piece)
        user.press("Show")
        user.press("C D E")
        user.press("Close")
        user.press("Live camera")
        user.until("document.querySelector('.advice')?.hidden")
        counts = user.page.evaluate(COUNT_FRAMES, LIVE_SEC)
    print(
        f"live view at {label}, with note names: {counts['shown'] / LIVE_SEC:.1f} frames a second,"
        f" {counts['tracked'] / counts['shown']:.0%} with notes"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name, server() as (address, _), sync_playwright() as playwright:
        folder = Path(name)
        piece = call(address, "POST", "/api/example")[1]["id"]
        for width_px, height_px in ((1280, 720), (1920, 1080)):
            film(folder / "camera.mjpeg", (width_px, height_px))
            with launch(playwright, folder / "camera.mjpeg") as browser:
                if height_px == 720:
                    time_opening(browser, address, folder, [])
                    time_opening(browser, address, folder, [MIDI])
                    time_long_piece(browser, address)
                    time_taps(browser, address, piece)
                time_live(browser, address, piece, f"{height_px}p")


if __name__ == "__main__":
    main()
