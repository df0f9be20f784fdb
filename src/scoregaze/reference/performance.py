"""What it takes to play a MIDI file: each note's loudness and pedalled length, and the beats."""

from dataclasses import dataclass

import numpy as np

from scoregaze.reference.midi import CONTROLLER, DRUM_CHANNEL, MidiFile
from scoregaze.reference.piece import ON_GRID_QUARTERS, Piece, piece_of

SUSTAIN_PEDAL, PEDAL_DOWN = 64, 64
LONGEST_RING_SEC = 12.0  # under a pedal that is never lifted
STRAY_BEAT_SHARE = 0.1  # a bar that is over by less has no further beat


@dataclass(frozen=True)
class Performance:
    """Times are in seconds, as in an alignment."""

    notes: list[list[float]]  # start, end, when it is damped, pitch, velocity, part
    beats: list[list[float]]  # time, number in its bar from 1, how many parts it divides into (2 or 3)


def perform(midi: MidiFile) -> Performance:
    piece = piece_of(midi, "")
    played = midi.notes[midi.notes["channel"] != DRUM_CHANNEL]
    starts, ends = piece.notes["start_sec"], piece.notes["end_sec"]
    damped = ends.copy()
    for channel in np.unique(played["channel"]).tolist():
        mine = played["channel"] == channel
        damped[mine] = _pedalled(ends[mine], channel, midi, piece)
    # A key that is struck again stops ringing from the time before.
    order = np.lexsort((starts, played["pitch"], played["channel"]))
    earlier, later = order[:-1], order[1:]
    again = (
        (np.diff(played["pitch"][order]) == 0)
        & (np.diff(played["channel"][order]) == 0)
        & (played["channel"][earlier] == played["channel"][later])
    )
    earlier, later = earlier[again], later[again]
    damped[earlier] = np.maximum(np.minimum(damped[earlier], starts[later]), ends[earlier])
    notes = np.c_[starts, ends, damped, played["pitch"], played["velocity"], piece.notes["part"]]
    return Performance(notes.round(3).tolist(), _beats(midi, piece).round(3).tolist())


def _pedalled(ends_sec: np.ndarray, channel: int, midi: MidiFile, piece: Piece) -> np.ndarray:
    moves = [
        (tick, value >= PEDAL_DOWN)
        for tick, _, status, controller, value in midi.controls
        if (status, controller) == (CONTROLLER | channel, SUSTAIN_PEDAL)
    ]
    if not moves:
        return ends_sec
    ticks, down = (np.array(column) for column in zip(*moves, strict=True))
    moved_sec = piece.seconds(ticks / midi.ticks_per_quarter)
    is_held = np.r_[False, down][np.searchsorted(moved_sec, ends_sec)]
    lifts_sec = np.r_[moved_sec[~down], np.inf]
    lifted_sec = np.minimum(lifts_sec[np.searchsorted(lifts_sec, ends_sec)], ends_sec + LONGEST_RING_SEC)
    return np.where(is_held, lifted_sec, ends_sec)


def _beats(midi: MidiFile, piece: Piece) -> np.ndarray:
    meters = np.array([(0, 4, 4), *midi.meters])
    bars = piece.bar_starts[: np.searchsorted(piece.bar_starts, piece.end) + 2]
    _, count, value = meters[np.searchsorted(meters[:, 0] / midi.ticks_per_quarter, bars[:-1] + ON_GRID_QUARTERS) - 1].T
    is_compound = (count > 3) & (count % 3 == 0) & (value >= 8)  # 6/8 is counted in two
    beat_quarters = 4 / value * np.where(is_compound, 3, 1)
    counts = np.maximum(np.ceil((np.diff(bars) / beat_quarters) - STRAY_BEAT_SHARE), 1).astype(int)
    bar = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(bar)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.c_[piece.seconds(bars[bar] + place * beat_quarters[bar]), place + 1, 2 + is_compound[bar]]
