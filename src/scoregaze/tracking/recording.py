"""Writes what the tracker finds in each frame, as JSON Lines or drawn over the video."""

import contextlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2

from scoregaze.drawing.overlay import draw_page
from scoregaze.errors import ScoregazeError
from scoregaze.io.outputs import Outputs
from scoregaze.result import Alignment
from scoregaze.tracking.video import Shot

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".avi": "MJPG"}
LONGEST_HOLD_SEC = 10  # a longer gap between two frames is shortened

Recorder = Callable[[Shot, Alignment], None]


def json_line(shot: Shot, alignment: Alignment) -> str:
    entry = {"frame": shot.index, "time": round(shot.time_sec, 3)} | alignment.to_dict()
    return json.dumps(entry, separators=(",", ":"))


@contextlib.contextmanager
def recording(path: Path, outputs: Outputs, fps: float) -> Iterator[Recorder]:
    """The file takes its name when the block ends without an error."""
    ending = path.suffix.lower()
    if ending not in (".jsonl", *CODECS):
        raise ScoregazeError(f"{path}: the ending must be one of .jsonl, {', '.join(CODECS)}")
    with outputs.writing(path) as (scratch,), scratch.open("w", encoding="utf-8") as text:
        if ending == ".jsonl":
            yield lambda shot, alignment: print(json_line(shot, alignment), file=text)
        else:
            with contextlib.closing(_OverlayVideo(scratch, fps)) as video:
                yield video.add
            video.check()


class _OverlayVideo:
    def __init__(self, path: Path, fps: float) -> None:
        self._path, self._fps, self._writer = path, fps, cv2.VideoWriter()
        self._size_px, self._written, self._skipped = (0, 0), 0, 0

    def add(self, shot: Shot, alignment: Alignment) -> None:
        """Draws on the shot. It is repeated or left out as it takes to keep the source's pace."""
        due = round(shot.time_sec * self._fps) + 1 - self._skipped - self._written
        copies = min(due, round(LONGEST_HOLD_SEC * self._fps))
        self._skipped += due - copies
        if not self._writer.isOpened():
            self._size_px = shot.rgb.shape[1], shot.rgb.shape[0]
            codec = cv2.VideoWriter.fourcc(*CODECS[self._path.suffix.lower()])
            if not self._writer.open(str(self._path), cv2.CAP_FFMPEG, codec, self._fps, self._size_px):
                raise OSError("the encoder does not take this size or frame rate")
        draw_page(shot.rgb, alignment.pages[0])
        bgr = cv2.resize(cv2.cvtColor(shot.rgb, cv2.COLOR_RGB2BGR), self._size_px)  # a stream may change its size
        for _ in range(copies):
            self._writer.write(bgr)
            self._written += 1

    def close(self) -> None:
        self._writer.release()

    def check(self) -> None:
        """OpenCV says nothing of a full disk."""
        if cv2.VideoCapture(self._path, cv2.CAP_FFMPEG).get(cv2.CAP_PROP_FRAME_COUNT) < self._written:
            raise OSError("frames are missing from it; is the disk full?")
