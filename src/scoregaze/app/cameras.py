"""Tracks camera frames for the live view."""

import threading
import time
from collections.abc import Callable
from typing import Any

from cachetools import TTLCache

from scoregaze.errors import ScoregazeError
from scoregaze.io.pictures import open_documents
from scoregaze.result import Alignment
from scoregaze.tracking import Tracker

MAX_CAMERAS = 4
MAX_FRAME_PIXELS = 4096 * 2304
IDLE_SEC = 30
SWEEP_SEC = 1


class _Camera:
    def __init__(self, piece: Alignment) -> None:
        self.tracker = Tracker(piece, live=True)
        self.lock = threading.Lock()

    def close(self) -> None:
        with self.lock:
            self.tracker.close()


class Cameras:
    """A tracker for each camera that has lately sent a frame. The others are closed, which ends their threads."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._active = TTLCache[tuple[str, str], _Camera](MAX_CAMERAS, IDLE_SEC, clock)
        self._open: set[_Camera] = set()
        self._lock, self._is_closing = threading.Lock(), threading.Event()
        self._sweeper = threading.Thread(target=self._sweep, name="scoregaze-cameras", daemon=True)
        self._sweeper.start()

    def update(self, revision: str, piece: Callable[[], Alignment], name: str, frame: bytes) -> dict[str, Any]:
        """`piece` is asked for only when a camera is new, or the piece has another `revision`."""
        picture = open_documents(frame)[0][0]
        if picture.unit != "px" or picture.width * picture.height > MAX_FRAME_PIXELS:
            raise ScoregazeError("a frame must be a picture of at most 4096 x 2304 pixels")
        pixels = picture.pixels(1)
        with self._lock:
            camera = self._active.get((revision, name))
        camera = camera or _Camera(piece())
        with self._lock:
            self._active[revision, name] = camera  # which starts its idle time anew
            self._open.add(camera)
        with camera.lock:
            return camera.tracker.update(pixels).to_dict()

    def close(self) -> None:
        with self._lock:
            self._active.clear()
        self._is_closing.set()
        self._sweeper.join()
        self._close_inactive()

    def _sweep(self) -> None:
        while not self._is_closing.wait(SWEEP_SEC):
            self._close_inactive()

    def _close_inactive(self) -> None:
        with self._lock:
            self._active.expire()
            inactive = self._open - set(self._active.values())
            self._open -= inactive
        for camera in inactive:  # outside the lock, since a tracker first finishes the frame that it is reading
            camera.close()
