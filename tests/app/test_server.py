"""The HTTP interface and the command, on a real server."""

import json
import os
import re
import shutil
import signal
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import msgspec
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from scoregaze import ScoregazeError
from scoregaze.app import edits
from scoregaze.app.pieces import Pieces
from scoregaze.app.server import serving
from scoregaze.cli import main
from scoregaze.example import MIDI, PHOTO
from tests.app.driving import call


def new_piece(address):
    return "/api/pieces/" + call(address, "POST", "/api/pieces")[1]["id"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "music.example"},
        {"Origin": "http://music.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(address, pieces, headers):
    assert call(address, "POST", "/api/pieces", headers=headers)[0] == 403
    assert call(address, "GET", "/api/pieces", headers=headers)[0] == 403
    assert pieces.store.listed() == []


def test_bad_requests_get_one_line_and_change_nothing(address, pieces):
    piece = "/api/pieces/" + pieces.open_example()
    before = call(address, "GET", piece)[1]
    pin = {"page": before["pages"][0]["key"], "system": 99, "bar": 1}
    for method, path, body, headers, status, words in [
        ("POST", "/files?name=big.pdf", None, {"Content-Length": "300000000"}, 413, "limit of 200 MB"),
        ("POST", "/files?name=a:%20b.jpg", PHOTO.read_bytes()[:9000], None, 400, "a: b.jpg: the picture is cut off"),
        ("POST", "/files?name=cut.mid", MIDI.read_bytes()[:200], None, 400, "cut.mid: the MIDI file is cut off"),
        ("POST", "/files?name=none.png", b"", None, 400, "none.png: the file is empty"),
        ("POST", "/cameras/one", b"text", None, 400, "not a picture"),
        ("PATCH", "", b"{", None, 400, "not JSON"),
        ("PATCH", "", {"id": "other"}, None, 400, "unknown field"),
        ("PATCH", "", {"title": "Kept?", "pins": [pin]}, None, 400, "a pin names"),
        ("POST", "/pins", pin, None, 400, "a pin names"),
        ("POST", "/loops", {"name": " ", "start": 0, "end": 1}, None, 400, "$.name"),
        ("POST", "/removals", {}, None, 400, "one of page"),
        ("POST", "/removals", {"page": "other"}, None, 404, "no such page"),
        ("POST", "/removals/other/undo", None, None, 404, "no such removal"),
        ("DELETE", "/files/other", None, None, 404, "no such picture"),
        ("GET", f"/pages/{pin['page']}/7", None, None, 404, "no such page"),
    ]:
        got, answer, _ = call(address, method, piece + path, body, headers)
        assert (got, words in answer["error"]) == (status, True), answer
    assert call(address, "GET", piece)[1] == before
    assert call(address, "DELETE", "/api/pieces/..")[0] == call(address, "GET", "/../store.py")[0] == 404


@given(
    st.dictionaries(
        st.sampled_from(edits.Patch.__struct_fields__),
        st.recursive(
            st.none() | st.floats() | st.integers() | st.text(),
            lambda parts: st.lists(parts) | st.dictionaries(st.sampled_from(["name", "start", "end"]), parts),
            max_leaves=6,
        ),
    )
)
def test_whatever_edit_is_accepted_is_plain_json(changes):
    try:
        accepted = msgspec.to_builtins(edits.checked(json.dumps(changes).encode(), edits.Patch))
    except ScoregazeError:
        return
    assert json.loads(json.dumps(accepted, allow_nan=False)) == changes


def test_a_slow_request_holds_up_no_other(pieces):
    asked, answer = threading.Event(), threading.Event()

    def slow_library(picture):
        asked.set()
        return MIDI if answer.wait(30) else None

    with serving(Pieces(pieces.store, slow_library), 0) as addresses, ThreadPoolExecutor() as pool:
        address = addresses.local
        slow = pool.submit(call, address, "POST", new_piece(address) + "/files", PHOTO.read_bytes())
        assert asked.wait(30)
        assert call(address, "POST", "/api/example")[1]["pages"][0]["problem"] is None
        assert not slow.done()
        answer.set()
        assert slow.result()[1]["midi"]["name"] == MIDI.name


def test_other_devices_need_https_and_the_token(pieces):
    with serving(pieces, 0, "127.0.0.1") as addresses:
        (pem,) = pieces.store.folder.glob("*.pem")
        tls = ssl.create_default_context(cafile=pem)
        (token,) = parse_qs(urlsplit(addresses.lan).query)["token"]

        def get(path, **headers):
            return call(addresses.lan, "GET", path, None, headers, tls)

        assert get("/")[0] == get("/?token=%C3%A9")[0] == get("/api/pieces", Authorization="Bearer no")[0] == 401
        status, _, headers = get(f"/?token={token}")
        assert (status, headers["location"]) == (303, "/") and "HttpOnly" in headers["set-cookie"]
        cookie = headers["set-cookie"].partition(";")[0]
        assert get("/api/pieces", Cookie=cookie)[0] == get("/api/pieces", Authorization=f"Bearer {token}")[0] == 200
        assert get("/api/pieces", Cookie=cookie, Origin="https://music.example")[0] == 403
    kept = pem.read_bytes()
    with serving(pieces, 0, "127.0.0.1") as addresses:
        assert token not in addresses.lan and pem.read_bytes() == kept
    assert os.name == "nt" or pem.stat().st_mode & 0o077 == 0


def test_serve_finds_the_midi_file_in_a_folder_and_stops_cleanly(tmp_path):
    (tmp_path / "music").mkdir()
    shutil.copy(MIDI, tmp_path / "music" / "petzold.mid")
    command = [sys.executable, "-m", "scoregaze", "serve", PHOTO, tmp_path / "music", "--port", "0", "--no-browser"]
    command += ["--lan", "--address", "127.0.0.1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            address, piece = re.search(r"(http://127\.0\.0\.1:\d+/)#(\w+)", server.stdout.readline()).groups()
            answer = call(address, "GET", f"/api/pieces/{piece}")[1]
        finally:
            server.send_signal(signal.SIGINT)
        rest = server.stdout.read()
    assert answer["midi"]["name"] == "petzold.mid" and answer["pages"][0]["photo"]["systems"][0]["first_measure"] == 1
    assert server.returncode == 0 and "?token=" in rest and "█" in rest and "Traceback" not in rest


def test_serve_refuses_a_bad_file_and_a_busy_port_in_one_line(address, tmp_path):
    (tmp_path / "page.jpg").write_text("text")
    for arguments, words in [
        ([str(tmp_path / "page.jpg"), str(MIDI)], "page.jpg: not a picture"),
        ([str(MIDI), str(MIDI)], "one MIDI file only"),
        (["--port", str(urlsplit(address).port)], "the port is in use"),
    ]:
        outcome = CliRunner().invoke(main, ["serve", "--no-browser", *arguments])
        assert outcome.exit_code == 2 and words in outcome.output and outcome.output.count("\n") == 1


def test_demo_writes_the_overlay_where_there_is_no_browser(monkeypatch, tmp_path):
    monkeypatch.setattr("scoregaze.cli.demo.has_browser", lambda: False)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert CliRunner().invoke(main, ["demo"]).exit_code == 0
    assert len(list(tmp_path.glob("*/demo.jpg"))) == 1
