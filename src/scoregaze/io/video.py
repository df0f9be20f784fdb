"""Video files, cameras and streams in; upright RGB frames and sound out."""

import contextlib
import itertools
import re
import struct
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from scoregaze.errors import ScoregazeError
from scoregaze.io.decoding import undamaged_frames
from scoregaze.io.inputs import InputFile
from scoregaze.io.sound import Resampler, SoundBlock

STREAM_SCHEMES = ("http", "https", "rtsp", "rtsps", "rtmp", "rtmps", "srt", "tcp", "udp")
STREAM_TIMEOUT_SEC = 10
CAMERA_SIZE_PX = (1920, 1080)  # asked for: the usual 640 x 480 is too coarse for a whole page
USUAL_FPS = 30.0
MAX_FPS = 1000
MAX_FRAME_PIXELS = 70_000_000  # twice 8K

Decoded = tuple[int, float | None, np.ndarray]  # a frame's index, its time if that is known, and its pixels


@dataclass(frozen=True)
class VideoFrame:
    index: int  # in the source, so frames that were dropped or damaged leave gaps
    time_sec: float
    rgb: np.ndarray


class Video:
    """A file's path, a camera's index, or a stream's address.

    If it has sound and that is asked for, the sound gathers in `sound` while the frames are read.
    """

    def __init__(self, source: str, with_sound: bool = False) -> None:
        self.path: Path | None = None
        self.fps, self.is_live, self.has_sound = USUAL_FPS, True, False
        self.frame_count: int | None = None  # as the header has it
        self.damaged_frames = 0  # passed over so far
        self.sound = deque[SoundBlock]()  # stereo, on the frames' clock
        if re.fullmatch(r"[0-9]{1,2}", source):
            self.label, self._decoded = f"camera {source}", self._from_camera(int(source))
            failure = "there is no such camera, or it is in use or not permitted"
        elif address := re.fullmatch(r"(\w+)://(?:.*@)?([^?]*).*", source):
            self.label = f"{address[1]}://{address[2]}"  # without a password or token
            if address[1] not in STREAM_SCHEMES:
                raise ScoregazeError(f"{self.label}: a stream's address starts with one of {', '.join(STREAM_SCHEMES)}")
            self._decoded, failure = self._from_ffmpeg(source, with_sound), "no video comes from there"
        else:
            self.path, self.label = Path(source), InputFile.of(source, "").label
            # Absolute, so that FFmpeg takes no part of the name for a protocol.
            self._decoded = self._from_ffmpeg(str(self.path.absolute()), with_sound)
            failure = "not a video that can be read, or cut off"
        if (first := next(self._decoded, None)) is None:
            raise ScoregazeError(f"{self.label}: {failure}")
        self._first, self.size_px = first, (first[2].shape[1], first[2].shape[0])

    def frames(self) -> Generator[VideoFrame]:
        """Every frame of a recording. Of a live source, whichever is the newest each time one is asked for."""
        return _newest(self._timed()) if self.is_live else _read_ahead(self._timed())

    def _timed(self) -> Generator[VideoFrame]:
        began, time_sec = time.monotonic(), -1 / self.fps
        with contextlib.closing(self._decoded):
            for index, stamp_sec, rgb in itertools.chain([self._first], self._decoded):
                if self.is_live and not self.has_sound:  # many cameras' own stamps are made up
                    stamp_sec = time.monotonic() - began
                time_sec = stamp_sec if stamp_sec is not None and stamp_sec > time_sec else time_sec + 1 / self.fps
                yield VideoFrame(index, time_sec, rgb)

    def _take_fps(self, fps: float) -> None:
        self.fps = fps if 1 <= fps <= MAX_FPS else USUAL_FPS

    def _from_camera(self, number: int) -> Generator[Decoded]:
        capture = _open_camera(number)
        try:
            self._take_fps(capture.get(cv2.CAP_PROP_FPS))
            indices = itertools.count()
            while (bgr := capture.read()[1]) is not None:
                yield next(indices), None, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
        finally:
            capture.release()

    def _from_ffmpeg(self, address: str, with_sound: bool) -> Generator[Decoded]:
        try:
            file = av.open(address, timeout=None if self.path else STREAM_TIMEOUT_SEC)
        except av.FFmpegError:
            return
        with file:
            picture = next((stream for stream in file.streams.video if stream.cctx), None)
            sounds = [stream for stream in file.streams.audio if stream.cctx and with_sound][:1]
            if picture is None:
                return
            width, height = picture.cctx.width, picture.cctx.height
            if width * height > MAX_FRAME_PIXELS:
                limit = f"the limit of {MAX_FRAME_PIXELS // 10**6} megapixels"
                raise ScoregazeError(f"{self.label}: {width} x {height} pixels is over {limit}")
            self._take_fps(float(picture.average_rate or 0))
            self.frame_count = picture.frames or round((file.duration or 0) / av.time_base * self.fps) or None
            self.is_live, self.has_sound = self.path is None and self.frame_count is None, bool(sounds)
            start_sec = float((picture.start_time or 0) * (picture.time_base or 0))
            converter, resampler, turn, decoded = VideoReformatter(), Resampler(), None, itertools.count()

            def count_damage(stream_index: int) -> None:
                self.damaged_frames += stream_index == picture.index

            for frame in undamaged_frames(file, [picture, *sounds], count_damage):
                stamp_sec = None if frame.time is None else frame.time - start_sec
                if isinstance(frame, av.AudioFrame):
                    self.sound.extend(resampler.sounds(frame, stamp_sec))
                else:
                    turn = turn or _display_matrix(frame)
                    rgb = converter.reformat(frame, format="rgb24").to_ndarray()
                    yield next(decoded) + self.damaged_frames, stamp_sec, _upright(rgb, *turn)


def _display_matrix(frame: av.VideoFrame) -> tuple[int, ...]:
    """(a, b, c, d): a player shows the pixel (x, y) at (ax + cy, bx + dy). Phones turn and mirror by it."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    return struct.unpack_from("2i4x2i", bytes(matrix)) if matrix else (1, 0, 0, 1)


def _upright(rgb: np.ndarray, a: int, b: int, c: int, d: int) -> np.ndarray:
    rgb, across, down = (cv2.transpose(rgb), c, b) if abs(b) > abs(a) else (rgb, a, d)
    if across < 0:
        rgb = cv2.flip(rgb, 1)
    return cv2.flip(rgb, 0) if down < 0 else np.ascontiguousarray(rgb)


def _open_camera(index: int) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(index)
    capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # USB carries raw 1080p at 5 frames a second
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, CAMERA_SIZE_PX[0])
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, CAMERA_SIZE_PX[1])
    return capture


def _read_ahead(frames: Generator[VideoFrame]) -> Generator[VideoFrame]:
    """Decodes each frame on another thread while the one before is tracked."""
    with contextlib.closing(frames), ThreadPoolExecutor(1, "scoregaze-video") as reader:
        coming = reader.submit(lambda: next(frames, None))
        while frame := coming.result():
            coming = reader.submit(lambda: next(frames, None))
            yield frame


def _newest(frames: Iterator[VideoFrame]) -> Generator[VideoFrame]:
    """Drains the source on a thread of its own, since what waits in a camera's or a socket's buffer is delay."""
    waiting: list[VideoFrame] = []
    changed, over = threading.Condition(), threading.Event()

    def drain() -> None:
        try:
            for frame in itertools.takewhile(lambda _: not over.is_set(), frames):
                with changed:
                    waiting[:] = [frame]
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
                frame = waiting.pop()
            yield frame
    finally:
        over.set()
        drainer.join()
