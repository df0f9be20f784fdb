"""Score files in place of MIDI files."""

import csv
import io
import shutil
import zipfile

import mido
import pytest

import scoregaze
from scoregaze import ScoregazeError
from scoregaze.example import MIDI, PHOTO
from scoregaze.reference import load_reference
from tests.checks import systems
from tests.cli.test_command import run
from tests.detections import decode_with, set_out
from training.music.compose import random_score
from training.music.score_mei import mei_of

ABC = "X:1\nT:Tune\nM:2/4\nL:1/4\nK:G\nD|:F ^c|c2-|1 c =F:|2 c G|]\n"
KERN = '**kern\n*I"Flute\n*clefG2\n*k[f#]\n*M2/4\n4d\n=1\n4f#\n4cc#\n=2\n[2cc#\n=3\n4cc#]\n4fn\n==\n*-\n'


@pytest.fixture(scope="module")
def minuet(tmp_path_factory):
    """The example as MusicXML, in a folder of its own."""
    path = tmp_path_factory.mktemp("scores") / "minuet.musicxml"
    return scoregaze.align(PHOTO, MIDI, pins={(0, 0): 101}).save(path)[0]


def strikes(reference):
    return reference.notes[["start", "pitch"]].tolist()


def zipped(name, content):
    with zipfile.ZipFile(written := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return written.getvalue()


def test_abc_has_its_key_accidentals_ties_and_endings_played():
    reference = load_reference(ABC.encode())
    assert strikes(reference) == [
        (0, 62),
        (1, 66),
        (2, 73),
        (3, 72),
        (6, 65),
        (7, 66),
        (8, 73),
        (9, 72),
        (11, 72),
        (12, 67),
    ]
    assert reference.bar_starts[:3].tolist() == [0, 1, 3]


def test_abc_plays_its_voices_together_and_its_tunes_in_turn():
    duet = "X:1\nM:2/4\nL:1/4\nV:1\nV:2 clef=bass\nK:C\nV:1\nE F|\nV:2\nC, D,|\n[V:1] G2|\n[V:2] E,2|\n\n"
    reference = load_reference(f"{duet}X:2\nM:2/4\nL:1/4\nK:D\nF2|]\n".encode())
    assert sorted(strikes(reference)) == [(0, 48), (0, 64), (1, 50), (1, 65), (2, 52), (2, 67), (4, 66)]


def test_kern_has_its_part_name_bar_numbers_and_each_tied_note():
    reference = load_reference(KERN.encode())
    assert strikes(reference) == [(0, 62), (1, 66), (2, 73), (3, 73), (6, 65)] and reference.track_names == ("Flute",)
    assert reference.bar_numbers[:4].tolist() == [0, 1, 2, 3]
    assert reference.written_at(reference.notes[[3, 3]], [3, 5])["id"].tolist() == ["note-L11F1", "note-L13F1"]


@pytest.mark.parametrize("ending", [".musicxml", ".mxl", ".mei"])
def test_a_score_aligns_as_its_midi_file_does_and_gives_each_head_its_id(tmp_path, ending):
    by_midi = scoregaze.align(PHOTO, MIDI)
    by_score = scoregaze.align(PHOTO, by_midi.save(tmp_path / f"minuet{ending}")[0])
    ids = {(note.x, note.y): note.id for system in systems(by_midi) for note in system.notes}
    notes = [note for system in systems(by_score) for note in system.notes]
    assert [(one.page, one.system, one.measure) for one in by_score.order] == [
        (one.page, one.system, one.measure) for one in by_midi.order
    ]
    assert sum(note.score_id == ids.get((note.x, note.y)) for note in notes) > 0.98 * len(ids)
    assert mido.MidiFile(by_score.save(tmp_path / "excerpt.mid")[0]).length > 30


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("UTF-8", "ISO-8859-1").replace("minuet", "Menuett für Flöte").encode("latin-1"),
        lambda text: zipped("minuet.xml", text),
    ],
)
def test_musicxml_as_programs_save_it(minuet, saved):
    assert strikes(load_reference(saved(minuet.read_text(encoding="utf-8")))) == strikes(load_reference(minuet))


def test_a_page_without_a_start_or_numbers_takes_those_of_the_score():
    score = random_score(1, 12)
    numbered = mei_of(score).replace('<measure n="', '<measure n="1')
    assert decode_with(set_out(score)[1:3], numbered.encode())[0].first_measure == 14


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<?xml version='1.0'?><score-partwise><part-list>", "cut off"),
        (b"<score-timewise></score-timewise>", "timewise"),
        (b"<score-partwise></score-partwise>", "no notes|damaged"),
        (b"**kern\t**kern\n4c\n4d\t4e\t4f\n", "no notes|damaged"),
        (zipped("score.xml", KERN)[:60], "cut off or damaged"),
        (zipped("score.xml", b" " * 33_000_000), "limit of 32 MB"),
        (b"<html>Not found</html>", "not a MIDI file"),
    ],
    ids=range(7),
)
def test_a_bad_score_gets_its_cause(content, cause):
    with pytest.raises(ScoregazeError, match=cause):
        load_reference(content)


def test_an_entity_reaches_no_other_file(minuet, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("hidden")
    text = minuet.read_text(encoding="utf-8").replace('.dtd">', f'.dtd" [<!ENTITY x SYSTEM "{secret.as_uri()}">]>')
    reference = load_reference(text.replace(' print-object="no">', ">&x;").encode())
    assert "x;" in reference.track_names[0] and "hidden" not in reference.track_names[0]


def test_the_commands_take_a_score(minuet, tmp_path):
    for source in (PHOTO, minuet):
        shutil.copy(source, tmp_path)
    (tmp_path / "minuet.jpg.xml").write_text("<scan/>")
    assert "1-5" in run("align", minuet, PHOTO).output
    assert "minuet.musicxml" in run("identify", PHOTO, minuet.parent).output
    assert run("batch", tmp_path, "-o", tmp_path / "results").exit_code == 0
    (row,) = csv.DictReader((tmp_path / "results" / "summary.csv").read_text(encoding="utf-8-sig").splitlines())
    assert row["status"] == "matched"
