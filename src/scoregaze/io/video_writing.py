"""Writes video with its sound, or sound alone. An .mp4 is H.264 and AAC, which browsers and phones play."""

import contextlib
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO, cast

import av
import cv2
import numpy as np

from scoregaze.io.sound import SAMPLE_RATE_HZ, SoundBlock, in_range

# By ending: the codecs of picture and sound, and the pixels' format.
CODECS = dict.fromkeys((".mp4", ".mov"), ("libx264", "aac", "yuv420p")) | {".avi": ("mjpeg", "pcm_s16le", "yuvj420p")}
H264_OPTIONS = {"preset": "superfast", "crf": "22"}
AAC_OPTIONS = {"b": "160k", "aac_coder": "fast"}
MJPEG_OPTIONS = {"qmin": "3", "qmax": "3"}
FINE_TICK_SEC = Fraction(1, 90_000)
BT601 = 6  # FFmpeg's number for the colour matrix by which it converts RGB


class VideoWriter:
    """Frames keep their times, however uneven. All take the size of the first. Failures raise OSError."""

    def __init__(self, path: Path, fps: float, size_px: tuple[int, int], has_sound: bool) -> None:
        picture_codec, sound_codec, pixel_format = CODECS[path.suffix.lower()]
        is_avi, rate = picture_codec == "mjpeg", Fraction(fps).limit_denominator(1001)
        self._size_px, self._tick_sec = size_px, 1 / rate if is_avi else FINE_TICK_SEC
        self._last_tick = -1
        with _as_os_error():
            # With its index at the front, a file plays while it downloads.
            self._file = av.open(str(path), "w", container_options={} if is_avi else {"movflags": "+faststart"})
            options = MJPEG_OPTIONS if is_avi else H264_OPTIONS
            self._picture = cast(av.VideoStream, self._file.add_stream(picture_codec, rate, options))
            encoder = self._picture.cctx
            encoder.width, encoder.height = (side + side % 2 for side in size_px)  # as H.264 needs
            encoder.pix_fmt, encoder.colorspace, encoder.thread_type = pixel_format, BT601, "AUTO"
            encoder.time_base = self._picture.time_base = self._tick_sec
            self._sound = _SoundTrack(self._file, sound_codec) if has_sound else None

    def add_frame(self, rgb: np.ndarray, time_sec: float) -> None:
        if (tick := round(time_sec / self._tick_sec)) <= self._last_tick:
            return
        (width, height), self._last_tick = self._size_px, tick
        even = cv2.copyMakeBorder(cv2.resize(rgb, self._size_px), 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        frame = av.VideoFrame.from_ndarray(np.asarray(even, np.uint8), "rgb24")
        frame.pts, frame.time_base = tick, self._tick_sec
        with _as_os_error():
            self._file.mux(self._picture.encode(frame))

    def add_sound(self, sound: SoundBlock) -> None:
        if self._sound:
            with _as_os_error():
                self._sound.add(in_range(sound.after(self._sound.samples, SAMPLE_RATE_HZ)))

    def close(self) -> None:
        with _as_os_error(), self._file:
            self._file.mux(self._picture.encode(None))
            if self._sound:
                self._sound.end()


def write_m4a(stream: BinaryIO, blocks: Iterable[np.ndarray]) -> None:
    """From stereo at SAMPLE_RATE_HZ. Failures raise OSError."""
    with _as_os_error(), av.open(stream, "w", "mp4") as file:
        track = _SoundTrack(file, "aac")
        for block in blocks:
            track.add(block)
        track.end()


class _SoundTrack:
    def __init__(self, file: av.container.OutputContainer, codec: str) -> None:
        options = AAC_OPTIONS if codec == "aac" else {}
        self._stream = cast(av.AudioStream, file.add_stream(codec, SAMPLE_RATE_HZ, options, layout="stereo"))
        self._file, self.samples = file, 0

    def add(self, samples: np.ndarray) -> None:
        if samples.size:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples), "fltp", "stereo")
            frame.sample_rate, frame.time_base, frame.pts = SAMPLE_RATE_HZ, Fraction(1, SAMPLE_RATE_HZ), self.samples
            self.samples += frame.samples
            self._file.mux(self._stream.encode(frame))

    def end(self) -> None:
        self._file.mux(self._stream.encode(None))


@contextlib.contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise OSError(error.errno, error.strerror) from error
    except av.codec.codec.UnknownCodecError as error:
        raise OSError(f"this build of PyAV has no encoder {error}") from error
