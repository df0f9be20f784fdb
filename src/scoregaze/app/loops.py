"""Ties loops to bars on their pages, so that they hold when the times change: with the file, a page or a correction."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np
from msgspec.structs import replace

from scoregaze.app.record import BarPass, Loop
from scoregaze.result import Measure, Page, Span

EDGE_SEC = 0.02


def _bars(pages: Mapping[str, Page]) -> Iterator[tuple[str, Measure]]:
    return ((key, bar) for key, page in pages.items() for system in page.systems for bar in system.measures)


def tied(loop: Loop, pages: Mapping[str, Page]) -> Loop:
    """As it is, if no page has its bars."""
    first, last = _place(loop.start, EDGE_SEC, pages), _place(loop.end, -EDGE_SEC, pages)
    return replace(loop, bars=(first, last)) if first and last else loop


def _place(time_sec: float, inward_sec: float, pages: Mapping[str, Page]) -> BarPass | None:
    for key, bar in _bars(pages):
        for turn, (start, end) in enumerate(bar.passes):
            if start <= time_sec + inward_sec < end:
                x, y = np.mean(bar.outline, axis=0).round(1).tolist()
                return BarPass(key, x, y, turn, (time_sec - start) / (end - start))
    return None


def timed(loop: Loop, pages: Mapping[str, Page]) -> Loop:
    """With its bars' times in these pages."""
    if not loop.bars:
        return loop
    starts, ends = (_passes(end, pages) for end in loop.bars)
    first = starts[min(loop.bars[0].turn, len(starts) - 1)] if starts else None
    later = [one for one in ends[min(loop.bars[1].turn, len(ends) - 1) :] if first and one[1] > first[0]]
    if not first or not later:
        return loop
    times = (np.interp(end.share, (0, 1), span) for end, span in zip(loop.bars, (first, later[0]), strict=True))
    return replace(loop, **{name: round(float(time), 3) for name, time in zip(("start", "end"), times, strict=True)})


def _passes(place: BarPass, pages: Mapping[str, Page]) -> list[Span]:
    page = {place.page: pages[place.page]} if place.page in pages else {}
    holding = (
        bar for _, bar in _bars(page) if cv2.pointPolygonTest(np.float32(bar.outline), (place.x, place.y), False) >= 0
    )
    return next((bar.passes for bar in holding), [])
