"""The place in the music, drawn on a flattened page."""

import numpy as np

from scoregaze.drawing import pen
from scoregaze.result import Measure, Span, System
from scoregaze.shapes import staff_space

STAFF_COLOURS = ((44, 73, 214), (194, 65, 12))
TINT = np.array([0.84, 0.87, 1], np.float32)
HALF_WIDTH_SPACES, OVERHANG_SPACES, HEAD_SPACES = 1.2, 2.0, 0.62


def draw_cursor(
    canvas: np.ndarray,
    system: System,
    bar: Measure,
    span: Span,
    time_sec: float,
    scale: float,
    shift_px: tuple[int, int],
) -> None:
    """A band that passes each head of a bar as it starts, and the heads that sound. `span` is this pass of the bar."""
    (left, top), (right, bottom), space = np.min(bar.outline, 0), np.max(bar.outline, 0), staff_space(system)
    columns = {span[1]: right} | {
        start: note.x
        for note in system.notes
        if left <= note.x <= right and not note.grace
        for start, _ in note.plays
        if span[0] - 0.01 <= start < span[1]
    }
    times, xs = np.array(sorted(columns.items() if len(columns) > 1 else [(span[0], left), (span[1], right)])).T
    x = np.interp(time_sec, times, np.maximum.accumulate(xs))
    reach = space * np.array([HALF_WIDTH_SPACES, OVERHANG_SPACES])
    near, far = (
        np.rint(scale * (np.array([(x, top), (x, bottom)]) + np.outer((-1, 1), reach)) + shift_px).astype(int).clip(0)
    )
    under = canvas[near[1] : far[1], near[0] : far[0]]
    under[:] = under * TINT
    for note in system.notes:
        if any(start <= time_sec < end for start, end in note.plays):
            x, y = scale * note.x + shift_px[0], scale * note.y + shift_px[1]
            pen.ring(canvas, x, y, HEAD_SPACES * scale * note.size, STAFF_COLOURS[note.staff % 2], filled=True)
