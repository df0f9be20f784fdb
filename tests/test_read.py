"""Reading with no file, from the picture to each export, which is read back by another's program."""

import base64
import csv
import io
import json
import pickle
from xml.etree import ElementTree

import mido
import numpy as np
import pytest
import verovio
from click.testing import CliRunner
from PIL import Image

import scoregaze
from scoregaze.cli import main
from scoregaze.example import MIDI, PHOTO
from tests.checks import assert_all_right, paired
from training.camera.made import engrave
from training.music.compose import PIANO, random_score
from training.music.forms import endings, in_form
from training.music.score import Part


@pytest.fixture(scope="module")
def reading():
    return scoregaze.read(PHOTO)


def strikes(midi):
    """The beat and pitch of each note."""
    file = mido.MidiFile(file=io.BytesIO(midi))
    messages = list(file.merged_track)
    timed = zip(np.cumsum([message.time for message in messages]) / file.ticks_per_beat, messages, strict=True)
    return {(round(at, 2), message.note) for at, message in timed if message.type == "note_on" and message.velocity}


def as_verovio_plays(path):
    toolkit = verovio.toolkit()
    assert toolkit.loadFile(str(path))
    return strikes(base64.b64decode(toolkit.renderToMIDI()))


def agreement(said, true):
    return len(said & true) / len(said | true)


@pytest.mark.parametrize("ending", [".mid", ".musicxml", ".mxl"])
def test_the_example_sounds_as_its_own_midi_file(reading, tmp_path, ending):
    (path,) = reading.save(tmp_path / f"minuet{ending}")
    played = strikes(path.read_bytes()) if ending == ".mid" else as_verovio_plays(path)
    assert agreement(played, strikes(MIDI.read_bytes())) > 0.95  # programs differ on the grace note


@pytest.mark.parametrize("aligned", [False, True])
def test_musicxml_has_the_lines_and_the_ids_of_the_page(reading, aligned):
    result = scoregaze.align(PHOTO, MIDI, pins={(0, 0): 101}) if aligned else reading
    root, systems = ElementTree.fromstring(result.to_musicxml()), result.pages[0].systems
    breaks = [int(measure.get("number")) for measure in root.iter("measure") if measure.find("print") is not None]
    assert breaks == [system.first_measure for system in systems[1:]] and systems[0].first_measure == 1 + 100 * aligned
    assert (root.findtext(".//fifths"), root.findtext(".//beats"), root.findtext(".//staves")) == ("1", "3", "2")
    written = {note.get("id"): note.findtext("pitch/step") for note in root.iter("note") if note.get("id")}
    names = {note.id: note.name[0] for system in systems for note in system.notes}
    assert written.keys() <= names.keys() and len(written.items() & names.items()) > 0.98 * len(names)


@pytest.mark.parametrize("parts", [PIANO, [Part("alto", -3)], [Part("treble", 2), Part("treble8", 2), Part("bass", 2)]])
def test_made_up_music_is_read_from_a_simulated_photo(parts):
    score = random_score(7, 12, parts)
    sheets = [sheet.photographed(3, space_px=11) for sheet in engrave(score)]
    result, heads = scoregaze.read([sheet.pixels for sheet in sheets]), score.perform()[1]
    quarter_sec = (result.order[0].end - result.order[0].start) / 4
    notes = paired(sheets, result)
    for note in filter(None, notes.values()):
        note.plays = [[start * 0.5 / quarter_sec, end] for start, end in note.plays]
    assert_all_right(notes, heads, at_least=0.96)


def test_endings_are_played_in_order():
    score, order = in_form(endings, 5, played=True)
    result = scoregaze.read([sheet.pixels for sheet in engrave(score)])
    assert [
        result.pages[one.page].systems[one.system].measures[one.measure].number - 1 for one in result.order
    ] == order


def test_a_reading_survives_json_and_pickling(reading, tmp_path):
    assert scoregaze.Alignment.from_dict(json.loads(reading.to_json())) == reading
    copy = pickle.loads(pickle.dumps(reading))
    assert copy.to_musicxml() == reading.to_musicxml()
    assert strikes(copy.save(tmp_path / "a.mid")[0].read_bytes()) == strikes(
        reading.save(tmp_path / "b.mid")[0].read_bytes()
    )


def test_a_picture_without_music_has_nothing_to_write():
    wall = scoregaze.read(np.full((600, 800, 3), 200, np.uint8))
    assert (wall.matched, wall.pages[0].problem) == (False, "no-staves")
    with pytest.raises(scoregaze.ScoregazeError, match="no notes"):
        wall.to_musicxml()


def test_the_command_names_the_bar_that_does_not_add_up(tmp_path):
    score = random_score(9, 8)
    score.bars[2].staves = ["C5:2 D5:2 E5:2", "C3:2 D3:2 E3:2"]
    Image.fromarray(engrave(score)[0].pixels).save(tmp_path / "page.png")
    ran = CliRunner().invoke(main, ["read", str(tmp_path / "page.png"), "-o", str(tmp_path / "page.csv")])
    assert ran.exit_code == 0 and "look at 3" in ran.output
    rows = csv.DictReader((tmp_path / "page.csv").read_text(encoding="utf-8-sig").splitlines())
    assert {row["flagged"] for row in rows if row["measure"] == "3"} == {"True"}


def test_the_tracker_needs_no_file(reading):
    (page,) = scoregaze.Tracker().update(np.asarray(Image.open(PHOTO))).pages
    names = [sorted(note.name for note in system.notes) for system in page.systems]
    assert names == [sorted(note.name for note in system.notes) for system in reading.pages[0].systems]
