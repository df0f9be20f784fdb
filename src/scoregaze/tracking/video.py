"""Video files, cameras and streams in; upright RGB frames out."""

import contextlib
import itertools
import math
import os
import re
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from scoregaze.errors import ScoregazeError
from scoregaze.io.inputs import InputFile

STREAM_SCHEMES = ("http", "https", "rtsp", "rtsps", "rtmp", "rtmps", "srt", "tcp", "udp")
STREAM_TIMEOUT_MS = 10_000
CAMERA_SIZE_PX = (1920, 1080)  # asked for: the usual 640 x 480 is too coarse for a whole page
USUAL_FPS = 30.0
MAX_FPS = 1000
MAX_FRAME_PIXELS = 70_000_000  # twice 8K


@dataclass(frozen=True)
class Shot:
    index: int  # in the source, so frames that were dropped leave gaps
    time_sec: float
    rgb: np.ndarray


class Video:
    """A file's path, a camera's index, or a stream's address."""

    def __init__(self, source: str) -> None:
        # The libraries' own complaints would bury ours.
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        self.path: Path | None = None
        if re.fullmatch(r"[0-9]{1,2}", source):
            self.label, self._capture = f"camera {source}", _open_camera(int(source))
            failure = "there is no such camera, or it is in use or not permitted"
        elif address := re.fullmatch(r"(\w+)://(?:.*@)?([^?]*).*", source):
            self.label = f"{address[1]}://{address[2]}"  # without a password or token
            if address[1] not in STREAM_SCHEMES:
                raise ScoregazeError(f"{self.label}: a stream's address starts with one of {', '.join(STREAM_SCHEMES)}")
            timeouts = [
                cv2.CAP_PROP_OPEN_TIMEOUT_MSEC,
                STREAM_TIMEOUT_MS,
                cv2.CAP_PROP_READ_TIMEOUT_MSEC,
                STREAM_TIMEOUT_MS,
            ]
            self._capture, failure = cv2.VideoCapture(source, cv2.CAP_FFMPEG, timeouts), "no video comes from there"
        else:
            self.path, self.label = Path(source), InputFile.of(source, "").label
            # Absolute, so that FFmpeg takes no part of the name for a protocol.
            self._capture = cv2.VideoCapture(self.path.absolute(), cv2.CAP_FFMPEG)
            failure = "not a video that can be read, or cut off"
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        width, height = (int(self._capture.get(side)) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
        if width * height > MAX_FRAME_PIXELS:
            raise ScoregazeError(
                f"{self.label}: {width} x {height} pixels is over the limit of {MAX_FRAME_PIXELS // 10**6} megapixels"
            )
        if not self._capture.grab():
            raise ScoregazeError(f"{self.label}: {failure}")
        fps, count = self._capture.get(cv2.CAP_PROP_FPS), self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self.fps = fps if 1 <= fps <= MAX_FPS else USUAL_FPS
        self.frame_count = int(count) if math.isfinite(count) and count > 0 else None  # as the header has it
        self.is_live = self.path is None and self.frame_count is None

    def shots(self) -> Generator[Shot, None, None]:
        """Every frame of a recording. Of a live source, whichever is the newest each time one is asked for."""
        return _newest(self._all_shots()) if self.is_live else _read_ahead(self._all_shots())

    def _all_shots(self) -> Generator[Shot, None, None]:
        began, index, time_sec = time.monotonic(), 0, -math.inf
        try:
            while (bgr := (self._capture.read() if index else self._capture.retrieve())[1]) is not None:
                stamp = time.monotonic() - began if self.is_live else self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                time_sec = stamp if stamp > time_sec else time_sec + 1 / self.fps  # some files have no time stamps
                yield Shot(index, time_sec, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
                index += 1
        finally:
            self._capture.release()


def _open_camera(index: int) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(index)
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # USB carries raw 1080p at 5 frames a second
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, CAMERA_SIZE_PX[0])
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, CAMERA_SIZE_PX[1])
    return capture


def _read_ahead(shots: Generator[Shot, None, None]) -> Generator[Shot, None, None]:
    """Decodes each frame on another thread while the one before is tracked."""
    with contextlib.closing(shots), ThreadPoolExecutor(1, "scoregaze-video") as reader:
        coming = reader.submit(lambda: next(shots, None))
        while shot := coming.result():
            coming = reader.submit(lambda: next(shots, None))
            yield shot


def _newest(shots: Iterator[Shot]) -> Generator[Shot, None, None]:
    """Drains the source on a thread of its own, since what waits in a camera's or a socket's buffer is delay."""
    waiting: list[Shot] = []
    changed, over = threading.Condition(), threading.Event()

    def drain() -> None:
        try:
            for shot in itertools.takewhile(lambda _: not over.is_set(), shots):
                with changed:
                    waiting[:] = [shot]
                    changed.notify()
        finally:
            with changed:
                over.set()
                changed.notify()

    drainer = threading.Thread(target=drain, name="scoregaze-video", daemon=True)
    drainer.start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or over.is_set())
                if not waiting:
                    return
                shot = waiting.pop()
            yield shot
    finally:
        over.set()
        drainer.join()
