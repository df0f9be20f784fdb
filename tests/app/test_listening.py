"""Microphones and recordings over HTTP."""

import pytest

from tests.app.driving import call
from tests.sounds import BAR_SEC, needs_instruments, pcm, rng, take, write_wav
from training.sound.instruments import RATE_HZ

pytestmark = needs_instruments


@pytest.fixture
def piece(pieces):
    return f"/api/pieces/{pieces.open_example()}"


@pytest.fixture(scope="module")
def sound():
    return take((0, 4), stop_sec=0.5).sound(rng())


def files(pieces):
    return {path for path in pieces.store.folder.rglob("*") if path.is_file()}


def test_a_listener_follows_and_waits_and_nothing_is_kept(address, pieces, piece, sound):
    before, opened = files(pieces), call(address, "POST", piece + "/listeners", {"rate": RATE_HZ})[1]
    listener = f"/api/listeners/{opened['id']}"
    heard = call(address, "POST", listener, pcm(sound))[1]
    assert heard["time"] == 4 * BAR_SEC - 0.5 and not heard["lost"] and heard["marks"][0]["right"] == [55, 59, 62, 74]
    for due, is_accepted in (("55,59,62,73", False), ("55,59,62,74", True)):
        assert (
            call(address, "POST", f"{listener}?due={due}", pcm(sound[: RATE_HZ * 9 // 10]))[1]["accepted"]
            == is_accepted
        )
    assert [call(address, "POST", *bad)[0] for bad in ((listener, b"odd"), (listener + "?due=C4", b""))] == [400, 400]
    assert call(address, "POST", piece + "/listeners", {"rate": 1})[0] == 400
    call(address, "DELETE", listener)
    assert call(address, "POST", listener, b"")[0] == 404 and files(pieces) == before


def test_a_recording_is_kept_served_in_ranges_and_can_be_removed_and_put_back(address, pieces, piece, sound, tmp_path):
    content = write_wav(tmp_path / "take.wav", sound).read_bytes()
    for _ in range(2):
        added = call(address, "POST", piece + "/recordings?name=Lesson.wav", content)[1]
    assert added["recordings"] == [{"id": added["added"], "name": "Lesson.m4a"}]
    recording = f"{piece}/recordings/{added['added']}"
    first = call(address, "GET", recording)[1]["stretches"][0][0]
    assert first == pytest.approx([0.5, 0], abs=0.04)
    for kept in pieces.store.folder.rglob("times-*"):
        kept.unlink()
    assert call(address, "GET", recording)[1]["stretches"][0][0] == pytest.approx(first, abs=0.021)
    status, part, _ = call(address, "GET", recording + "/sound", headers={"Range": "bytes=4-7"})
    assert (status, part) == (206, b"ftyp") and b"audio/mp4;base64" not in call(address, "GET", piece + "/export")[1]
    removal = call(address, "POST", piece + "/removals", {"recording": added["added"]})[1]["removals"][0]["id"]
    assert call(address, "GET", recording + "/sound")[0] == 404
    call(address, "POST", f"{piece}/removals/{removal}/undo")
    for record in pieces.store.folder.rglob("piece*.json"):
        record.write_text("{")
    assert [one["id"] for one in call(address, "POST", piece + "/repair")[1]["recordings"]] == [added["added"]]


def test_what_is_not_this_music_is_refused_and_leaves_nothing(address, pieces, piece, sound, tmp_path):
    call(address, "GET", piece)
    before, silence = files(pieces), write_wav(tmp_path / "take.wav", 0 * sound).read_bytes()
    for content, cause in (
        (silence, "this music was not heard"),
        (b"words", "not a recording"),
        (b"", "the file is empty"),
    ):
        status, answer, _ = call(address, "POST", piece + "/recordings?name=a.wav", content)
        assert status == 400 and answer["error"].startswith(f"a.wav: {cause}")
    assert files(pieces) == before
