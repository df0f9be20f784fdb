"""Pieces that play as they are read, corrections to their music, and pieces that move to another installation."""

import io
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import mido
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scoregaze.app import edits
from scoregaze.app.pieces import Pieces
from scoregaze.app.server import serving
from scoregaze.app.store import Store
from scoregaze.example import PHOTO
from scoregaze.notation import transcribing
from scoregaze.reference import load_reference
from tests.app.driving import call
from tests.app.song import BAR_SEC, VOICE
from tests.app.stored import first_bars, ok, store_old_piece


def systems(piece):
    return [system for page in piece["pages"] for system in page["photo"]["systems"]]


def notes(piece, bar, staff=0):
    found = [
        note for one in systems(piece) for note in one["notes"] if (note["measure"], note["staff"]) == (bar, staff)
    ]
    return sorted(found, key=lambda note: (note["beat"], note["pitch"]))


def written(piece, bar):
    return [(note["name"], note["beat"], note["quarters"]) for note in notes(piece, bar)]


@pytest.fixture
def minuet(address, pieces):
    """The example's photo alone: its path, its answer, and a way to correct it at a point."""
    piece = ok(address, "GET", path := f"/api/pieces/{pieces.open_files([PHOTO])}")

    def correct(kind, at, **fields):
        return ok(
            address, "POST", f"{path}/{kind}", {"page": piece["pages"][0]["key"], "x": at["x"], "y": at["y"]} | fields
        )

    return path, piece, correct


def test_a_file_in_another_key_or_that_lacks_music_gives_way_to_the_print(address, pieces, song, tmp_path):
    wanted = sorted(song.pitches(35, 0, 1, 2))
    for sounds, difference in (
        ([replace(one, pitch=one.pitch - 2) for one in song.sounds], "key"),
        ([one for one in song.sounds if one.staff != VOICE], "lines"),
        ([one for one in song.sounds if one.start < 4 * 33], "lines"),
    ):
        path = f"/api/pieces/{pieces.open_files([song.pdf, song.file(tmp_path, sounds)])}"
        piece = ok(address, "GET", path)
        assert (piece["sounds"], piece["difference"]) == ("print", difference)
        assert sorted(note["pitch"] for staff in range(3) for note in notes(piece, 35, staff)) == wanted
        piece = ok(address, "PATCH", path, {"sounds": "file"})
        assert (piece["sounds"], len(piece["performance"]["notes"])) == ("file", len(sounds))


def test_the_print_takes_the_files_tempos(address, known_pieces, song, tmp_path):
    file = mido.MidiFile(path := song.file(tmp_path, [replace(one, pitch=one.pitch - 2) for one in song.sounds]))
    file.add_track().append(mido.MetaMessage("set_tempo", tempo=750_000, time=80 * file.ticks_per_beat))
    file.save(path)
    piece = ok(address, "GET", f"/api/pieces/{known_pieces.open_files([song.pdf, path])}")
    lengths = [bar["end"] - bar["start"] for system in systems(piece) for bar in system["measures"]]
    assert piece["sounds"] == "print" and lengths == pytest.approx([BAR_SEC] * 20 + [3] * 20, abs=0.01)


def test_a_bar_is_sure_where_the_file_has_just_its_notes(address, known_pieces, song, tmp_path, monkeypatch):
    monkeypatch.setattr(transcribing, "confidences", lambda bars: [0] * len(bars))
    lacked, doubled = (next(one for one in song.sounds if one.start >= 4 * (bar - 1)) for bar in (7, 12))
    sounds = [*(one for one in song.sounds if one is not lacked), replace(doubled, pitch=100)]
    path = f"/api/pieces/{known_pieces.open_files([song.pdf, song.file(tmp_path, sounds)])}"
    piece = ok(address, "PATCH", path, {"sounds": "print"})
    assert [bar["number"] for system in systems(piece) for bar in system["measures"] if bar["flagged"]] == [7, 12]


def test_ties_triplets_and_repeats_are_corrected(address, minuet):
    path, piece, correct = minuet
    _, second, third = notes(piece, 2)

    def ties():
        return [
            tie.get("type")
            for tie in ElementTree.fromstring(ok(address, "GET", f"{path}/reading.musicxml")).iter("tie")
        ]

    correct("heads", second, tied=True)  # from another pitch
    tied = correct("heads", third, tied=True)
    assert [note["tied"] for note in notes(tied, 2)] == [False, False, True] and ties() == ["start", "stop"]
    assert len(tied["performance"]["notes"]) == len(piece["performance"]["notes"]) - 2
    assert written(correct("heads", third, name="G#4"), 2)[2][0] == "G#4" and ties() == []
    for note in notes(piece, 2):
        triplets = correct("heads", note, value="eighth" if note == third else "half", triplet=True)
    assert [beat for _, beat, _ in written(triplets, 2)] == pytest.approx([0, 4 / 3, 8 / 3], abs=0.001)
    assert not systems(triplets)[0]["measures"][1]["flagged"]
    correct("bars", notes(piece, 9)[0], repeat_start=True)
    once = correct("bars", notes(piece, 32)[0], repeat_end=False)
    assert [len(bar["passes"]) for one in systems(once) for bar in one["measures"]] == [1] * 8 + [2] * 8 + [1] * 16


def test_corrections_reach_what_is_heard_and_what_is_saved(address, minuet):
    path, piece, correct = minuet
    first, second, third = notes(piece, 2)
    correct("heads", first, name="Eb5", dotted=True)
    corrected = correct("heads", second, value="eighth")
    assert written(corrected, 2) == [("Eb5", 0, 1.5), ("G4", 1.5, 0.5), ("G4", 2, 1)]
    above = {"x": third["x"], "y": third["y"] - third["size"]}
    assert written(correct("heads", above, added=True), 2)[2:] == [("G4", 2, 1), ("B4", 2, 1)]
    heard = load_reference(ok(address, "GET", f"{path}/reading.mid")).notes
    heard = heard[(heard["start"] // 3 == 1) & (heard["track"] == 1)]
    assert heard[["start", "pitch"]].tolist() == [(3, 75), (4.5, 67), (5, 67), (5, 71)]
    bar = ElementTree.fromstring(ok(address, "GET", f"{path}/reading.musicxml")).findall("part/measure")[1]
    assert bar.findtext("note/pitch/alter") == "-1" and len(bar.findall("note/chord")) == 1
    undone = ok(address, "POST", f"{path}/removals", {"head": {"page": piece["pages"][0]["key"], **above}})
    assert written(undone, 2) == written(corrected, 2)


def test_a_note_that_is_taken_out_leaves_a_rest_and_one_that_is_put_in_takes_its_time(minuet):
    _, piece, correct = minuet
    first, second, third = notes(piece, 2)
    assert written(correct("heads", second, removed=True), 2) == [("D5", 0, 1), ("G4", 2, 1)]
    between = {"x": (first["x"] + second["x"]) / 2, "y": (first["y"] + second["y"]) / 2}
    assert written(correct("heads", between, added=True), 2) == [("D5", 0, 1), ("B4", 1, 1), ("G4", 2, 1)]
    after = correct("heads", {"x": (second["x"] + third["x"]) / 2, "y": second["y"]}, added=True)
    assert len(written(after, 2)) == 4 and systems(after)[0]["measures"][1]["flagged"]


def test_a_key_and_a_meter_hold_from_their_bar_and_accidentals_stay(address, minuet):
    path, piece, correct = minuet
    corrected = correct("bars", notes(piece, 7)[0], key=-1)
    names = {bar: "".join(note["name"][:-1] for note in notes(corrected, bar)) for bar in (3, 7, 20)}
    assert names == {3: "ECDEF#", 7: "FGABbG", 20: "C#BbC#A"}
    correct("bars", notes(piece, 17)[0], meter=[6, 8])
    saved = ElementTree.fromstring(ok(address, "GET", f"{path}/reading.musicxml"))
    assert [[one.text for one in saved.iter(kind)] for kind in ("fifths", "beats")] == [["1", "-1"], ["3", "6"]]


@pytest.fixture(scope="module")
def reading(tmp_path_factory):
    pieces = Pieces(Store(tmp_path_factory.mktemp("data")))
    return pieces, pieces.open_files([PHOTO])


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.data())
def test_any_corrections_give_music_that_can_be_saved(reading, data):
    pieces, piece = reading
    shown = pieces.patch(piece, edits.Patch(heads=[]))[1].pages[0]
    heads = shown.page.systems[1].notes
    fields = {"value": st.sampled_from(["whole", "shorter"]), "name": st.just("Cbb2")}
    fields |= dict.fromkeys(("added", "removed", "dotted", "triplet", "tied"), st.booleans())
    for head, across, own in data.draw(
        st.lists(
            st.tuples(
                st.sampled_from(heads[6:20]), st.sampled_from([0, 0, 25]), st.fixed_dictionaries({}, optional=fields)
            ),
            max_size=4,
        )
    ):
        pieces.correct_head(piece, edits.HeadRequest(shown.key, head.x + across, head.y, **own))
    read = pieces.reading(piece)
    assert len(ElementTree.fromstring(read.to_musicxml()).findall("part/measure")) == 32
    assert mido.MidiFile(file=io.BytesIO(read.originals.midi.read())).length > 0


def test_a_stored_loop_keeps_its_bars_when_the_print_takes_over_and_back(address, pieces):
    before = ok(address, "GET", path := f"/api/pieces/{store_old_piece(pieces)}")

    def looped(piece):
        (loop,) = piece["loops"]
        bars = [bar for system in systems(piece) for bar in system["measures"]]
        return [bar["number"] for bar in bars for span in bar["passes"] if loop["start"] < np.mean(span) < loop["end"]]

    printed = ok(address, "PATCH", path, {"sounds": "print"})
    assert looped(printed) == looped(before) != [] and first_bars(printed) == first_bars(before)
    opening = {"page": before["pages"][0]["key"]} | {axis: notes(printed, 1)[0][axis] for axis in "xy"}
    slower = ok(address, "POST", f"{path}/heads", opening | {"value": "half"})
    assert looped(slower) == looped(before)
    assert ok(address, "PATCH", path, {"sounds": "file"})["loops"] == before["loops"]


def test_a_blurred_photo_alone_is_not_played_but_asked_for_again(address, pieces, tmp_path):
    cv2.imwrite(
        str(path := tmp_path / "blurred.png"),
        cv2.resize(cv2.imread(str(PHOTO)), None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA),
    )
    piece = ok(address, "GET", f"/api/pieces/{pieces.open_files([path])}")
    assert piece["performance"] is None and "move closer" in piece["pages"][0]["problem"]


def test_a_midi_file_that_comes_into_the_folder_is_found(tmp_path, song):
    found = []
    pieces = Pieces(Store(tmp_path), lambda _: next(iter(found), None))
    piece = pieces.open_files([song.pdf])
    found.append(song.midi)
    midi = pieces.read(piece)[0].midi
    assert midi.name == "song.mid"
    pieces.remove_file(piece, midi.id)
    assert pieces.read(piece)[0].midi is None


def test_pieces_move_to_another_installation_whole_and_once(address, minuet, pieces, tmp_path):
    path, piece, correct = minuet
    piece = correct("heads", notes(piece, 2)[0], name="E5")
    ok(address, "POST", f"{path}/performances", {"when": 1, "way": "All", "bars": [], "mistakes": []})
    pieces.open_example()
    for_pupil, everything = ok(address, "GET", f"{path}/archive"), ok(address, "GET", "/api/archive")
    assert not any("performances" in name for name in zipfile.ZipFile(io.BytesIO(for_pupil)).namelist())
    with serving(Pieces(Store(tmp_path / "other")), 0) as other:
        for content in (everything[:-30], b"PK", everything.replace(b"JFIF", b"FIFJ")):
            status, answer, _ = call(other.local, "POST", "/api/archive?name=all.scoregaze", content)
            assert status == 400 and answer["error"].startswith("all.scoregaze: not a file of")
        assert ok(other.local, "GET", "/api/pieces")["pieces"] == []
        moved = ok(other.local, "POST", "/api/archive", everything)["pieces"]
        (again,) = ok(other.local, "POST", "/api/archive", for_pupil)["pieces"]
        assert len(moved) == 2 and again in moved
        assert written(ok(other.local, "GET", f"/api/pieces/{again}"), 2) == written(piece, 2)
        assert len(ok(other.local, "GET", f"/api/pieces/{again}/performances")["performances"]) == 1
