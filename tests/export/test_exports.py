"""Each export is read back by another's reader of its format."""

import base64
import csv
import io
import json
import pickle
import re
import shutil
from importlib.resources import files
from urllib.parse import unquote
from xml.etree import ElementTree

import cv2
import jsonschema
import mido
import numpy as np
import pypdfium2
import pytest
import verovio
from PIL import Image
from pycocotools.coco import COCO

import scoregaze
from scoregaze import Alignment, ScoregazeError
from scoregaze.example import MIDI, PHOTO
from scoregaze.notation.spelling import natural_pitch
from tests.checks import systems
from tests.cli.test_command import run
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import midi_bytes, spelling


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
    assert (tmp_path / coco.imgs[1]["file_name"]).samefile(PHOTO)


@pytest.mark.parametrize("name", ["turned.jpg", "scan.pdf"])
def test_coco_boxes_lie_on_ink_whether_or_not_the_loader_reads_exif(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(PHOTO).transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.jpg", exif=exif, quality=90)
    Image.open(PHOTO).save(tmp_path / "scan.pdf", resolution=200)
    coco = COCO(exported(tmp_path / "out.json", "--format", "coco", picture=tmp_path / name))
    boxes = np.array([head["bbox"] for head in coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds("notehead-filled")))])
    columns, rows = (boxes[:, :2] + boxes[:, 2:] / 2).astype(int).T
    path = tmp_path / coco.imgs[1]["file_name"]
    for grey in (np.asarray(Image.open(path).convert("L")), cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)):
        assert grey.shape == (coco.imgs[1]["height"], coco.imgs[1]["width"])
        assert np.mean(grey[rows, columns] < 100) > 0.95


def test_save_works_from_memory_or_is_told_what_it_lacks(alignment, tmp_path):
    in_memory = scoregaze.align(np.asarray(Image.open(PHOTO).convert("RGB")), MIDI.read_bytes())
    assert [path.name for path in in_memory.save(tmp_path / "coco.json", "coco")] == ["coco.json", "coco.page1.jpg"]
    pickled = pickle.dumps(in_memory)
    assert len(pickled) < 2 * len(in_memory.to_json())
    bare = pickle.loads(pickled)
    for name, cause in (("out.png", "needs the pictures"), ("out.mid", "needs the MIDI file")):
        with pytest.raises(ScoregazeError, match=cause):
            bare.save(tmp_path / name)
        assert bare.save(tmp_path / name, source=PHOTO, midi=MIDI)[0].stat().st_size
    with pytest.raises(ScoregazeError, match="not the ones"):
        bare.save(tmp_path / "out.png", source=np.zeros((9, 9), np.uint8))
    (again,) = pickle.loads(pickle.dumps(alignment)).save(tmp_path / "again.mid")
    assert again.read_bytes() == (tmp_path / "out.mid").read_bytes()


def test_with_no_match_only_data_is_saved(tmp_path):
    wall = scoregaze.align(np.zeros((90, 90), np.uint8), MIDI)
    assert Alignment.load(wall.save(tmp_path / "wall.json")[0]) == wall
    with pytest.raises(ScoregazeError, match="nothing matched"):
        wall.save(tmp_path / "wall.mei")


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


def test_mei_sounds_as_the_file_does_and_links_its_pictures(tmp_path):
    bars = ["F#4:4 F#4:4 C#5:4 G#4:4~", "G#4:4 G4:4 C#5:4 C#5:4", "D5:4 F#4:4 F4:4 F4:4", "A4:2 B4:4 C#5:4"]
    score = random_score(81, 24)
    for bar, text in zip(score.bars[1:5], bars, strict=True):
        bar.staves = [text, "D3:1"]
    midi, sheets = midi_bytes(score.perform()[0]), engrave(score, pageHeight=1500)
    pictures = [tmp_path / f"page #{number}.png" for number in range(len(sheets))]
    for path, sheet in zip(pictures, sheets, strict=True):
        Image.fromarray(sheet.pixels).save(path)
    (tmp_path / "elsewhere").mkdir()
    (path,) = scoregaze.align(pictures[::-1], midi).save(tmp_path / "elsewhere" / "out.mei")
    root = ElementTree.parse(path)
    links = [graphic.get("target") for graphic in root.iterfind(".//{*}graphic")]
    assert [(path.parent / unquote(link)).resolve() for link in links] == pictures and len(pictures) > 1
    for note in root.iterfind(".//{*}note"):  # as a program reads it that carries no accidental through the bar
        sounding = next(note.iterfind("{*}accid"), note).get("accid.ges")
        name = note.get("pname").upper() + {"n": "", "s": "#", "f": "b"}[sounding] + note.get("oct")
        degree, alteration = spelling(name)
        assert natural_pitch(degree) + alteration == int(note.get("pnum"))
    toolkit = verovio.toolkit()
    toolkit.loadData(re.sub(r' pnum="\d+"', "", path.read_text()))  # few programs read the MIDI number
    assert strikes(base64.b64decode(toolkit.renderToMIDI())) == strikes(midi)


def strikes(midi):
    messages = list(mido.MidiFile(file=io.BytesIO(midi)))
    timed = zip(np.cumsum([message.time for message in messages]).round(3), messages, strict=True)
    return sorted((at, message.note) for at, message in timed if message.type == "note_on" and message.velocity)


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
    drums_on_16 = list(bytes.fromhex("f0 41 10 42 12 40 1f 15 01 0b f7"))
    bend_range = [[0xB0, 101, 0], [0xB0, 100, 0], [0xB0, 6, 12], [0xB0, 101, 127], [0xB0, 100, 127]]
    before, change_of_pedal = [[0xC0, 6], *bend_range, [0xB0, 7, 90], [0xB0, 64, 127]], [[0xB0, 64, 0], [0xB0, 64, 127]]
    whole.tracks[1][1:1] = map(mido.Message.from_bytes, [[0xB0, 7, 30], *before, drums_on_16])
    sheet = engrave(score, pageHeight=1000)[1]
    printed = [heads[name] for name in sheet.heads_px]
    start = min(head.onsets_sec[0] for head in printed)
    ticks = np.cumsum([message.time for message in whole.tracks[1]])
    inside = np.searchsorted(ticks, (2 * start + 1) * whole.ticks_per_beat) + 1
    whole.tracks[1][inside:inside] = map(mido.Message.from_bytes, change_of_pedal)
    whole.save(tmp_path / "whole.mid")
    Image.fromarray(sheet.pixels).save(tmp_path / "page.png")
    excerpt = mido.MidiFile(exported(tmp_path / "out.mid", picture=tmp_path / "page.png", midi=tmp_path / "whole.mid"))
    now, struck, others = 0, [], []
    for message in excerpt:
        now += message.time
        struck += [(round(now, 3), message.note)] if message.type == "note_on" else []
        others += [message.bytes()] if message.type in ("program_change", "control_change", "sysex") else []
    assert sorted(struck) == sorted((round(1.5 * (head.onsets_sec[0] - start), 3), head.pitch) for head in printed)
    assert others == [drums_on_16, *before, *change_of_pedal, [0xB0, 64, 0]]
