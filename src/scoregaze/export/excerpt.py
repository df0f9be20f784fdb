"""A MIDI file of just the pictured passage, in the order of play."""

from pathlib import Path

import mido
import numpy as np

from scoregaze.export.job import Job, one_file
from scoregaze.piece.midi import CONTROLLER, DEFAULT_TEMPO_US, PRESSURE, PROGRAM, MidiFile, read_midi
from scoregaze.piece.piece import piece_of

JOIN_QUARTERS = 0.05
SNAP_QUARTERS = 0.02  # a result's times are rounded to the millisecond
PEDALS = (64, 66, 67)
BANK_SELECT = (0, 32)

Event = tuple[int, int, mido.Message | mido.MetaMessage]  # tick, order within the tick, message


@one_file
def write_excerpt(job: Job, path: Path) -> None:
    midi = read_midi(job.midi.read_bytes())
    division = max(round(midi.ticks_per_quarter), 1)
    tracks: list[list[Event]] = [[] for _ in range(len(midi.track_names) + 1)]
    at = 0
    for first, stop in _spans(job, midi):
        for track, tick, order, message in _events(midi, first, stop, division / midi.ticks_per_quarter):
            tracks[track].append((at + tick - first, order, message))
        at += stop - first
    file = mido.MidiFile(ticks_per_beat=division, charset="utf-8")
    for name, events in zip(["", *midi.track_names], tracks, strict=True):
        if events:
            written, now = file.add_track(name or None), 0
            for tick, _, message in sorted(events, key=lambda event: event[:2]):
                written.append(message.copy(time=tick - now))
                now = tick
    file.save(path)


def _spans(job: Job, midi: MidiFile) -> list[list[int]]:
    """The ticks in which the pictured bars are played, joined where they meet."""
    quarters, seconds = piece_of(midi, "").tempo_map
    ticks = np.interp([(one.start, one.end) for one in job.alignment.order], seconds, quarters) * midi.ticks_per_quarter
    onsets = np.append(midi.notes["tick"], 2**62)
    nearest = onsets[np.searchsorted(onsets, ticks - SNAP_QUARTERS * midi.ticks_per_quarter)]
    spans: list[list[int]] = []
    for first, stop in (
        np.where(nearest - ticks < SNAP_QUARTERS * midi.ticks_per_quarter, nearest, np.rint(ticks)).astype(int).tolist()
    ):
        if spans and first <= spans[-1][1] + JOIN_QUARTERS * midi.ticks_per_quarter:
            spans[-1][1] = max(spans[-1][1], stop)
        else:
            spans.append([first, stop])
    return spans


def _events(
    midi: MidiFile, first: int, stop: int, stretch: float
) -> list[tuple[int, int, int, mido.Message | mido.MetaMessage]]:
    """(track, tick, order, message) for one span. Whatever is in force at its start is set there."""
    events = []
    tempos = {max(tick, first): tempo for tick, tempo in [(0, DEFAULT_TEMPO_US), *midi.tempos] if tick < stop}
    events += [
        (0, tick, 1, mido.MetaMessage("set_tempo", tempo=round(tempo * stretch))) for tick, tempo in tempos.items()
    ]
    meters = {max(tick, first): (beats, value) for tick, beats, value in midi.meters if tick < stop}
    events += [
        (0, tick, 1, mido.MetaMessage("time_signature", numerator=beats, denominator=value))
        for tick, (beats, value) in meters.items()
    ]
    settings = {
        (max(tick, first), status, data if status & 0xF0 == CONTROLLER else None): (
            track,
            [status, data, value][: 2 if status & 0xF0 in (PROGRAM, PRESSURE) else 3],
        )
        for tick, track, status, data, value in midi.controls
        if tick < stop
    }
    events += [
        (track + 1, tick, 1 if controller in BANK_SELECT else 2, mido.Message.from_bytes(data))
        for (tick, _, controller), (track, data) in settings.items()
    ]
    pedals = {
        (track, status, controller) for (_, status, controller), (track, _) in settings.items() if controller in PEDALS
    }
    events += [
        (track + 1, stop, 0, mido.Message.from_bytes([status, controller, 0])) for track, status, controller in pedals
    ]
    ticks, ends = midi.notes["tick"], midi.notes["end_tick"]
    held_over = ends > first + midi.ticks_per_quarter / 4
    for tick, end, pitch, velocity, track, channel in midi.notes[
        (ticks < stop) & ((ticks >= first) | held_over)
    ].tolist():
        events.append(
            (track + 1, max(tick, first), 3, mido.Message("note_on", channel=channel, note=pitch, velocity=velocity))
        )
        events.append(
            (track + 1, min(end, stop), 0 if end > tick else 4, mido.Message("note_off", channel=channel, note=pitch))
        )
    return events
