"""No acknowledged change is lost, whatever the other clients, the other servers and the disk do."""

import errno
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest

from scoregaze.app import store
from scoregaze.app.pieces import Pieces
from scoregaze.app.server import serving
from scoregaze.app.store import Store
from scoregaze.example import MIDI, PHOTO
from tests.app.driving import call
from tests.app.stored import OLD_RECORD, first_bars, made_up_files, ok, store_old_piece, stored_photo

LOOP = {"name": "The run", "start": 3, "end": 6}


def test_two_servers_on_one_folder_keep_every_change(pieces, address):
    path = f"/api/pieces/{pieces.open_files([MIDI])}"
    pictures = [cv2.imencode(".png", np.full((64, 64), shade, np.uint8))[1].tobytes() for shade in range(4)]
    changes = [("files", picture) for picture in pictures]
    changes += [("loops", LOOP), ("heads", {"page": "one", "x": 1, "y": 2, "along": 0.25})] * 8
    with serving(Pieces(Store(pieces.store.folder)), 0) as other, ThreadPoolExecutor(8) as pool:
        sent = [
            pool.submit(ok, (address, other.local)[turn // 2 % 2], "POST", f"{path}/{kind}", body)
            for turn, (kind, body) in enumerate(changes)
        ]
        assert all(one.result() for one in sent)
    kept = ok(address, "GET", path)
    assert (len(kept["pages"]), kept["loops"], kept["heads"][0]["along"]) == (4, [LOOP] * 8, 2)


def test_a_record_is_not_replaced_while_it_is_read(pieces, address, monkeypatch):
    """Windows refuses to replace a file that is open. This makes any system do so."""
    read_bytes, replace, being_read = Path.read_bytes, Path.replace, []

    def read_slowly(path):
        being_read.append(path)
        time.sleep(0.005)
        being_read.remove(path)
        return read_bytes(path)

    def replace_unless_open(path, target):
        if target in being_read:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(path, target)

    path = f"/api/pieces/{pieces.open_files([MIDI])}"
    monkeypatch.setattr(Path, "read_bytes", read_slowly)
    monkeypatch.setattr(Path, "replace", replace_unless_open)
    requests = [("POST", f"{path}/loops", LOOP), ("GET", "/api/pieces"), ("GET", path), ("GET", "/api/pieces")] * 8
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda request: ok(address, *request), requests))
    assert len(ok(address, "GET", path)["loops"]) == 8


def test_every_removal_can_be_undone(pieces, address, tmp_path):
    path = f"/api/pieces/{store_old_piece(pieces)}"
    before = ok(address, "GET", path)

    def contents(piece):
        lists = [sorted(piece[name], key=repr) for name in ("all_pins", "heads", "loops", "pictures")]
        return piece["midi"], lists, [page["photo"] for page in piece["pages"]]

    for method, part, body in [
        ("POST", "/files?name=air.mid", made_up_files(tmp_path, 1, "air")[1].read_bytes()),
        ("DELETE", f"/files/{before['pictures'][0]['id']}", None),
        ("POST", "/removals", {"page": before["pages"][0]["key"]}),
        ("POST", "/removals", {"pin": before["all_pins"][1]["id"]}),
        ("POST", "/removals", {"head": before["heads"][0]}),
        *(("PATCH", "", {name: []}) for name in ("pins", "heads", "loops")),
    ]:
        after = ok(address, method, path + part, body)
        assert contents(after) != contents(before)
        assert contents(ok(address, "POST", f"{path}/removals/{after['removals'][0]['id']}/undo")) == contents(before)


def test_what_was_removed_is_erased_on_request_or_after_its_time(pieces, address, monkeypatch):
    path = f"/api/pieces/{(piece := pieces.open_example())}"
    file = ok(address, "GET", path)["pictures"][0]["id"]
    (removal,) = ok(address, "DELETE", f"{path}/files/{file}")["removals"]
    assert stored_photo(pieces, piece).exists()
    assert ok(address, "DELETE", f"{path}/removals/{removal['id']}")["removals"] == []
    assert not stored_photo(pieces, piece).exists()

    pieces.add(piece, PHOTO.name, PHOTO.read_bytes())
    ok(address, "DELETE", f"{path}/files/{file}")
    ok(address, "DELETE", f"/api/pieces/{(deleted := pieces.open_example())}")
    assert call(address, "GET", f"/api/pieces/{deleted}")[0] == 404
    assert [one["id"] for one in ok(address, "GET", "/api/pieces")["deleted"]] == [deleted]
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + store.UNDO_SEC + 60)
    assert ok(address, "GET", "/api/pieces")["deleted"] == ok(address, "GET", path)["removals"] == []
    assert not pieces.store.folder_of(deleted).exists() and not stored_photo(pieces, piece).exists()


@pytest.mark.parametrize(
    ("damage", "pins", "loops"),
    [
        (lambda text: text[: text.index('"loops"')], 2, 0),
        (lambda text: text.replace('"changed": 1', '"changed": "yesterday", "was": 1'), 2, 1),
        (lambda text: text.replace('"bar": 117', '"bar": null'), 1, 1),
        (lambda text: "[" * 100_000, 0, 0),
    ],
)
def test_a_damaged_record_with_no_backup_is_listed_and_gives_up_what_is_whole(pieces, address, damage, pins, loops):
    pieces.open_files([MIDI])
    path, folder = f"/api/pieces/{(piece := store_old_piece(pieces))}", pieces.store.folder_of(piece)
    (folder / "piece.json").write_text(damaged := damage(OLD_RECORD.read_text()))
    listed = {one["damaged"]: one for one in ok(address, "GET", "/api/pieces")["pieces"]}
    assert (listed[True]["id"], len(listed[True]["files"]), listed[False]["problem"]) == (piece, 2, None)
    assert call(address, "GET", path)[1]["damaged"]
    assert ok(address, "DELETE", path) == ok(address, "POST", f"/api/deleted/{piece}/undo") == {}
    repaired = ok(address, "POST", f"{path}/repair")
    assert (len(repaired["pins"]), len(repaired["loops"]), first_bars(repaired)[0]) == (pins, loops, 1)
    assert (folder / "piece.damaged.json").read_text() == damaged


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"text")])
def test_a_lost_picture_gets_its_corrections_back_when_it_is_added_again(pieces, address, damage):
    path = f"/api/pieces/{(piece := store_old_piece(pieces))}"
    damage(stored_photo(pieces, piece))
    status, answer, _ = call(address, "PATCH", path, {"title": "Mine"})
    assert status == 400 and answer["damaged"] and "minuet.jpg" in answer["error"]
    assert ok(address, "POST", f"{path}/repair")["pages"] == []
    again = ok(address, "POST", f"{path}/files?name=again.jpg", PHOTO.read_bytes())
    assert (again["title"], first_bars(again)[3], len(again["heads"])) == ("Minuet, for Tuesday", 117, 2)


def test_originals_are_kept_once_and_a_newer_record_is_left_alone(pieces, address):
    piece = pieces.open_example()
    assert pieces.open_files([MIDI, PHOTO]) == piece
    pieces.add(piece, "../again.jpeg", PHOTO.read_bytes())
    folder = pieces.store.folder_of(piece)
    originals = [path.read_bytes() for path in folder.iterdir() if path.suffix != ".json"]
    assert sorted(originals) == sorted([PHOTO.read_bytes(), MIDI.read_bytes()])
    (folder / "piece.json").write_text(newer := json.dumps({"format": 3}))
    (listed,) = ok(address, "GET", "/api/pieces")["pieces"]
    assert "newer version" in listed["problem"] and not listed["damaged"]
    for request in [("PATCH", f"/api/pieces/{piece}", {"title": "Mine"}), ("POST", f"/api/pieces/{piece}/repair")]:
        assert "newer version" in call(address, *request)[1]["error"]
    assert (folder / "piece.json").read_text() == newer


@pytest.mark.parametrize(
    ("failing", "number", "words"),
    [(["fsync"], errno.ENOSPC, "is full"), (["fsync", "open"], errno.EROFS, "is read-only")],
)
def test_a_folder_that_cannot_be_written_says_so_and_is_still_read(
    pieces, address, monkeypatch, failing, number, words
):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    path, folder = f"/api/pieces/{(piece := store_old_piece(pieces))}", pieces.store.folder_of(piece)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with monkeypatch.context() as disk:
        for function in failing:  # a lock file is made with `open`, and other files end with `fsync`
            disk.setattr(os, function, fail)
        for request in [
            ("POST", f"{path}/loops", LOOP),
            ("POST", f"{path}/files", MIDI.read_bytes()),
            ("POST", "/api/pieces"),
        ]:
            status, answer, _ = call(address, *request)
            assert status == 507 and f"{pieces.store.folder} {words}" in answer["error"]
        assert first_bars(ok(address, "GET", path))[3] == 117
        assert len(ok(address, "GET", "/api/pieces")["pieces"]) == 1
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
