"""The sound of a recording or a video, in any common format."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import av
import numpy as np

from scoregaze.errors import ScoregazeError
from scoregaze.io.decoding import undamaged_frames
from scoregaze.io.inputs import InputFile

SAMPLE_RATE_HZ = 48_000  # of all sound that is written
# Not playlists, which name other files or addresses.
FORMATS = "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dv,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,mxf,ogg,w64,wav,wv"
MAX_HOURS = 4
BLOCK_SEC = 1
LEEWAY_SEC = 0.03  # sound that is further from its time than this is moved to it
LONGEST_SILENCE_SEC = 60  # a longer gap is a damaged time stamp


@dataclass(frozen=True)
class SoundBlock:
    time_sec: float
    samples: np.ndarray  # float32 (channels, samples)

    def after(self, samples: int, rate_hz: int) -> np.ndarray:
        """What is to follow so many samples: a gap is filled with silence, and what is already past is left out."""
        gap = round(self.time_sec * rate_hz) - samples
        if not LEEWAY_SEC < abs(gap) / rate_hz < LONGEST_SILENCE_SEC:
            return self.samples
        return np.pad(self.samples, ((0, 0), (gap, 0))) if gap > 0 else self.samples[:, -gap:]


class Resampler:
    """For a sound track whose own format may change."""

    def __init__(self, layout: str = "stereo", rate_hz: int = SAMPLE_RATE_HZ) -> None:
        self._layout, self._rate_hz, self._end_sec = layout, rate_hz, 0.0
        self._by_format: dict[tuple[str, str, int], av.AudioResampler] = {}

    def sounds(self, frame: av.AudioFrame, stamp_sec: float | None) -> Iterator[SoundBlock]:
        if (key := (frame.format.name, frame.layout.name, frame.sample_rate)) not in self._by_format:
            self._by_format[key] = av.AudioResampler("fltp", self._layout, self._rate_hz)
        self._end_sec, frame.pts = self._end_sec if stamp_sec is None else stamp_sec, None
        for part in self._by_format[key].resample(frame):
            yield SoundBlock(self._end_sec, part.to_ndarray())
            self._end_sec += part.samples / self._rate_hz


def in_range(samples: np.ndarray) -> np.ndarray:
    """Damage can decode as any number."""
    return np.nan_to_num(samples).clip(-1, 1)


def has_sound(file: InputFile) -> bool:
    with contextlib.suppress(ScoregazeError), _opened(file):
        return True
    return False


def read_sound(
    file: InputFile,
    layout: str = "stereo",
    rate_hz: int = SAMPLE_RATE_HZ,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[np.ndarray]:
    """Blocks of float32 (channels, samples), from the file's start. What is damaged becomes silence."""
    too_long = file.error(f"the recording is over the limit of {MAX_HOURS} hours")
    with _opened(file) as container:
        if (duration_sec := (container.duration or 0) // av.time_base) > 3600 * MAX_HOURS:
            raise too_long
        resampler, start_sec = Resampler(layout, rate_hz), (container.start_time or 0) / av.time_base
        waiting, given, samples = [], 0, 0
        for frame in undamaged_frames(container, [_track(container)]):
            for block in resampler.sounds(frame, None if frame.time is None else frame.time - start_sec):
                waiting.append(block.after(samples, rate_hz))
                samples += waiting[-1].shape[1]
            if samples > 3600 * MAX_HOURS * rate_hz:
                raise too_long
            if samples >= given + BLOCK_SEC * rate_hz:
                yield in_range(np.concatenate(waiting, axis=1))
                waiting, given = [], samples
                if progress:
                    progress(samples // rate_hz, duration_sec)
        if waiting:
            yield in_range(np.concatenate(waiting, axis=1))


@contextlib.contextmanager
def _opened(file: InputFile) -> Iterator[av.container.InputContainer]:
    with file.open() as stream:
        try:
            container = av.open(stream, "r", container_options={"format_whitelist": FORMATS})
        except (av.FFmpegError, OSError) as error:
            raise file.error("not a recording that can be read, or cut off") from error
        with container:
            if not _track(container):
                raise file.error("it has no sound")
            yield container


def _track(container: av.container.InputContainer) -> av.AudioStream | None:
    return next((stream for stream in container.streams.audio if stream.cctx), None)
