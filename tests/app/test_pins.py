"""Pins stay on their systems when the networks count the systems otherwise."""

import json

import pytest

from scoregaze.app.pieces import Pieces
from scoregaze.app.server import serving
from scoregaze.example import MIDI, PHOTO
from tests.app.stored import OLD_RECORD, first_bars, ok, paint_out, store_old_piece, stored_photo


def pin_states(piece):
    return [(pin["system"], pin["bar"], pin["state"]) for pin in piece["all_pins"]]


def test_the_first_format_is_answered_as_it_was_and_its_record_is_kept(pieces, address):
    piece, old = store_old_piece(pieces), json.loads(OLD_RECORD.read_bytes())
    answer = ok(address, "GET", f"/api/pieces/{piece}")
    assert {"format": 1} | {name: answer[name] for name in old.keys() - {"format"}} == old
    assert pin_states(answer) == [(1, 6, "used"), (3, 117, "unsure")]
    assert (pieces.store.folder_of(piece) / "piece.1.json").read_bytes() == OLD_RECORD.read_bytes()
    assert all(pin.place for pin in pieces.store.load(piece).pins)


def test_old_pins_find_their_systems_when_the_old_networks_missed_one(pieces, address):
    pins = [pin | {"system": pin["system"] - 1} for pin in json.loads(OLD_RECORD.read_bytes())["pins"]]
    answer = ok(address, "GET", f"/api/pieces/{store_old_piece(pieces, pins=pins)}")
    assert first_bars(answer) == [1, 6, 11, 117, 123, 129]
    assert pin_states(answer) == [(1, 6, "unsure"), (3, 117, "unsure")]


@pytest.mark.parametrize("has_places", [False, True])
def test_pins_stay_on_their_systems_when_the_new_networks_miss_one_above(pieces, address, has_places):
    piece = store_old_piece(pieces)
    if has_places:
        Pieces(pieces.store).read(piece)
    paint_out(pieces, piece, 0)
    assert first_bars(ok(address, "GET", f"/api/pieces/{piece}")) == [6, 11, 117, 123, 129]


def test_a_pin_whose_system_is_gone_blocks_nothing_and_applies_again_when_it_is_found(pieces, address):
    path = f"/api/pieces/{(piece := store_old_piece(pieces))}"
    Pieces(pieces.store).read(piece)
    paint_out(pieces, piece, 3)
    answer = ok(address, "GET", path)
    assert pin_states(answer) == [(1, 6, "used"), (None, 117, "unused")] and 117 not in first_bars(answer)
    assert ok(address, "PATCH", path, {"title": "Mine", "pins": answer["pins"]})["title"] == "Mine"
    stored_photo(pieces, piece).write_bytes(PHOTO.read_bytes())
    with serving(Pieces(pieces.store), 0) as addresses:
        assert first_bars(ok(addresses.local, "GET", path)) == [1, 6, 11, 117, 123, 129]


def test_an_old_pin_beyond_the_last_system_is_kept(pieces, address):
    pin = json.loads(OLD_RECORD.read_bytes())["pins"][1] | {"system": 9}
    path = f"/api/pieces/{store_old_piece(pieces, pins=[pin])}"
    answer = ok(address, "GET", path)
    assert pin_states(answer) == [(None, 117, "unused")] and first_bars(answer) == [1, 6, 11, 17, 23, 29]
    assert ok(address, "POST", f"{path}/removals", {"pin": answer["all_pins"][0]["id"]})["all_pins"] == []


def test_a_pin_can_come_before_the_midi_file(pieces, address):
    path = f"/api/pieces/{pieces.open_files([PHOTO])}"
    pins = [{"page": ok(address, "GET", path)["pages"][0]["key"], "system": 1, "bar": 106}]
    assert ok(address, "PATCH", path, {"pins": pins})["pins"] == pins
    assert first_bars(ok(address, "POST", f"{path}/files", MIDI.read_bytes()))[:2] == [101, 106]
