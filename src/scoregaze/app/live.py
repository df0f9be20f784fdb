"""Tracks camera frames for the live view."""

import threading
from pathlib import Path
from typing import Any

from scoregaze.app.recent import Recent
from scoregaze.errors import ScoregazeError
from scoregaze.io.pictures import open_documents
from scoregaze.tracking import Tracker

MAX_CAMERAS = 4
MAX_FRAME_PIXELS = 4096 * 2304


class _Camera:
    def __init__(self, midi: Path) -> None:
        self.tracker = Tracker(midi, live=True)
        self.lock = threading.Lock()

    def close(self) -> None:
        with self.lock:
            self.tracker.close()


class Cameras:
    """A tracker for each camera that has lately sent a frame."""

    def __init__(self) -> None:
        self._cameras = Recent[tuple[Path, str], _Camera](MAX_CAMERAS, _Camera.close)

    def update(self, midi: Path, name: str, frame: bytes) -> dict[str, Any]:
        picture = open_documents(frame)[0][0]
        if picture.unit != "px" or picture.width * picture.height > MAX_FRAME_PIXELS:
            raise ScoregazeError("a frame must be a picture of at most 4096 x 2304 pixels")
        pixels = picture.pixels(1)
        camera = self._cameras.get((midi, name), lambda: _Camera(midi))
        with camera.lock:
            return camera.tracker.update(pixels).to_dict()

    def close(self) -> None:
        self._cameras.clear()
