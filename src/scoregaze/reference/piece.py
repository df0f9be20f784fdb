"""A MIDI file as music: pitched notes, the tempo map and the file's own bar grid.

Musical time is in quarter notes from the start of the file.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoregaze.io.inputs import FileLike, InputFile
from scoregaze.reference.midi import CHANNELS, DEFAULT_TEMPO_US, DRUM_CHANNEL, MAX_BYTES, MidiError, MidiFile, read_midi

MAX_BARS = 200_000
ON_GRID_QUARTERS = 0.1  # a note or a change of meter this near a barline is on it
SPARE_BARS, SPARE_QUARTERS = 8, 1000  # by which the grid and the tempo map run past the last note
# A part is one channel of one track.
NOTE = np.dtype(
    [
        ("start", "f8"),
        ("end", "f8"),
        ("start_sec", "f8"),
        ("end_sec", "f8"),
        ("pitch", "i8"),
        ("tick", "i8"),
        ("track", "i4"),
        ("part", "i4"),
    ],
    align=True,
)


@dataclass(frozen=True)
class Piece:
    name: str
    notes: np.ndarray  # of NOTE, in order of time, without drums
    tempo_map: np.ndarray  # (2, n): quarters, and the seconds at which they fall
    bar_starts: np.ndarray  # by the file's meter, which may be untrue; runs past the last note
    track_names: list[str]
    is_counted_in: bool  # drums play before the first note

    def seconds(self, quarters: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(quarters, *self.tempo_map))

    def quarters(self, seconds: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(seconds, *self.tempo_map[::-1]))

    @cached_property
    def end(self) -> float:
        return float(self.notes["end"].max())


def load_piece(source: FileLike) -> Piece:
    file = InputFile.of(source, "MIDI data")
    if not file.is_midi:
        raise file.error("not a MIDI file")
    with file.open() as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise file.error(f"the MIDI file is over the limit of {MAX_BYTES // 10**6} MB")
    try:
        return piece_of(read_midi(data), file.name)
    except MidiError as error:
        raise file.error(str(error)) from error


def piece_of(midi: MidiFile, name: str) -> Piece:
    pitched = midi.notes[midi.notes["channel"] != DRUM_CHANNEL]
    if not len(pitched):
        raise MidiError("the MIDI file has only drums" if len(midi.notes) else "the MIDI file has no notes")
    notes = np.zeros(len(pitched), NOTE)
    notes["start"] = pitched["tick"] / midi.ticks_per_quarter
    notes["end"] = pitched["end_tick"] / midi.ticks_per_quarter
    for shared in ("pitch", "tick", "track"):
        notes[shared] = pitched[shared]
    notes["part"] = np.unique(pitched["track"] * CHANNELS + pitched["channel"], return_inverse=True)[1]
    bar_starts = _bar_starts(midi, float(notes["end"].max()))
    tempo_map = _tempo_map(midi, bar_starts[-1])
    notes["start_sec"], notes["end_sec"] = (np.interp(notes[edge], *tempo_map) for edge in ("start", "end"))
    return Piece(name, notes, tempo_map, bar_starts, midi.track_names, bool(midi.notes["tick"][0] < pitched["tick"][0]))


def _tempo_map(midi: MidiFile, end: float) -> np.ndarray:
    tempos = {0: DEFAULT_TEMPO_US} | dict(midi.tempos)
    quarters = np.array(list(tempos), float) / midi.ticks_per_quarter
    quarters = np.append(quarters, max(end, quarters[-1]) + SPARE_QUARTERS)
    return np.stack([quarters, np.r_[0, np.cumsum(np.diff(quarters) * list(tempos.values())) / 1e6]])


def _bar_starts(midi: MidiFile, end: float) -> np.ndarray:
    lengths = {0: 4.0} | {
        tick: 4 * beats / value for tick, beats, value in midi.meters if tick < end * midi.ticks_per_quarter
    }
    starts = [tick / midi.ticks_per_quarter for tick in lengths]
    stops = [*starts[1:], end + SPARE_BARS * list(lengths.values())[-1]]
    stretches = list(zip(starts, stops, lengths.values(), strict=True))
    if sum((stop - start) / length for start, stop, length in stretches) > MAX_BARS:
        raise MidiError(f"the MIDI file is over the limit of {MAX_BARS:,} bars")
    return np.concatenate(
        [np.arange(start, stop - min(ON_GRID_QUARTERS, length / 2), length) for start, stop, length in stretches]
    )
