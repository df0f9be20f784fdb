"""The single file that is sent to a pupil."""

import base64
import io
import re

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from playwright.sync_api import expect

import scoregaze
from scoregaze.app.view import page_dict
from scoregaze.cli import main
from scoregaze.drawing.flatten import flatten
from scoregaze.example import MIDI, PHOTO
from tests.app.driving import ORANGE
from tests.app.hearing import BAR_SEC, assert_hears, in_file
from tests.app.stored import ok, pdf_of, store_old_piece


def exported(folder, *files):
    outcome = CliRunner().invoke(main, ["align", *map(str, files), "-o", str(folder / "pupil.html")])
    assert outcome.exit_code == 0, outcome.output
    return folder / "pupil.html"


def test_the_exported_file_plays_and_highlights_offline(visitor, tmp_path):
    midi = tmp_path / "<!--<script>.mid"
    midi.write_bytes(MIDI.read_bytes())
    alignment = scoregaze.align(PHOTO, midi)
    path = exported(tmp_path, PHOTO, midi)
    user = visitor(offline=True)
    fetched = []
    user.page.on("request", lambda request: request.url.startswith("data:") or fetched.append(request.url))
    user.page.goto(path.as_uri())
    user.wait_for_music()
    user.sheet = page_dict(flatten(alignment.pages[0])[0].page)
    held = user.heads(2)[0]
    assert user.paint(held)[3] == 0
    user.tap(user.middle(2))
    assert user.comes_to_show(held, ORANGE)
    assert_hears(user, in_file(BAR_SEC, 3 * BAR_SEC))
    assert user.page.title() == "<!--<script>" and fetched == [path.as_uri()]
    assert path.read_text().count("data:image/jpeg") == 1  # the room around the paper is not sent


def test_the_pupils_loops_outlive_a_reload(pieces, address, visitor, tmp_path):
    (path := tmp_path / "pupil.html").write_bytes(ok(address, "GET", f"/api/pieces/{store_old_piece(pieces)}/export"))
    user = visitor(offline=True)
    user.page.goto(path.as_uri())
    user.keep_loop("Mine")
    user.press("Loop")
    user.press("Forget Mine")
    user.press("Undo")
    user.press("Forget The run")
    user.page.reload()
    user.press("Loop")
    expect(user.page.locator("dialog .entry")).to_have_text(["Mine"])


@pytest.mark.parametrize("by_server", [False, True])
def test_nothing_but_the_sheet_is_sent(pieces, address, tmp_path, by_server):
    desk = np.pad(np.array(Image.open(PHOTO)), ((0, 0), (0, 500), (0, 0)), "edge")
    desk[300:900, -400:-50] = 0  # something that lies beside the music
    (tmp_path / "private-photo.pdf").write_bytes(pdf_of(desk))
    cv2.imwrite(str(tmp_path / "private-letter.png"), np.full((600, 800), 230, np.uint8))
    files = [tmp_path / "private-photo.pdf", tmp_path / "private-letter.png", MIDI]
    if by_server:
        text = ok(address, "GET", f"/api/pieces/{pieces.open_files(files)}/export").decode()
    else:
        text = exported(tmp_path, *files).read_text("utf-8")
    (sent,) = re.findall(r'data:image/jpeg;base64,([^"]+)', text)
    grey = np.array(Image.open(io.BytesIO(base64.b64decode(sent))).convert("L"))
    assert cv2.blur(grey, (80, 80)).min() > 128 and np.median(grey) > 250 and (grey < 100).mean() > 0.02
    assert "private-" not in text and MIDI.name not in text
