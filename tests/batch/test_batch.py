import csv
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import unicodedata

import distributed
import pytest
from PIL import Image

from scoregaze import Alignment, ScoregazeError
from scoregaze.batch import run_batch
from scoregaze.batch.journal import Journal
from scoregaze.batch.pairs import Pair, read_pairs
from scoregaze.example import MIDI, PHOTO
from scoregaze.processes import usable_cores
from tests.cli.test_command import run


@pytest.fixture
def collection(tmp_path):
    (folder := tmp_path / "collection").mkdir()
    shutil.copy(MIDI, folder / "minuet.mid")
    for number in range(8):
        shutil.copy(PHOTO, folder / f"minuet-{number}.jpg")
    return folder


def summary(folder):
    with (folder / "summary.csv").open(encoding="utf-8-sig") as stream:
        return {os.path.split(row["picture"])[1]: row for row in csv.DictReader(stream)}


def test_carries_on_past_bad_files_and_resumes(collection, tmp_path):
    (collection / "minuet-1.jpg").write_bytes(PHOTO.read_bytes()[:5000])
    Image.new("L", (300, 300), 255).save(collection / "minuet-blank.png")
    output = tmp_path / "results"
    assert run("batch", collection, "-o", output).exit_code == 1
    rows = summary(output)
    assert [rows[f"minuet-{name}"]["status"] for name in ("0.jpg", "1.jpg", "7.jpg", "blank.png")] == [
        "matched",
        "failed",
        "matched",
        "unmatched",
    ]
    assert "cut off" in rows["minuet-1.jpg"]["remark"]
    assert Alignment.load(output / rows["minuet-7.jpg"]["result"]).pages[0].source == "minuet-7.jpg"

    journal = output / "journal.jsonl"
    lines = journal.read_text().split("\n")
    journal.write_text("\n".join(line[:30] if "minuet-3" in line else line for line in lines))
    shutil.copy(PHOTO, collection / "minuet-1.jpg")
    before = {path.name: path.stat().st_mtime_ns for path in output.glob("*.json")}
    run("batch", collection, "-o", output, "--workers", 1)
    redone = sorted(path.name[:8] for path in output.glob("*.json") if before.get(path.name) != path.stat().st_mtime_ns)
    assert (redone, summary(output)["minuet-1.jpg"]["status"]) == (["minuet-1", "minuet-3"], "matched")


def test_pictures_pair_with_the_midi_file_of_their_name(tmp_path):
    for name in ("Etude 1.mid", "etude 10.MID", "etude 1 p2.jpg", "Etude 10.pdf", "etude 12.png", ".hidden.jpg"):
        (tmp_path / name).touch()
    pairs = {pair.picture.name: pair.midi and pair.midi.name for pair in read_pairs(tmp_path)}
    assert pairs == {"etude 1 p2.jpg": "Etude 1.mid", "Etude 10.pdf": "etude 10.MID", "etude 12.png": None}


def test_every_kind_of_picture_is_taken_and_accents_pair_however_they_are_stored(tmp_path):
    composed, apart = (unicodedata.normalize(form, "Étude") for form in ("NFC", "NFD"))
    pictures = [tmp_path / f"{composed}.{ending}" for ending in ("gif", "jfif", "jp2")]
    for path in (*pictures, tmp_path / f"{apart}.mid", tmp_path / "other.mid"):
        path.touch()
    assert read_pairs(tmp_path) == [Pair(picture, tmp_path / f"{apart}.mid") for picture in pictures]
    (tmp_path / "list.csv").write_text(f"{apart}.gif,{composed}.mid", encoding="utf-8")
    (pair,) = read_pairs(tmp_path / "list.csv")
    assert pair.picture.samefile(pictures[0]) and pair.midi.samefile(tmp_path / f"{apart}.mid")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("a b.jpg,é.mid\n", "utf-8"),
        ("My list\r\nmidi;picture;note\r\n\r\né.mid;a b.jpg;slow, then fast\r\n;;\r\n", "utf-8-sig"),
        ('"a b.jpg"\t é.mid ', "utf-16"),
        ("a b.jpg;é.mid\r", "cp1252"),
        ("Scans from book.pdf\nfrom book.pdf,a b.jpg,é.mid,see notes.pdf\n,,,like other.mid", "utf-8"),
    ],
)
def test_lists_as_spreadsheets_save_them(tmp_path, text, encoding):
    (tmp_path / "a b.jpg").touch()
    (tmp_path / "list.csv").write_bytes(text.encode(encoding))
    assert read_pairs(tmp_path / "list.csv") == [Pair(tmp_path / "a b.jpg", tmp_path / "é.mid")]


def test_a_picture_without_a_file_is_read(tmp_path):
    (folder := tmp_path / "collection").mkdir()
    shutil.copy(PHOTO, folder / "minuet.jpg")
    assert run("batch", folder, "-o", tmp_path / "results").exit_code == 0
    assert summary(tmp_path / "results")["minuet.jpg"]["status"] in ("read", "needs a look")
    (written,) = (tmp_path / "results").glob("*.json")
    assert Alignment.load(written).pages[0].systems[-1].last_measure == 32


def test_a_row_with_only_a_midi_file_is_refused(tmp_path):
    (tmp_path / "list.csv").write_text("a.jpg,a.mid\n,b.mid\n")
    with pytest.raises(ScoregazeError, match="row 2"):
        read_pairs(tmp_path / "list.csv")


def test_workers_are_as_many_as_the_cores_that_may_be_used(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # one of the limits that loky knows, as a container's is
    assert usable_cores() == 1


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_batch_leaves_no_traceback_and_no_worker(collection, tmp_path, name):
    for number in range(8, 200):
        (collection / f"minuet-{number}.jpg").symlink_to(PHOTO)
    command = [sys.executable, "-m", "scoregaze", "batch", collection, "-o", tmp_path / "results", "--workers", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        while process.poll() is None and not (tmp_path / "results" / "journal.jsonl").exists():
            time.sleep(0.02)
        (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))
        messages = process.communicate(timeout=60)[1]  # which ends only when no worker holds the pipe
    assert "Traceback" not in messages
    if name != "SIGKILL":
        assert (process.returncode, messages) == (130, "Stopped. Run the same command again to resume.\n")


def run_and_kill(collection, output, scheduler, worker_ids):
    """Kills a worker when the first pair is done, with others under way."""
    pairs, journal, killed = read_pairs(collection), Journal(output, collection), threading.Event()

    def progress(done, total):
        if not killed.is_set():
            killed.set()
            time.sleep(0.02)
            os.kill(worker_ids()[0], signal.SIGKILL)

    run_batch(pairs, journal, 2, scheduler, progress)
    assert killed.is_set()
    assert [outcome.status for outcome in journal.summarise(pairs)] == ["matched"] * 8


def test_a_worker_process_killed_midway(collection, tmp_path):
    run_and_kill(
        collection, tmp_path / "results", None, lambda: [child.pid for child in multiprocessing.active_children()]
    )


def test_a_dask_worker_killed_midway(collection, tmp_path):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        run_and_kill(
            collection,
            tmp_path / "results",
            cluster.scheduler_address,
            lambda: [nanny.pid for nanny in cluster.workers.values()],
        )
