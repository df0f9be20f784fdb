"""Times bars by the notes around their barlines, for a file without a true bar grid."""

import numpy as np

from scoregaze.aligning.bars.stretches import Stretch
from scoregaze.reference.model import ON_GRID_QUARTERS

NEARBY_BARS = 7
# Shares of a usual bar's length
STRICT_TIME = 0.004
LAST_BAR_SLACK = 0.12


def local_medians(lengths: np.ndarray) -> np.ndarray:
    width = min(NEARBY_BARS, len(lengths))
    medians = np.sort(np.lib.stride_tricks.sliding_window_view(lengths, width), axis=1)[:, width // 2]
    return medians[np.clip(np.arange(len(lengths)) - width // 2, 0, len(medians) - 1)]


def time_by_pace(stretch: Stretch) -> np.ndarray:
    """The time of each barline. A bar that starts with a note starts when that does, and the others keep the pace."""
    bars, (earliest, latest) = stretch.bars, stretch.barline_windows()
    latest = np.minimum(latest, stretch.onsets.reference.end)
    struck = [index for index, bar in enumerate(bars) if len(bar.struck)]
    if len(struck) < 2:
        return np.linspace(latest[0], latest[-1], len(latest))
    on_downbeat = [index for index in struck if bars[index].lead_spaces() < 0]
    anchors, places = np.array(on_downbeat if len(on_downbeat) > 1 else struck), np.arange(len(latest))
    times = np.interp(places, anchors, latest[anchors])
    paces = local_medians(np.diff(latest[anchors]) / np.diff(anchors))
    times += paces[0] * np.minimum(places - anchors[0], 0) + paces[-1] * np.maximum(places - anchors[-1], 0)
    # Where both neighbours keep strict time, a rest too narrow to notice must not delay the barline between them.
    middles, lengths = (times[:-2] + times[2:]) / 2, (times[2:] - times[:-2]) / 2
    is_strict = np.abs(lengths / np.interp(places[1:-1], anchors[1:], paces) - 1) < STRICT_TIME
    times[1:-1] = np.where(is_strict & (middles > earliest[1:-1]), middles, times[1:-1])
    is_early = times <= earliest + ON_GRID_QUARTERS
    is_early[-1] |= latest[-1] - times[-1] < LAST_BAR_SLACK * paces[-1]
    return np.maximum.accumulate(np.clip(np.where(is_early, latest, times), 0, latest))
