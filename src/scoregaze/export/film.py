"""A video of the pages with a cursor that follows a recording, and with its sound."""

import contextlib
import functools
import math
from pathlib import Path

import cv2
import numpy as np

from scoregaze.drawing.cursor import draw_cursor
from scoregaze.drawing.flatten import FlatSheet, flatten
from scoregaze.export.job import Job
from scoregaze.io.pictures import Picture
from scoregaze.io.sound import SAMPLE_RATE_HZ, SoundBlock, read_sound
from scoregaze.io.video_writing import VideoWriter
from scoregaze.result import Measure, Span, System
from scoregaze.shapes import band
from scoregaze.synced import Synced

WIDTH_PX, HEIGHT_PX, FPS = 1280, 720, 25
MARGIN_SPACES = 7  # above and below a system
SCROLL_SHARE = 0.2  # of the way that is left, in each frame
DESK = 228


class _Sheet:
    def __init__(self, flat: FlatSheet, picture: Picture) -> None:
        self._flat, self._picture, self.systems = flat, picture, flat.page.systems
        tallest = max(np.ptp(band(system)[:, 1]) for system in self.systems) + 2 * MARGIN_SPACES * flat.space_px
        self.scale = min(WIDTH_PX / flat.page.width, HEIGHT_PX / tallest)
        self.left_px = round(WIDTH_PX - self.scale * flat.page.width) // 2

    def top_px(self, system: System) -> float:
        """Where the view is scrolled to for a system."""
        top = band(system)[:, 1].min() - MARGIN_SPACES * self._flat.space_px
        return max(min(self.scale * top, self.scale * self._flat.page.height - HEIGHT_PX), 0)

    def pixels(self) -> np.ndarray:
        grey = self._flat.pixels(self._picture)
        grey = cv2.resize(grey, None, fx=self.scale, fy=self.scale, interpolation=cv2.INTER_AREA)[:, :WIDTH_PX]
        desk = np.full((len(grey) + HEIGHT_PX, WIDTH_PX + 1), DESK, np.uint8)
        desk[: len(grey), self.left_px : self.left_px + grey.shape[1]] = grey
        return cv2.cvtColor(desk[:, :WIDTH_PX], cv2.COLOR_GRAY2RGB)


class _Camera:
    """Looks at the system being played. Before the playing, and in music that is on no page, it stays."""

    def __init__(self, job: Job, first_sec: float) -> None:
        pages = [(page, picture) for page, picture in job.pages() if not page.problem]
        sheets = [_Sheet(flat, picture) for page, picture in pages for flat in flatten(page)]
        self._passes: list[tuple[Span, _Sheet, System, Measure]] = [
            (span, sheet, system, bar)
            for sheet in sheets
            for system in sheet.systems
            for bar in system.measures
            for span in bar.passes
        ]
        self._spans, self._pixels = np.array([span for span, *_ in self._passes]), functools.lru_cache(2)(_Sheet.pixels)
        _, self._sheet, self._system, _ = self._passes[np.abs(self._spans[:, 0] - first_sec).argmin()]
        self._top_px = self._sheet.top_px(self._system)

    def frame(self, time_sec: float | None) -> np.ndarray:
        time_sec = -math.inf if time_sec is None else time_sec + 0.005  # times are rounded
        found = np.flatnonzero((self._spans[:, 0] <= time_sec) & (time_sec < self._spans[:, 1]))
        if len(found):
            span, sheet, self._system, bar = self._passes[found[0]]
            if sheet is not self._sheet:
                self._sheet, self._top_px = sheet, sheet.top_px(self._system)
        self._top_px += SCROLL_SHARE * (self._sheet.top_px(self._system) - self._top_px)
        view = self._pixels(self._sheet)[(top := round(self._top_px)) : top + HEIGHT_PX].copy()
        if len(found):
            draw_cursor(view, self._system, bar, span, time_sec, self._sheet.scale, (self._sheet.left_px, -top))
        return view


def write_film(job: Job, synced: Synced, path: Path) -> None:
    camera, samples, frames = _Camera(job, synced.stretches[0][0][1]), 0, 0
    with contextlib.closing(VideoWriter(path, FPS, (WIDTH_PX, HEIGHT_PX), has_sound=True)) as writer:
        for block in read_sound(synced.file):
            writer.add_sound(SoundBlock(samples / SAMPLE_RATE_HZ, block))
            samples += block.shape[1]
            while frames / FPS < samples / SAMPLE_RATE_HZ:
                writer.add_frame(camera.frame(synced.at((frames + 0.5) / FPS)), frames / FPS)
                frames += 1
