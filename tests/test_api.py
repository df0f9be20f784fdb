"""The package as a guest in another program."""

import doctest
import inspect
import subprocess
import sys

import pytest

import scoregaze
from scoregaze import threads
from scoregaze.example import MIDI, PHOTO
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import midi_bytes

HOST = """
import gc, os, signal, sys
import cv2, numpy as np
from PIL import Image
import scoregaze
from scoregaze.example import MIDI, PHOTO

def settings():
    interpreter = gc.get_freeze_count(), gc.isenabled(), sys.getswitchinterval(), signal.getsignal(signal.SIGINT)
    return dict(os.environ), interpreter, Image.MAX_IMAGE_PIXELS, cv2.getNumThreads()

before = settings()
scoregaze.align(PHOTO, MIDI).save("minuet.pdf")
with scoregaze.Tracker(MIDI, live=True) as tracker:
    assert settings() == before
    tracker.update(np.asarray(Image.open(PHOTO)))
assert settings() == before
"""


def test_the_host_process_keeps_its_settings(tmp_path):
    assert subprocess.run([sys.executable, "-c", HOST], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("name", scoregaze.__all__)
def test_each_public_name_is_listed_and_its_examples_hold(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public, runner = getattr(scoregaze, name), doctest.DocTestRunner()
    assert name in dir(scoregaze) and not inspect.getdoc(public).startswith(f"{name}(")
    assert not any(runner.run(test).failed for test in doctest.DocTestFinder().find(public, globs={}))


def test_the_number_of_threads_changes_nothing(monkeypatch):
    score = random_score(7, 24)
    pairs = [(PHOTO, MIDI), (engrave(score)[0].photographed(2, 6).pixels, midi_bytes(score.perform()[0]))]
    results = set()
    for count in (1, 2, 4):
        monkeypatch.setattr(threads, "THREADS", count)
        threads.workers.cache_clear()
        results.add(tuple(scoregaze.align(*pair).to_json() for pair in pairs))
    threads.workers.cache_clear()
    assert len(results) == 1
