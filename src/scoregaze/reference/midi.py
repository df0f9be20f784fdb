"""Reads Standard MIDI Files as tolerantly as players do."""

import operator
import struct
from dataclasses import dataclass, field

import numpy as np

from scoregaze.reference.drums import Exclusive, find_drums

MAX_BYTES = 32_000_000
MAX_NOTES = 500_000
MAX_TICK = 2**48
FORGIVEN_BYTES = 16  # a file may lack this much of its end, as when its end-of-track mark is gone
CHANNELS = 16
DEFAULT_TEMPO_US = 500_000

NOTE = np.dtype(
    [("tick", "i8"), ("end_tick", "i8"), ("pitch", "i2"), ("velocity", "i2"), ("track", "i4"), ("channel", "i2")]
)
NOTE_OFF, NOTE_ON, CONTROLLER, PROGRAM, PRESSURE, SYSEX, ESCAPE, META = 0x80, 0x90, 0xB0, 0xC0, 0xD0, 0xF0, 0xF7, 0xFF
KIND_BITS, CHANNEL_BITS = 0xF0, 0x0F  # of a status byte
TRACK_NAME, END_OF_TRACK, TEMPO, METER = 0x03, 0x2F, 0x51, 0x58
BANK_SELECT = 0
NAME_BYTES = 4096  # of the track names, by which their encoding is told
NAME_ENCODINGS = ["latin_1", "cp932", "cp1252"]  # besides UTF-8, the likeliest first; cp932 is Shift-JIS
SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
DROP_FRAME_RATES = {29: 29.97}
HEADER_BYTES, CHUNK_HEADER_BYTES = 14, 8
OPEN = -1


class MidiError(ValueError):
    """The bytes cannot be played. The message gives the cause."""


@dataclass
class MidiFile:
    ticks_per_quarter: float
    notes: np.ndarray  # of NOTE, in order of time; drums included
    is_drum: np.ndarray  # for each note
    tempos: list[tuple[int, int]]  # (tick, microseconds a quarter)
    meters: list[tuple[int, int, int]]  # (tick, beats, beat value)
    controls: list[tuple[int, int, int, int, int]]  # (tick, track, status, data, data): controllers, programs, bends
    track_names: list[str]
    exclusives: list[Exclusive]


@dataclass
class _Events:
    notes: list[list[int]] = field(default_factory=list)
    tempos: list[tuple[int, int]] = field(default_factory=list)
    meters: list[tuple[int, int, int]] = field(default_factory=list)
    controls: list[tuple[int, int, int, int, int]] = field(default_factory=list)
    exclusives: list[Exclusive] = field(default_factory=list)
    track_names: list[bytes] = field(default_factory=list)
    last_tick: int = 0


def read_midi(data: bytes) -> MidiFile:
    start = data.find(b"MThd")
    if start < 0:
        raise MidiError("not a MIDI file")
    if len(data) < start + HEADER_BYTES:
        raise MidiError("the MIDI file is cut off")
    layout, track_count, division = struct.unpack_from(">HHH", data, start + CHUNK_HEADER_BYTES)
    in_frames = division >= 0x8000  # SMPTE time: its ticks are seconds, and say nothing of beats
    ticks_per_quarter = _ticks_per_sec(division) * DEFAULT_TEMPO_US / 1e6 if in_frames else division
    if not ticks_per_quarter:
        raise MidiError("the MIDI file is damaged: it has no time division")
    events, position = _Events(), start + HEADER_BYTES
    while (position := data.find(b"MTrk", position)) >= 0:
        # The tracks of type 2 are played one after the other.
        tick = events.last_tick if layout == 2 else 0
        position = _read_track(data, position, tick, events, is_last=len(events.track_names) + 1 >= track_count)
    if not events.track_names:
        raise MidiError("the MIDI file is cut off")
    if events.last_tick > MAX_TICK:
        raise MidiError("the MIDI file is damaged: its times are impossibly long")
    notes = np.array(list(map(tuple, events.notes)), NOTE)
    notes = notes[np.argsort(notes["tick"], kind="stable")]
    _close_open_notes(notes, max(round(ticks_per_quarter), 1))
    by_tick = operator.itemgetter(0)
    tempos, meters = ([], []) if in_frames else (sorted(events.tempos, key=by_tick), sorted(events.meters, key=by_tick))
    controls = sorted(events.controls, key=by_tick)
    banks = [
        (tick, status & CHANNEL_BITS, bank)
        for tick, _, status, controller, bank in controls
        if controller == BANK_SELECT and status & KIND_BITS == CONTROLLER
    ]
    is_drum = find_drums(notes, events.exclusives, banks)
    names = _decoded(events.track_names)
    return MidiFile(ticks_per_quarter, notes, is_drum, tempos, meters, controls, names, events.exclusives)


def _decoded(names: list[bytes]) -> list[str]:
    """The standard names no encoding. One program wrote all the names, so they are judged together."""
    try:
        return [name.decode() for name in names]
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes  # slow to import, and seldom needed

        sample = b" ".join(name for name in names if not name.isascii())[:NAME_BYTES]
        chaos = {
            one: fit.chaos for one in NAME_ENCODINGS for fit in from_bytes(sample, cp_isolation=[one], threshold=1)
        }
        encoding = min(chaos, key=chaos.__getitem__, default=NAME_ENCODINGS[0])
        return [name.decode(encoding, "replace") for name in names]


def _ticks_per_sec(division: int) -> float:
    negated_rate, ticks_per_frame = struct.unpack("bB", division.to_bytes(2))
    return DROP_FRAME_RATES.get(-negated_rate, -negated_rate) * ticks_per_frame


def _read_track(data: bytes, start: int, tick: int, events: _Events, is_last: bool) -> int:
    """Reads the chunk at `start` into `events`, and returns where it ended."""
    body = start + CHUNK_HEADER_BYTES
    stated_end = body + int.from_bytes(data[start + 4 : body], "big")
    # A stated length counts only if a track follows it. Otherwise the end-of-track mark decides.
    end = stated_end if data[stated_end : stated_end + 4] == b"MTrk" else len(data)
    position, status, track, notes = body, 0, len(events.track_names), events.notes
    sounding: dict[int, list[list[int]]] = {}
    events.track_names.append(b"")
    ended = False
    try:
        while position < end and not ended:
            delta = data[position]
            position += 1
            if delta > 0x7F:
                delta, position = _quantity(data, position - 1)
            tick += delta
            byte = data[position]
            if byte >= SYSEX:  # running status outlives these, whatever the standard says
                position, ended = _read_system_event(data, position, tick, events)
                continue
            if byte > 0x7F:
                status = byte
                position += 1
            if NOTE_OFF <= status < NOTE_ON + CHANNELS:
                pitch, velocity = data[position] & 0x7F, data[position + 1]
                key = (status & CHANNEL_BITS) << 7 | pitch
                if velocity and status >= NOTE_ON:
                    note = [tick, OPEN, pitch, min(velocity, 0x7F), track, status & CHANNEL_BITS]
                    notes.append(note)
                    sounding.setdefault(key, []).append(note)
                    if len(notes) > MAX_NOTES:
                        raise MidiError(f"the MIDI file is over the limit of {MAX_NOTES:,} notes")
                elif held := sounding.get(key):
                    # Two voices may hold one key, and release it in order. A third means that releases are missing.
                    del held[:-2]
                    held.pop(0)[1] = tick
            elif PROGRAM <= status < PRESSURE + CHANNELS:
                events.controls.append((tick, track, status, data[position] & 0x7F, 0))
                position -= 1
            elif status >= CONTROLLER and data[position] < 0x80:
                events.controls.append((tick, track, status, data[position], min(data[position + 1], 0x7F)))
            position += 2
    except IndexError:
        position = len(data)
    if not ended and position >= len(data) and (stated_end - len(data) > FORGIVEN_BYTES or not is_last):
        raise MidiError("the MIDI file is cut off")
    events.last_tick = max(events.last_tick, tick)
    return min(position, end)


def _read_system_event(data: bytes, position: int, tick: int, events: _Events) -> tuple[int, bool]:
    """Returns where the event ends, and whether the track does."""
    if data[position] in (SYSEX, ESCAPE):
        length, position = _quantity(data, position + 1)
        events.exclusives.append((tick, data[position : position + length].removeprefix(b"\xf0")))
        return position + length, False
    if data[position] != META:
        return position + 1 + SYSTEM_DATA_BYTES.get(data[position], 0), False
    kind = data[position + 1]
    length, position = _quantity(data, position + 2)
    body = data[position : position + length]
    if kind == TEMPO and len(body) == 3 and any(body):
        events.tempos.append((tick, int.from_bytes(body, "big")))
    elif kind == METER and len(body) >= 2 and body[0] and body[1] <= 6:
        events.meters.append((tick, body[0], 2 ** body[1]))
    elif kind == TRACK_NAME and not events.track_names[-1]:
        events.track_names[-1] = body.strip(b"\0 ")
    return position + length, kind == END_OF_TRACK


def _quantity(data: bytes, position: int) -> tuple[int, int]:
    value = 0
    for offset in range(5):
        byte = data[position + offset]
        value = value << 7 | byte & 0x7F
        if byte < 0x80:
            return value, position + offset + 1
    raise MidiError("the MIDI file is damaged")


def _close_open_notes(notes: np.ndarray, quarter_ticks: int) -> None:
    """A note that is never released lasts until its track next strikes one."""
    for track in np.unique(notes["track"][notes["end_tick"] == OPEN]):
        mine = np.flatnonzero(notes["track"] == track)
        ticks = np.append(notes["tick"][mine], notes["tick"][mine[-1]] + quarter_ticks)
        unreleased = mine[notes["end_tick"][mine] == OPEN]
        notes["end_tick"][unreleased] = ticks[np.searchsorted(ticks, notes["tick"][unreleased], "right")]
