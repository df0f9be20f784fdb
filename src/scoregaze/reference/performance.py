"""What it takes to play a reference: each note's loudness and pedalled length, and the beats."""

from dataclasses import dataclass

import numpy as np

from scoregaze.reference.model import ON_GRID_QUARTERS, Reference

LONGEST_RING_SEC = 12.0  # under a pedal that is never lifted
STRAY_BEAT_SHARE = 0.1  # a bar that is over by less has no further beat


@dataclass(frozen=True)
class Performance:
    """Times are in seconds, as in an alignment."""

    notes: list[list[float]]  # start, end, when it is damped, pitch, velocity, part
    beats: list[list[float]]  # time, number in its bar from 1, how many parts it divides into (2 or 3)


def perform(reference: Reference) -> Performance:
    played = reference.notes
    starts, ends = played["start_sec"], played["end_sec"]
    damped = ends.copy()
    for channel in np.unique(played["channel"]).tolist():
        mine = played["channel"] == channel
        damped[mine] = _pedalled(ends[mine], reference.pedals[reference.pedals["channel"] == channel], reference)
    # A key that is struck again stops ringing from the time before.
    order = np.lexsort((starts, played["pitch"], played["channel"]))
    again = (np.diff(played["pitch"][order]) == 0) & (np.diff(played["channel"][order]) == 0)
    earlier, later = order[:-1][again], order[1:][again]
    damped[earlier] = np.maximum(np.minimum(damped[earlier], starts[later]), ends[earlier])
    notes = np.c_[starts, ends, damped, played["pitch"], played["velocity"], played["part"]]
    return Performance(notes.round(3).tolist(), _beats(reference).round(3).tolist())


def _pedalled(ends_sec: np.ndarray, moves: np.ndarray, reference: Reference) -> np.ndarray:
    moved_sec = reference.seconds(moves["start"])
    is_held = np.r_[False, moves["down"]][np.searchsorted(moved_sec, ends_sec)]
    lifts_sec = np.r_[moved_sec[~moves["down"]], np.inf]
    lifted_sec = np.minimum(lifts_sec[np.searchsorted(lifts_sec, ends_sec)], ends_sec + LONGEST_RING_SEC)
    return np.where(is_held, lifted_sec, ends_sec)


def _beats(reference: Reference) -> np.ndarray:
    bars = reference.bar_starts[: np.searchsorted(reference.bar_starts, reference.end) + 2]
    meters = reference.meters[np.searchsorted(reference.meters["start"], bars[:-1] + ON_GRID_QUARTERS) - 1]
    count, value = meters["beats"], meters["beat_value"]
    is_compound = (count > 3) & (count % 3 == 0) & (value >= 8)  # 6/8 is counted in two
    beat_quarters = 4 / value * np.where(is_compound, 3, 1)
    counts = np.maximum(np.ceil((np.diff(bars) / beat_quarters) - STRAY_BEAT_SHARE), 1).astype(int)
    bar = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(bar)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.c_[reference.seconds(bars[bar] + place * beat_quarters[bar]), place + 1, 2 + is_compound[bar]]
