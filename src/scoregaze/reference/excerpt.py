"""Cuts passages out of a MIDI file."""

import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import mido
import numpy as np

from scoregaze.io.inputs import InputFile
from scoregaze.reference.loading import load_midi, reference_of
from scoregaze.reference.midi import (
    CONTROLLER,
    DEFAULT_TEMPO_US,
    KIND_BITS,
    MAX_TICK,
    PRESSURE,
    PROGRAM,
    MidiFile,
)

JOIN_QUARTERS = 0.05
SNAP_QUARTERS = 0.02  # a result's times are rounded to the millisecond
HELD_OVER_QUARTERS = 0.25  # a note from before the passage is struck again if it lasts this far into it
END_OF_EXCLUSIVE = b"\xf7"
PEDALS = (64, 66, 67)
# Bank select, and the numbering and entry of parameters, take their meaning from the messages around them.
SEQUENCED_CONTROLLERS = (0, 32, 6, 38, 96, 97, 98, 99, 100, 101)
# The order of events within a tick.
RELEASES, SETUP, SETTINGS, STRIKES, INSTANT_RELEASES = range(5)


class _Event(NamedTuple):
    tick: int
    order: int
    track: int  # of the new file, whose first has the tempos and meters
    message: mido.Message | mido.MetaMessage


def excerpt(source: InputFile, spans_sec: Sequence[tuple[float, float]]) -> bytes:
    """A file that plays these spans, which are in order of time, one after the other."""
    midi = load_midi(source)
    file = mido.MidiFile(ticks_per_beat=max(round(midi.ticks_per_quarter), 1), charset="utf-8")
    tracks: list[list[_Event]] = [[] for _ in range(len(midi.track_names) + 1)]
    at = since = 0
    for first, stop in _spans(np.array(spans_sec), midi):
        conducting = _conducting(midi, first, stop, file.ticks_per_beat)
        exclusives = _exclusives(midi, since, first, stop)
        for event in (*conducting, *exclusives, *_settings(midi, first, stop), *_notes(midi, first, stop)):
            tracks[event.track].append(event._replace(tick=at + event.tick - first))
        at, since = at + stop - first, stop
    for name, events in zip(["", *midi.track_names], tracks, strict=True):
        if events:
            written, now = file.add_track(name or None), 0
            for event in sorted(events, key=lambda event: (event.tick, event.order)):
                written.append(event.message.copy(time=event.tick - now))
                now = event.tick
    file.save(file=(saved := io.BytesIO()))
    return saved.getvalue()


def _spans(seconds: np.ndarray, midi: MidiFile) -> list[list[int]]:
    """In ticks, and joined where they meet."""
    ticks = reference_of(midi, "").quarters(seconds) * midi.ticks_per_quarter
    snap = SNAP_QUARTERS * midi.ticks_per_quarter
    onsets = np.append(midi.notes["tick"], 2 * MAX_TICK)
    nearest = onsets[np.searchsorted(onsets, ticks - snap)]
    spans: list[list[int]] = []
    for first, stop in np.where(nearest - ticks < snap, nearest, np.rint(ticks)).astype(int).tolist():
        if spans and first <= spans[-1][1] + JOIN_QUARTERS * midi.ticks_per_quarter:
            spans[-1][1] = max(spans[-1][1], stop)
        else:
            spans.append([first, stop])
    return spans


def _conducting(midi: MidiFile, first: int, stop: int, division: int) -> Iterator[_Event]:
    """Whatever is in force at a span's start is set there."""
    tempos = {max(tick, first): tempo for tick, tempo in [(0, DEFAULT_TEMPO_US), *midi.tempos] if tick < stop}
    for tick, tempo in tempos.items():
        stretched = round(tempo * division / midi.ticks_per_quarter)
        yield _Event(tick, SETUP, 0, mido.MetaMessage("set_tempo", tempo=stretched))
    meters = {max(tick, first): (beats, value) for tick, beats, value in midi.meters if tick < stop}
    for tick, (beats, value) in meters.items():
        yield _Event(tick, SETUP, 0, mido.MetaMessage("time_signature", numerator=beats, denominator=value))


def _exclusives(midi: MidiFile, since: int, first: int, stop: int) -> Iterator[_Event]:
    """System exclusive messages, which say among other things which channels are drums. Each is sent once."""
    for tick, data in sorted(midi.exclusives, key=lambda exclusive: exclusive[0]):
        if since <= tick < stop and data.endswith(END_OF_EXCLUSIVE) and data[:-1].isascii():
            yield _Event(max(tick, first), SETUP, 0, mido.Message("sysex", data=data[:-1]))


def _settings(midi: MidiFile, first: int, stop: int) -> Iterator[_Event]:
    """Programs, controllers and bends, in their order: those in force at the start, and all that follow.

    The pedals are lifted at the end.
    """
    kept: dict[object, _Event] = {}
    pedals = set()
    for index, (tick, track, status, *data) in enumerate(control for control in midi.controls if control[0] < stop):
        kind = status & KIND_BITS
        controller = data[0] if kind == CONTROLLER else None
        is_replaceable = tick < first and kind != PROGRAM and controller not in SEQUENCED_CONTROLLERS
        key = (status, controller) if is_replaceable else index
        kept.pop(key, None)
        message = mido.Message.from_bytes([status, *data[: 1 if kind in (PROGRAM, PRESSURE) else 2]])
        kept[key] = _Event(max(tick, first), SETTINGS, track + 1, message)
        if controller in PEDALS:
            pedals.add((track + 1, status, controller))
    yield from kept.values()
    for track, status, controller in sorted(pedals):
        yield _Event(stop, RELEASES, track, mido.Message.from_bytes([status, controller, 0]))


def _notes(midi: MidiFile, first: int, stop: int) -> Iterator[_Event]:
    ticks, held_over = midi.notes["tick"], midi.notes["end_tick"] > first + HELD_OVER_QUARTERS * midi.ticks_per_quarter
    sounding = midi.notes[(ticks < stop) & ((ticks >= first) | held_over)]
    for tick, end, pitch, velocity, track, channel in sounding.tolist():
        key = {"channel": channel, "note": pitch}
        yield _Event(max(tick, first), STRIKES, track + 1, mido.Message("note_on", velocity=velocity, **key))
        order = RELEASES if end > tick else INSTANT_RELEASES
        yield _Event(min(end, stop), order, track + 1, mido.Message("note_off", **key))
