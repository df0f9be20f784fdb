"""Drives the practice page in Chromium as a user would. The benchmark uses this too."""

import http.client
import json
import mimetypes
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np

from scoregaze.example import PHOTO

GREEN, ORANGE = [18, 150, 90, 255], [194, 65, 12, 255]  # a note played right, and one of the left hand sounding
MARKUP = "<img src=x onerror=alert(1)>"
SPIES = Path(__file__).with_name("spies.js")
FLAGS = ["--disable-gpu", "--disable-quic", "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
# Chromium would start processes for each window's own toolbar, which take over a third of a short test's CPU time.
UNUSED_FEATURES = """WebUIOmniboxPopup WebUIOmniboxAimPopup InitialWebUI WebUIReloadButton PreloadTopChromeWebUI
    SpareRendererForSitePerProcess MediaRouter DialMediaRouteProvider OptimizationHints Translate PaintHolding"""
FLAGS.append(f"--disable-features={','.join(UNUSED_FEATURES.split())}")

# The place in the window of a point of the first flattened page, scrolled into view. A row shows tiles of the page.
LOCATE = """([x, y]) => {
  const sheets = spied.session.music.sheets, stand = document.querySelector(".stand");
  const holds = ({left, top, right, bottom, across}) => !across && left < x && x < right && top < y && y < bottom;
  const at = sheets.findIndex((sheet) => (sheet.tiles ?? [sheet.crop]).some(holds));
  const {crop, tiles} = sheets[at], down = tiles?.find(holds).down ?? 0;
  const place = () => {
    const box = document.querySelectorAll(".sheet")[at].getBoundingClientRect();
    const scale = box.width / (crop.right - crop.left);
    return [box.left + (x - crop.left) * scale, box.top + (y + down - crop.top) * scale];
  };
  const [view, top] = [stand.getBoundingClientRect(), place()[1]];
  if (top < view.top + 20 || top > view.bottom - 20) stand.scrollBy(0, top - (view.top + view.bottom) / 2);
  return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(place()))));
}"""
BARS_IN_VIEW = """() => spied.session.music.sheets.flatMap(({crop, systems}, at) => {
  const [box, view] = [document.querySelectorAll(".sheet")[at], document.querySelector(".stand")].map((one) => one.getBoundingClientRect());
  const y = (system) => box.top + (system.box.top - crop.top) * box.height / (crop.bottom - crop.top);
  return systems.filter((one) => y(one) > view.top && y(one) < view.bottom).flatMap(({bars}) => bars.map((bar) => bar.number));
})"""  # noqa: E501
DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, type, bytes] of files) dataTransfer.items.add(new File([Uint8Array.from(bytes)], name, {type}));
  document.body.firstElementChild.dispatchEvent(new DragEvent("drop", {dataTransfer}));
}"""
PAINT = """([selector, x, y]) => {
  const canvas = document.querySelector(selector);
  return [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data];
}"""


def launch(playwright, camera_file):
    """The microphone plays the .wav file beside the camera's, once each time that it is opened."""
    flags = [*FLAGS, f"--use-file-for-fake-video-capture={camera_file}"]
    flags.append(f"--use-file-for-fake-audio-capture={camera_file.with_suffix('.wav')}%noloop")
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


def film(path, size_px=(1280, 720), frames=60):
    """A simulated camera that sways over the top of the example. Returns each frame's map from the photo."""
    photo = cv2.imread(str(PHOTO))
    scale = size_px[0] / photo.shape[1]
    maps = []
    with path.open("wb") as file:
        for turn in np.linspace(0, 2 * np.pi, frames, endpoint=False):
            maps.append(np.array([[scale, 0, 30 * np.sin(turn)], [0, scale, -250 * scale + 15 * np.cos(turn)]]))
            frame = cv2.warpAffine(photo, maps[-1], size_px, borderMode=cv2.BORDER_REFLECT)
            file.write(cv2.imencode(".jpg", frame)[1].tobytes())
    return maps


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def png(name, pixels):
    return upload(name, cv2.imencode(".png", pixels)[1].tobytes())


def call(address, method, path, body=None, headers=None, tls=None):
    """The status, the answer (parsed if it is JSON) and the headers."""
    host = urlsplit(address).netloc
    connection = http.client.HTTPSConnection(host, context=tls) if tls else http.client.HTTPConnection(host)
    connection.timeout = 30
    try:
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers or {})
        response = connection.getresponse()
        content = response.read()
    finally:
        connection.close()
    is_json = response.headers.get_content_type() == "application/json"
    return response.status, json.loads(content) if is_json else content, response.headers


class User:
    def __init__(self, context):
        context.add_init_script(path=SPIES)
        self.page = context.new_page()
        self.page.set_default_timeout(20_000)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("console", lambda line: "Content Security" in line.text and self.errors.append(line.text))
        self.sheet = None

    def open(self, address, piece):
        self.page.goto(f"{address}#{piece}")
        self.look(address)

    def look(self, address):
        """Waits for the music, and asks the server where its notes are."""
        self.wait_for_music()
        self.sheet = call(address, "GET", f"/api/pieces/{self.page.url.partition('#')[2]}")[1]["pages"][0]
        self.sheet = (self.sheet["flat"] or [self.sheet["photo"]])[0]

    def wait_for_music(self):
        self.until("""document.querySelector('.sheet[data-state=""]')""")

    def until(self, condition):
        self.page.evaluate(
            f"""() => new Promise((done, fail) => {{
              const deadline = performance.now() + 20000;
              const look = () => ({condition}) ? done() : performance.now() > deadline ? fail(new Error("Timed out")) : setTimeout(look, 5);
              look();
            }})"""  # noqa: E501
        )

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).last.click()

    def mode(self, name):
        self.page.get_by_role("group", name="Mode").get_by_role("button", name=name).click()

    def choose_files(self, button, files):
        with self.page.expect_file_chooser() as chooser:
            self.press(button)
        chooser.value.set_files(files)

    def drop(self, paths):
        files = [[path.name, mimetypes.guess_file_type(path)[0] or "", list(path.read_bytes())] for path in paths]
        self.page.evaluate(DROP, files)

    def keep_loop(self, name):
        self.press("Loop")
        self.press("Keep…")
        self.page.get_by_label("Name", exact=True).fill(name)
        self.press("Save")
        self.page.get_by_text(f"Kept “{name}”").wait_for()

    def correct(self):
        self.press("More")
        self.press("Correct the reading")

    def pin(self, line, bar):
        self.press("Lines")
        self.page.get_by_role("button", name=f"Page 1, line {line}").click()
        self.page.get_by_label("Number of its first bar").fill(str(bar))
        self.press("Save")
        self.page.get_by_text(f"This line is now bars {bar}").wait_for()

    def turn_phone(self):
        width, height = self.page.viewport_size.values()
        self.page.set_viewport_size({"width": height, "height": width})
        self.until(f"document.querySelector('.stand').clientWidth > {height - 30} && innerWidth == {height}")
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def go_to(self, bar):
        self.press("More")
        self.press("Go to a bar")
        self.page.get_by_label("Bar number").fill(str(bar))
        self.press("Go")

    def bars_in_view(self):
        return self.page.evaluate(BARS_IN_VIEW)

    def play(self, pressed):
        """[seconds, pitch] pairs, on the MIDI keyboard."""
        self.page.evaluate("(keys) => spied.play(keys)", pressed)

    def heads(self, *bars):
        notes = [note for system in self.sheet["systems"] for note in system["notes"] if note["measure"] in bars]
        return sorted(notes, key=lambda note: (note["onset"], note["pitch"]))

    def middle(self, bar):
        """A point of a bar between its staves, where there is no head."""
        measures = [measure for system in self.sheet["systems"] for measure in system["measures"]]
        x, y = np.mean(next(one for one in measures if one["number"] == bar)["outline"], axis=0).tolist()
        return {"x": x, "y": y}

    def locate(self, point):
        return self.page.evaluate(LOCATE, [point["x"], point["y"]])

    def tap(self, point):
        self.page.mouse.click(*self.locate(point))

    def drag(self, start, end):
        self.page.mouse.move(*self.locate(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.locate(end), steps=4)
        self.page.mouse.up()

    def heard(self, count):
        """The first notes that were scheduled, as (seconds after the first, pitch measured in the samples)."""
        self.until(f"spied.strings.length >= {count}")
        notes = self.page.evaluate("spied.notes()")[:count]
        return sorted((round(at - notes[0][0], 2), pitch) for at, pitch in notes)

    def forget_sounds(self):
        self.page.evaluate("spied.strings.length = spied.clicks.length = 0")

    def paint(self, point):
        """Red, green, blue and opacity of the overlay at a point of the page."""
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        shares = [point["x"] / self.sheet["width"], point["y"] / self.sheet["height"]]
        return self.page.evaluate(PAINT, [".marks", *shares])

    def comes_to_show(self, point, colour, tries=100):
        return any(self.paint(point) == colour for _ in range(tries))
