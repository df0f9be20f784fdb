"""The server's trackers."""

import functools
import threading

import numpy as np

import scoregaze
from scoregaze.app import cameras
from scoregaze.example import MIDI, PHOTO
from tests.app.driving import png


def test_an_idle_camera_is_closed_and_a_busy_one_is_not(monkeypatch):
    now_sec, closed, one_is_closed = 0, [], threading.Event()
    close = scoregaze.Tracker.close
    monkeypatch.setattr(scoregaze.Tracker, "close", lambda own: (close(own), closed.append(own), one_is_closed.set()))
    frame, open_cameras = png("", np.zeros((64, 64), np.uint8))["buffer"], cameras.Cameras(lambda: now_sec)
    piece = functools.partial(scoregaze.align, PHOTO, MIDI)
    for name in ("idle", "busy"):
        open_cameras.update("", piece, name, frame)
    now_sec = cameras.IDLE_SEC - 1
    open_cameras.update("", piece, "busy", frame)
    now_sec += 2
    assert one_is_closed.wait(30) and len(closed) == 1
    open_cameras.close()
    assert len(set(closed)) == 2
