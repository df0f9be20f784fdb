"""Writes what the tracker finds in each frame, as JSON Lines or drawn over the video."""

import contextlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path

from scoregaze.drawing.overlay import draw_page
from scoregaze.errors import ScoregazeError
from scoregaze.io.outputs import Outputs
from scoregaze.io.video import Video, VideoFrame
from scoregaze.io.video_writing import CODECS, VideoWriter
from scoregaze.result import Alignment

Recorder = Callable[[VideoFrame, Alignment], None]


def json_line(frame: VideoFrame, alignment: Alignment) -> str:
    entry = {"frame": frame.index, "time": round(frame.time_sec, 3)} | alignment.to_dict()
    return json.dumps(entry, separators=(",", ":"))


def is_video_path(path: Path) -> bool:
    if path.suffix.lower() not in (".jsonl", *CODECS):
        raise ScoregazeError(f"{path}: the ending must be one of .jsonl, {', '.join(CODECS)}")
    return path.suffix.lower() in CODECS


@contextlib.contextmanager
def recording(path: Path, outputs: Outputs, video: Video) -> Iterator[Recorder]:
    """The file takes its name when the block ends without an error."""
    with outputs.writing(path) as (scratch,):
        if not is_video_path(path):
            with scratch.open("w", encoding="utf-8") as text:
                yield lambda frame, alignment: print(json_line(frame, alignment), file=text)
            return
        with contextlib.closing(VideoWriter(scratch, video.fps, video.size_px, video.has_sound)) as writer:

            def add_sound() -> None:
                while video.sound:
                    writer.add_sound(video.sound.popleft())

            def add(frame: VideoFrame, alignment: Alignment) -> None:
                draw_page(frame.rgb, alignment.pages[0])
                writer.add_frame(frame.rgb, frame.time_sec)
                add_sound()

            yield add
            add_sound()
