import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from scoregaze.cli import main
from scoregaze.example import MIDI, PHOTO
from scoregaze.vision import networks
from training.music.compose import random_score
from training.music.score import midi_bytes


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def test_the_demo_as_a_whole_process(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "scoregaze", "demo", "-o", tmp_path / "demo.png"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.splitlines()[-2].split()[:6] == ["1", "6", "29-32", "1:06.0", "1:12.0", "27"]
    assert Image.open(tmp_path / "demo.png").height >= Image.open(PHOTO).height


def test_json_with_names_in_any_script_case_and_order(tmp_path):
    photo, midi, output = tmp_path / "Менуэт [1].JPG", tmp_path / "メヌエット.MID", tmp_path / "ü.JSON"
    shutil.copy(PHOTO, photo)
    shutil.copy(MIDI, midi)
    assert run("align", midi, photo, "-o", output).exit_code == 0
    written = json.loads(output.read_text())
    (page,) = written["pages"]
    assert (written["format"], page["source"], page["unit"], page["width"]) == (1, photo.name, "px", 1500)
    note = next(note for note in page["systems"][0]["notes"] if note["name"] == "D5")
    assert (note["pitch"], note["measure"], note["value"], note["plays"]) == (74, 1, "quarter", [[0, 0.5], [24, 24.5]])
    assert len(written["order"]) == 64


def test_hints_and_debug_pictures(tmp_path):
    done = run(
        "align",
        PHOTO,
        MIDI,
        "--pin",
        "2=106",
        "--tracks",
        "1,2",
        "--bars",
        "1-64",
        "--transpose",
        "0",
        "--debug",
        tmp_path / "stages",
    )
    assert done.stdout.splitlines()[1].split()[2] == "101-105"
    assert [path.stem for path in sorted((tmp_path / "stages").iterdir())] == [
        f"page1-{n}-{stage}" for n, stage in enumerate(("survey", "staves", "strips", "marks", "notes"), 1)
    ]


def test_no_music_and_other_music_exit_1_and_say_which(tmp_path):
    Image.new("L", (800, 600), 200).save(tmp_path / "wall.png")
    (tmp_path / "other.mid").write_bytes(midi_bytes(random_score(1).perform()[0]))
    wall, other = run("align", tmp_path / "wall.png", MIDI), run("align", PHOTO, tmp_path / "other.mid")
    assert (wall.exit_code, other.exit_code) == (1, 1)
    assert "wall.png: no staves seen" in wall.stderr
    assert "minuet.jpg: this is other music" in other.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.jpg", MIDI], "missing.jpg: cannot be opened"),
        (["two\nlines\x1b[2J.jpg", MIDI], "two?lines?[2J.jpg: cannot be opened"),
        ([PHOTO, PHOTO], "no MIDI or score file"),
        ([MIDI], "give a picture"),
        ([PHOTO, MIDI, MIDI], "one MIDI file only"),
        ([PHOTO, MIDI, "-o", "out.docx"], "out.docx: the ending must be"),
        ([PHOTO, MIDI, "-o", "nowhere/out.json"], "folder does not exist"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(arguments, cause):
    done = run("align", *arguments)
    assert (done.exit_code, len(done.stderr.splitlines())) == (2, 1)
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("inputs", "output"),
    [(["page.jpg"], "page.jpg"), (["page.jpg"], "link.jpg"), (["page.jpg", "out-2.jpg"], "out.jpg")],
)
def test_output_never_overwrites_an_input(tmp_path, inputs, output):
    for name in inputs:
        shutil.copy(PHOTO, tmp_path / name)
    (tmp_path / "link.jpg").symlink_to(tmp_path / "page.jpg")
    assert run("align", *(tmp_path / name for name in inputs), MIDI, "-o", tmp_path / output).exit_code == 2
    assert {path.read_bytes() for path in tmp_path.iterdir()} == {PHOTO.read_bytes()}


def test_a_failed_write_leaves_the_old_output_whole(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    output = tmp_path / "out.json"
    output.write_text("earlier")
    monkeypatch.setattr("os.fsync", disk_full)
    assert "No space left" in run("align", PHOTO, MIDI, "-o", output).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    "exhaust", [lambda: np.zeros(2**62, np.uint8), lambda: cv2.resize(np.zeros((2, 2)), (2**28, 2**28))]
)
def test_running_out_of_memory_gets_one_line_and_exit_2(monkeypatch, exhaust):
    monkeypatch.setattr("scoregaze.io.pictures._on_white", lambda *_: exhaust())
    done = run("align", PHOTO, MIDI)
    assert (done.exit_code, done.stderr.count("\n")) == (2, 1) and "out of memory" in done.stderr


def test_missing_or_foreign_weights_get_one_line(tmp_path):
    def complaint():
        command = [sys.executable, "-m", "scoregaze", "align", PHOTO, MIDI]
        done = subprocess.run(command, env=os.environ | {"SCOREGAZE_WEIGHTS": str(tmp_path)}, capture_output=True)
        assert done.returncode == 2
        return done.stderr.decode().removeprefix(f"scoregaze: {tmp_path}{os.sep}")

    assert complaint() == "staves.onnx: there is no such network\n"
    for name in ("staves", "marks"):
        shutil.copy(Path(networks.__file__).with_name("staves.onnx"), tmp_path / f"{name}.onnx")
    assert complaint() == "marks.onnx: was trained for another version of scoregaze\n"
