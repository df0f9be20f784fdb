"""Each export is read back by another's reader of its format."""

import csv
import io
import json
import pickle
import shutil
from importlib.resources import files
from xml.etree import ElementTree

import jsonschema
import mido
import pypdfium2
import pytest
import verovio
from PIL import Image
from pycocotools.coco import COCO

import scoregaze
from scoregaze import Alignment, ScoregazeError
from scoregaze.example import MIDI, PHOTO
from tests.checks import systems
from tests.cli.test_command import run
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import midi_bytes


@pytest.fixture(scope="module")
def alignment():
    return scoregaze.align(PHOTO, MIDI)


@pytest.fixture(scope="module")
def notes(alignment):
    return [note for system in systems(alignment) for note in system.notes]


def exported(path, *options, picture=PHOTO, midi=MIDI):
    assert run("align", picture, midi, "-o", path, *options).exit_code == 0
    return path


def test_json_fits_its_schema_and_loads_back(alignment, tmp_path):
    path = exported(tmp_path / "out.json")
    schema = json.loads(files("scoregaze").joinpath("alignment.schema.json").read_text())
    for part in (schema, *schema["$defs"].values()):  # and the schema leaves no field out
        part |= {"additionalProperties": False} if "properties" in part else {}
    jsonschema.validate(json.loads(path.read_text()), schema)
    assert Alignment.load(path) == alignment == pickle.loads(pickle.dumps(alignment))


@pytest.mark.parametrize("text", ["", "[]", '{"format": 2}', '{"format": 1, "midi": "", "pages": [{}]}'])
def test_other_json_is_refused(tmp_path, text):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(ScoregazeError, match="not an alignment"):
        Alignment.load(tmp_path / "other.json")


def test_a_notebook_shows_the_overlay(alignment):
    assert Image.open(io.BytesIO(alignment._repr_jpeg_())).mode == "RGB"
    assert Alignment.from_dict(alignment.to_dict())._repr_jpeg_() is None


def test_csv_has_a_row_a_head_and_names_stay_text(notes, tmp_path):
    picture = shutil.copy(PHOTO, tmp_path / "=1+1.jpg")
    with exported(tmp_path / "out.csv", picture=picture).open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    assert [(row["name"], int(row["pitch"]), float(row["onset"])) for row in rows] == [
        (n.name, n.pitch, n.onset) for n in notes
    ]
    assert rows[0]["source"] == "'=1+1.jpg"


def test_coco(notes, tmp_path):
    coco = COCO(exported(tmp_path / "out.json", "--format", "coco"))
    heads = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(["notehead-filled", "notehead-hollow"])))
    assert [head["attributes"]["pitch"] for head in heads] == [note.pitch for note in notes]
    assert len(coco.getAnnIds(catIds=coco.getCatIds(["measure"]))) == 32
    assert Image.open(tmp_path / coco.imgs[1]["file_name"]).size == (coco.imgs[1]["width"], coco.imgs[1]["height"])


def test_a_truth_file_is_scored_by_evaluate(tmp_path):
    exported(tmp_path / "minuet.json", "--format", "truth")
    scored = run("evaluate", tmp_path)
    assert scored.exit_code == 0
    assert scored.stdout.count("100.0") > 10


def test_mei_loads_in_verovio_with_a_zone_for_each_note(notes, tmp_path):
    path = exported(tmp_path / "out.mei")
    toolkit = verovio.toolkit()
    assert toolkit.loadFile(str(path))
    toolkit.renderToMIDI()
    assert [toolkit.getMIDIValuesForElement(note.id)["pitch"] for note in notes] == [note.pitch for note in notes]
    first_half = [note for note in notes if note.measure < 8]
    assert [toolkit.getTimeForElement(note.id) / 1000 for note in first_half] == [note.onset for note in first_half]
    root = ElementTree.parse(path).getroot()
    zones = {
        "#" + zone.attrib["{http://www.w3.org/XML/1998/namespace}id"]: zone for zone in root.iterfind(".//{*}zone")
    }
    zone = zones[toolkit.getElementAttr(notes[9].id)["facs"]]
    assert int(zone.get("ulx")) < notes[9].x < int(zone.get("lrx"))
    assert [measure.get("n") for measure in root.iterfind(".//{*}measure")] == [str(bar) for bar in range(1, 33)]


def test_pdf_is_a4_and_still_reads_as_the_same_music(alignment, tmp_path):
    path = exported(tmp_path / "out.pdf")
    (page,) = pypdfium2.PdfDocument(path)
    assert page.get_size() == (595, 842)
    red, green, _ = page.render(2, rev_byteorder=True).to_numpy()[..., :3].astype(int).transpose(2, 0, 1)
    assert (red - green > 80).sum() > 2000  # the upper staves' note names
    again = systems(scoregaze.align(path, MIDI))
    assert [system.start for system in again] == [system.start for system in systems(alignment)]
    assert max(abs(system.staves[0].lines[2][0][1] - system.staves[0].lines[2][-1][1]) for system in again) < 2


def test_midi_is_just_the_passage_with_its_tempo_pedal_and_program(tmp_path):
    score = random_score(80, 20)
    sounds, heads = score.perform()
    whole = mido.MidiFile(file=io.BytesIO(midi_bytes(sounds, quarter_sec=0.75)))
    whole.tracks[1][1:1] = [
        mido.Message("program_change", program=6),
        mido.Message("control_change", control=64, value=127),
    ]
    whole.save(tmp_path / "whole.mid")
    sheet = engrave(score, pageHeight=1000)[1]
    Image.fromarray(sheet.pixels).save(tmp_path / "page.png")
    excerpt = mido.MidiFile(exported(tmp_path / "out.mid", picture=tmp_path / "page.png", midi=tmp_path / "whole.mid"))
    now, struck, others = 0, [], []
    for message in excerpt:
        now += message.time
        struck += [(round(now, 3), message.note)] if message.type == "note_on" else []
        others += [message.bytes()] if message.type in ("program_change", "control_change") else []
    printed = [heads[name] for name in sheet.heads_px]
    start = min(head.onsets_sec[0] for head in printed)
    assert sorted(struck) == sorted((round(1.5 * (head.onsets_sec[0] - start), 3), head.pitch) for head in printed)
    assert others == [[0xC0, 6], [0xB0, 64, 127], [0xB0, 64, 0]]
