"""Makes a `Reference` of a file."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scoregaze.io.inputs import FileLike, InputFile
from scoregaze.reference.midi import CHANNELS, CONTROLLER, DEFAULT_TEMPO_US, MAX_BYTES, MidiError, MidiFile, read_midi
from scoregaze.reference.model import METER, NOTE, ON_GRID_QUARTERS, PEDAL, Reference
from scoregaze.reference.scores import read_score_file

MAX_BARS = 200_000
SPARE_BARS, SPARE_QUARTERS = 8, 1000  # by which the grid and the tempo map run past the last note
SUSTAIN_PEDAL, PEDAL_DOWN = 64, 64


def load_reference(source: FileLike) -> Reference:
    """Reads a MIDI file or a score, given as a path or bytes. Raises `ScoregazeError` if it cannot be played."""
    file = InputFile.of(source, "MIDI data")
    with _contents(file) as data:
        if file.is_midi:
            return reference_of(read_midi(data), file.name)
        midi, written, (starts, numbers) = read_score_file(data)
        reference = reference_of(midi, file.name)
        if not len(numbers):
            return replace(reference, written=written)
        # A bar of the score that is several of the grid is a multi-bar rest.
        within = np.maximum(np.searchsorted(starts, reference.bar_starts + ON_GRID_QUARTERS) - 1, 0)
        numbers = numbers[within].astype(int) + np.arange(len(within)) - np.searchsorted(within, within)
        return replace(reference, bar_numbers=numbers, written=written)


def load_midi(file: InputFile) -> MidiFile:
    """The events of a MIDI file, or those that play a score."""
    with _contents(file) as data:
        return read_midi(data) if file.is_midi else read_score_file(data).midi


@contextlib.contextmanager
def _contents(file: InputFile) -> Iterator[bytes]:
    if not file.is_reference:
        raise file.error("not a MIDI file, nor MusicXML, MEI, kern or ABC")
    with file.open() as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise file.error(f"the {'MIDI file' if file.is_midi else 'score'} is over the limit of {MAX_BYTES // 10**6} MB")
    try:
        yield data
    except MidiError as error:
        raise file.error(str(error)) from error


def reference_of(midi: MidiFile, name: str) -> Reference:
    pitched = midi.notes[~midi.is_drum]
    if not len(pitched):
        raise MidiError("the MIDI file has only drums" if len(midi.notes) else "the MIDI file has no notes")
    notes = np.zeros(len(pitched), NOTE)
    notes["start"] = pitched["tick"] / midi.ticks_per_quarter
    notes["end"] = pitched["end_tick"] / midi.ticks_per_quarter
    for shared in ("pitch", "tick", "track", "channel", "velocity"):
        notes[shared] = pitched[shared]
    notes["part"] = np.unique(pitched["track"] * CHANNELS + pitched["channel"], return_inverse=True)[1]
    end = float(notes["end"].max())
    meters = _meters(midi, end)
    bar_starts = _bar_starts(meters, end)
    tempo_map = _tempo_map(midi, bar_starts[-1])
    notes["start_sec"], notes["end_sec"] = (np.interp(notes[edge], *tempo_map) for edge in ("start", "end"))
    is_counted_in = bool(midi.notes["tick"][0] < pitched["tick"][0])
    return Reference(name, notes, tempo_map, meters, bar_starts, _pedals(midi), tuple(midi.track_names), is_counted_in)


def _tempo_map(midi: MidiFile, end: float) -> np.ndarray:
    tempos = {0: DEFAULT_TEMPO_US} | dict(midi.tempos)
    quarters = np.array(list(tempos), float) / midi.ticks_per_quarter
    quarters = np.append(quarters, max(end, quarters[-1]) + SPARE_QUARTERS)
    return np.stack([quarters, np.r_[0, np.cumsum(np.diff(quarters) * list(tempos.values())) / 1e6]])


def _meters(midi: MidiFile, end: float) -> np.ndarray:
    stated = {tick / midi.ticks_per_quarter: (beats, value) for tick, beats, value in [(0, 4, 4), *midi.meters]}
    return np.array([(start, *meter) for start, meter in stated.items() if start < end or not start], METER)


def _bar_starts(meters: np.ndarray, end: float) -> np.ndarray:
    starts, lengths = meters["start"], 4 * meters["beats"] / meters["beat_value"]
    stops = np.append(starts[1:], end + SPARE_BARS * lengths[-1])
    if np.sum((stops - starts) / lengths) > MAX_BARS:
        raise MidiError(f"the MIDI file is over the limit of {MAX_BARS:,} bars")
    return np.concatenate(
        list(map(np.arange, starts, stops - np.minimum(ON_GRID_QUARTERS, lengths / 2), lengths, strict=True))
    )


def _pedals(midi: MidiFile) -> np.ndarray:
    moves = [
        (tick / midi.ticks_per_quarter, status - CONTROLLER, value >= PEDAL_DOWN)
        for tick, _, status, controller, value in midi.controls
        if controller == SUSTAIN_PEDAL and CONTROLLER <= status < CONTROLLER + CHANNELS
    ]
    return np.array(moves, PEDAL)
