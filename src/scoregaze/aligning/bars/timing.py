"""Gives every played bar its start and end: by the file's grid if that is true, and else by the notes."""

import itertools

import numpy as np

from scoregaze.aligning.bars.grid import TRUE_GRID_AGREEMENT, grid_agreement, mend_barlines, time_on_grid
from scoregaze.aligning.bars.pace import local_medians, time_by_pace
from scoregaze.aligning.bars.stretches import AlignedBar, Stretch, gather
from scoregaze.aligning.model.phrases import Placements
from scoregaze.notation.score import PrintedSystem
from scoregaze.reference.form import PICKUP_SHARE, grid_bar
from scoregaze.reference.onsets import Onsets

# Shares of a full bar
NEARLY_FULL_SHARE = 0.8
LEAST_PICKUP_SHARE = 0.2  # a first note earlier in its bar than this follows a rest
ROUNDING_SHARE = 0.01
PLAIN_REST_SPACES = 3.0

BarsBySystem = dict[PrintedSystem, list[AlignedBar]]


def time_bars(
    systems: list[PrintedSystem], path: Placements, onsets: Onsets, is_close: bool = True
) -> tuple[list[Stretch], BarsBySystem]:
    """A document's stretches, and the bars of each of its systems, played or not."""
    stretches, others = gather(systems, path, onsets)
    on_grid = is_close and grid_agreement(stretches) >= TRUE_GRID_AGREEMENT
    for stretch in stretches:
        stretch.on_grid, stretch.is_close = on_grid and mend_barlines(stretch), is_close
        times = time_on_grid(stretch) if stretch.on_grid else time_by_pace(stretch)
        for bar, (start, end) in zip(stretch.bars, itertools.pairwise(times.tolist()), strict=True):
            bar.start, bar.end = start, end
        if stretch.closes_file and stretch.bars[-1].right.double:  # a last chord may be held beyond its bar
            stretch.bars[-1].end = max(float(times[-1]), stretch.onsets.reference.end)
        for bar, length in zip(stretch.bars, _full_lengths(stretch, times), strict=True):
            # A picture may open with the second half of a split bar, as a piece does with a pickup.
            opens_picture = bar.opens_system and not (bar.system.cut_left or stretch.follows)
            is_first = bar.opens_piece or (bar is stretch.bars[0] and (opens_picture or stretch.start == 0))
            if is_first and len(bar.struck) and is_pickup(bar, stretch, length):
                bar.start = float(stretch.onsets.starts[bar.struck[0]])
            bar.lead_quarters = onsets.starts[bar.struck[0]] - bar.start if len(bar.struck) else None
    played = [bar for stretch in stretches for bar in stretch.bars]
    bars: BarsBySystem = {system: [] for system in systems if not system.is_ossia}
    for bar in sorted(played + others, key=lambda bar: bar.left.x):
        bars[bar.system].append(bar)
    return stretches, bars


def _full_lengths(stretch: Stretch, times: np.ndarray) -> np.ndarray:
    """How long a full bar is around each bar."""
    if not stretch.on_grid:
        return local_medians(np.diff(times))
    lengths = np.diff(stretch.onsets.reference.bar_starts)
    return lengths[np.minimum(grid_bar(stretch.onsets.reference, times[:-1]) + 1, len(lengths) - 1)]


def is_pickup(bar: AlignedBar, stretch: Stretch, full_length: float) -> bool:
    """Whether a first bar is short, or only starts with a rest."""
    if bar.start is None or bar.end is None:
        return False
    if not len(bar.struck):
        return stretch.on_grid and bar.end - bar.start < NEARLY_FULL_SHARE * full_length
    missing = 1 - (bar.end - stretch.onsets.starts[bar.struck[0]]) / max(full_length, 1e-6)
    room_spaces = PLAIN_REST_SPACES if missing >= PICKUP_SHARE - ROUNDING_SHARE else 0
    return bool(missing > LEAST_PICKUP_SHARE and bar.lead_spaces() < room_spaces)
