"""Runs every example of the manual as it is written, in a folder that has the files that it names."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import distributed
import pytest
from PIL import Image

import scoregaze
from scoregaze.app.pieces import Pieces
from scoregaze.app.server import serving
from scoregaze.app.store import Store
from scoregaze.evaluation import read_cases
from scoregaze.example import MIDI, PHOTO
from scoregaze.reference import load_reference
from tests.app.driving import call
from tests.cli.test_track_command import write_video
from tests.sounds import has_instruments, rng, take, write_wav
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import midi_bytes
from training.music.score_mei import mei_of
from training.sound.takes import UNHEARD_SOUNDFONT

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TIMEOUT_SEC = 240
TOOLS = {"curl": "curl", "jq": "jq", "-m training scores": "lilypond", "concert.wav": "fluidsynth"}


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if examples(page, language)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, score = tmp_path_factory.mktemp("files"), random_score(40, 40)
    for name in ("midi", "collection", "scores", "scans", "plates"):
        (folder / name).mkdir()
    first, second = (sheet.pixels for sheet in engrave(score))
    for name in ("photo.jpg", "page1.jpg", "collection/piece-1.jpg"):
        cv2.imwrite(str(folder / name), first)
    cv2.imwrite(str(folder / "page2.jpg"), second)
    for name in ("piece.mid", "midi/piece.mid", "collection/piece.mid"):
        (folder / name).write_bytes(midi_bytes(score.perform()[0]))
    cv2.imwrite(str(folder / "frame.jpg"), first[:1080])
    write_video(folder / "clip.mp4", [cv2.cvtColor(first[:1080], cv2.COLOR_GRAY2BGR)] * 4)
    if has_instruments:
        write_wav(folder / "concert.wav", take((0, 4), reference=load_reference(folder / "piece.mid")).sound(rng()))
    (folder / "pairs.csv").write_text("page2.jpg,piece.mid\n")
    (folder / "scores" / "study.mei").write_text(mei_of(random_score(41, 12)))
    Image.fromarray(second).save(folder / "plates" / "page.pdf")
    truth = ["align", "photo.jpg", "piece.mid", "--format", "truth", "-o", "scans/photo.json"]
    subprocess.run([sys.executable, "-m", "scoregaze", *truth], cwd=folder, check=True)
    return folder


@pytest.fixture
def home(files, tmp_path, monkeypatch):
    """The user's home and working folder, with no display."""
    folder = shutil.copytree(files, tmp_path / "home")
    (folder / "training").symlink_to(ROOT / "training")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("BROWSER", "true")
    return folder


def run_shell(script):
    """A server is stopped with Ctrl-C once it gives its address. Returns what was printed."""
    command = ["bash", "-e", "-o", "pipefail", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as shell:
        printed = shell.stdout.readline()
        printed += shell.stdout.readline() if "simulated photo" in printed else ""
        if "Ctrl+C" in printed:
            assert call(re.search(r"http://[^#\s]+", printed)[0], "GET", "/api/pieces")[0] == 200
            os.killpg(shell.pid, signal.SIGINT)
        try:
            printed += shell.communicate(timeout=TIMEOUT_SEC)[0]
        finally:
            shell.kill()
    assert shell.returncode == 0, script
    return printed


@contextlib.contextmanager
def kept_to_this_test(script, folder):
    """The script with the test's own addresses, and with a trial in place of hours of training."""
    script = script.replace("--lan", "--lan --address 127.0.0.1").replace("scoregaze serve", "scoregaze serve --port 0")
    trial = f"--trial --minutes 0.03 --sounds {UNHEARD_SOUNDFONT.parent}"
    script = script.replace("-m training scores", f"-m training {trial} scores")
    with contextlib.ExitStack() as stack:
        if "http://127.0.0.1:8440/" in script:
            addresses = stack.enter_context(serving(Pieces(Store(folder / "data")), 0))
            script = script.replace("http://127.0.0.1:8440/", addresses.local)
        if "tcp://127.0.0.1:8786" in script:
            cluster = distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None)
            script = script.replace("tcp://127.0.0.1:8786", stack.enter_context(cluster).scheduler_address)
        yield script


@pytest.mark.parametrize("page", pages_with("sh"))
def test_the_shell_examples_run(page, home):
    for script in examples(page, "sh"):
        if "pip install" in script:  # which would replace the environment under the test
            assert script in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
            continue
        if missing := [tool for word, tool in TOOLS.items() if word in script and not shutil.which(tool)]:
            pytest.skip(f"{missing[0]} is not on PATH")
        if "-m training scores" in script:
            pytest.importorskip("torch")
        with kept_to_this_test(script, home) as own:
            printed = [run_shell(step) for step in ([own] if "$" in own else own.splitlines())]
        for output in re.findall(r" -o (\S+)", script):
            assert (home / output).exists()
        assert any(printed) or " -o " in script


def test_training_without_a_soundfont_is_refused_before_it_starts(home):
    command = [sys.executable, "-m", "training", "--trial", "--sounds", "midi", "scores", "scans", "plates", "build"]
    refusal = subprocess.run(command, capture_output=True, text=True, check=False, timeout=TIMEOUT_SEC)
    assert refusal.returncode == 2 and "midi has no SoundFont" in refusal.stderr and not (home / "build").exists()


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_python_examples_run(page, home, capsys):
    source = "\n".join(examples(page, "python"))
    if "concert.wav" in source and not has_instruments:
        pytest.skip("the instruments are not installed")
    exec(source, {})
    assert "assert" in source or capsys.readouterr().out


def commented_json(page):
    (example,) = examples(ROOT / "docs" / page, "jsonc")
    return json.loads(re.sub(r"//.*", "", example).replace("{…}", "{}"))


def test_the_truth_file_example_is_read(tmp_path):
    (tmp_path / "case.json").write_text(json.dumps(commented_json("evaluate.md")))
    (case,) = read_cases(tmp_path)
    assert case.pages[0].systems[0].measures == (1, 5)


def test_the_piece_example_has_the_servers_fields(tmp_path):
    example = commented_json("http.md")
    with serving(Pieces(Store(tmp_path)), 0) as addresses:
        piece = call(addresses.local, "POST", "/api/example")[1]
        edits = {name: example[name] for name in ("title", "heads", "loops")}
        assert call(addresses.local, "PATCH", f"/api/pieces/{piece['id']}", edits)[0] == 200
    assert (piece.keys(), piece["pages"][0].keys()) == (example.keys(), example["pages"][0].keys())
    assert example["performance"]["beats"][0] == piece["performance"]["beats"][0]


def test_every_field_of_the_alignment_is_described():
    named = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "formats.md").read_text(encoding="utf-8")))
    assert set(re.findall(r'"(\w+)":', scoregaze.align(PHOTO, MIDI).to_json())) <= named


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_modules_exist_and_no_example_is_left_out(page):
    text = page.read_text(encoding="utf-8")
    assert [link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()] == []
    assert set(re.findall(r"```(\w+)", text)) <= {"sh", "python", "jsonc", "text"}
    for module in set(re.findall(r"python -m (benchmarks\.\w+)", text)):
        __import__(module)
