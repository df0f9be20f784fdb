"""Reads MusicXML, MEI, Humdrum kern and ABC as what a MIDI file would hold, with what only a score says beside it."""

import bisect
import copy
import functools
import io
import itertools
import json
import math
import re
import subprocess
import sys
import zipfile
import zlib
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from scoregaze.reference.abc import split_abc
from scoregaze.reference.midi import CHANNELS, MAX_BYTES, MAX_NOTES, NOTE, MidiError, MidiFile
from scoregaze.reference.model import WRITTEN_NOTE
from scoregaze.repeats import SignedBar, order_of_play

TICKS_PER_QUARTER = 64 * 9 * 5 * 7
TIME_LIMIT_SEC = 120
VELOCITY, DRUM_CHANNEL = 72, 9
TIE_SLACK_QUARTERS = 0.3  # a grace note may come between two tied notes
SHORTEST_BEAT = 64
KINDS = {"xml": r"<score-partwise\b", "mei": r"<mei\b", "humdrum": r"(?m)^\*\*.*kern|^\*\*kern", "abc": r"(?m)^K:"}
NAMES = {"xml": "MusicXML", "mei": "MEI", "humdrum": "kern", "abc": "ABC"}


class _Note(msgspec.Struct):
    start: float
    end: float
    pitch: int
    letter: int
    staff: int
    voice: int
    id: str
    tied: bool
    grace: bool


@dataclass(frozen=True)
class _Bar(SignedBar):
    start: float
    number: int | None
    meter: tuple[int, int]

    @property
    def full(self) -> float:
        return 4 * self.meter[0] / self.meter[1]


class _Listing(msgspec.Struct):
    staves: list[str]
    notes: list[_Note]
    bars: list[_Bar]
    tempos: list[tuple[float, float]]


class ScoreFile(NamedTuple):
    midi: MidiFile  # with a track for each staff
    written: np.ndarray  # of WRITTEN_NOTE
    numbered: np.ndarray  # (2, bars): when each bar starts, and its number, if the score states any


@functools.lru_cache(4)
def read_score_file(data: bytes) -> ScoreFile:
    """Raises `MidiError` with the cause if it cannot be played."""
    listing = _played(_listing(_text(_unzipped(data) if data.startswith(b"PK") else data)))
    notes = [note for note in listing.notes if 0 <= note.pitch < 128]
    if not notes or not listing.bars:
        raise MidiError("the score has no notes")
    if len(notes) > MAX_NOTES:
        raise MidiError(f"the score is over the limit of {MAX_NOTES:,} notes")
    bars = _whole_bars(listing.bars, max(note.end for note in notes))
    tempos = [(_ticks(at), round(60e6 / per_minute)) for at, per_minute in listing.tempos if per_minute > 0]
    meters = [next(same) for _, same in itertools.groupby(map(_meter, bars), lambda meter: meter[1:])]
    sounds = _sounds(notes)
    midi = MidiFile(TICKS_PER_QUARTER, sounds, np.zeros(len(sounds), bool), tempos, meters, [], listing.staves, [])
    written = [
        (one.start, (one.end - one.start) * (not one.grace), one.pitch, one.letter, one.staff, one.voice, one.id)
        for one in notes
    ]
    is_numbered = any(bar.number is not None for bar in listing.bars)
    numbered = np.array([(bar.start, bar.number) for bar, _ in bars if is_numbered], float).reshape(-1, 2).T
    return ScoreFile(midi, np.array(written, WRITTEN_NOTE), numbered)


def _unzipped(data: bytes) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [
                name for name in archive.namelist() if name.endswith((".xml", ".musicxml")) and "META-INF" not in name
            ]
            if "META-INF/container.xml" in archive.namelist():  # an archive may hold each part too
                container = archive.open("META-INF/container.xml").read(MAX_BYTES)
                names.sort(key=lambda name: container.find(name.encode()) % (MAX_BYTES + 1))
            unpacked = archive.open(names[0]).read(MAX_BYTES + 1) if names else b""
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise MidiError("the compressed score is cut off or damaged") from error
    if len(unpacked) > MAX_BYTES:
        raise MidiError(f"the score is over the limit of {MAX_BYTES // 10**6} MB")
    return unpacked


def _text(data: bytes) -> str:
    from charset_normalizer import from_bytes  # slow to import

    return str(from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252", "latin_1"], threshold=1).best() or "")


def _listing(text: str) -> _Listing:
    kind = next((kind for kind, sign in KINDS.items() if re.search(sign, text)), None)
    if kind is None:
        is_timewise = "<score-timewise" in text
        raise MidiError(
            "timewise MusicXML is not read; save it as partwise"
            if is_timewise
            else "not a MIDI, MusicXML, MEI, kern or ABC file"
        )
    if kind in ("xml", "mei") and not re.search(r"</(score-partwise|mei)\s*>", text):
        raise MidiError(f"the {NAMES[kind]} file is cut off")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub(r"(?m)^!!+filter.*\n", "", text) if kind == "humdrum" else text  # these would run Verovio's tools
    if not (tunes := list(filter(None, split_abc(text))) if kind == "abc" else [[text]]):
        raise MidiError("the score has no notes")
    command = [sys.executable, "-P", str(Path(__file__).with_name("score_reader.py")), kind]
    try:
        ran = subprocess.run(
            command, input=json.dumps(tunes).encode(), capture_output=True, timeout=TIME_LIMIT_SEC, check=True
        )
    except subprocess.TimeoutExpired as error:
        raise MidiError(f"the score takes over the limit of {TIME_LIMIT_SEC} seconds to read") from error
    except subprocess.CalledProcessError as error:
        raise MidiError(f"the {NAMES[kind]} file is damaged") from error
    printed = next(line for line in ran.stdout.splitlines() if line.startswith(b'[[{"staves"'))
    return _joined(msgspec.json.decode(printed, type=list[list[_Listing]]))


def _joined(tunes: list[list[_Listing]]) -> _Listing:
    """The tunes one after another, each with its voices together."""
    whole, now = (
        _Listing(max(([name for one in tune for name in one.staves] for tune in tunes), key=len), [], [], []),
        0.0,
    )
    for voices in tunes:
        for index, voice in enumerate(voices):
            for note in voice.notes:
                note.start, note.end, note.staff = note.start + now, note.end + now, note.staff + index
            whole.notes += voice.notes
        whole.bars += [replace(bar, start=bar.start + now) for bar in voices[0].bars]
        whole.tempos += [(at + now, per_minute) for at, per_minute in voices[0].tempos]
        now = max((note.end for voice in voices for note in voice.notes), default=now)
    whole.notes.sort(key=lambda note: note.start)
    return whole


def _played(written: _Listing) -> _Listing:
    """With its repeats and jumps taken. A grace note before a barline goes with the bar after it."""
    starts = [bar.start for bar in written.bars]
    lengths = np.diff(starts, append=max([note.end for note in written.notes] + starts, default=0)).tolist()
    by_bar: dict[int, list[_Note]] = {}
    for note in written.notes:
        by_bar.setdefault(
            max(bisect.bisect(starts, (note.end if note.grace else note.start) + 1e-6) - 1, 0), []
        ).append(note)
    played, now = _Listing(written.staves, [], [], []), 0.0
    for index in order_of_play(written.bars):
        shift, tempo = now - starts[index], bisect.bisect(written.tempos, (starts[index], math.inf))
        played.notes += [
            copy.replace(one, start=one.start + shift, end=one.end + shift) for one in by_bar.get(index, [])
        ]
        played.bars.append(replace(written.bars[index], start=now))
        tempos = written.tempos[max(tempo - 1, 0) : bisect.bisect(written.tempos, (starts[index] + lengths[index], 0))]
        played.tempos += [(max(at + shift, now), per_minute) for at, per_minute in tempos]
        now += lengths[index]
    played.notes.sort(key=lambda note: note.start)
    return played


def _ticks(quarters: float) -> int:
    return max(round(quarters * TICKS_PER_QUARTER), 0)


def _sounds(notes: list[_Note]) -> np.ndarray:
    """Of the MIDI file's NOTE. Tied notes make one."""
    channels = [channel for channel in range(CHANNELS) if channel != DRUM_CHANNEL]
    sounds: list[list[int]] = []
    last: dict[tuple[int, int], list[int]] = {}
    for note in notes:
        held = last.get((note.staff, note.pitch))
        if note.tied and held and held[1] > _ticks(note.start - TIE_SLACK_QUARTERS):
            held[1] = max(held[1], _ticks(note.end))
        else:
            sounds.append(
                [
                    _ticks(note.start),
                    _ticks(note.end),
                    note.pitch,
                    VELOCITY,
                    note.staff,
                    channels[note.staff % len(channels)],
                ]
            )
            last[note.staff, note.pitch] = sounds[-1]
    return np.array(list(map(tuple, sounds)), NOTE)


def _whole_bars(bars: list[_Bar], end: float) -> list[tuple[_Bar, float]]:
    """Each with its length and a number. The halves of a bar that a repeat sign divides are one."""
    whole: list[tuple[_Bar, float]] = []
    for bar, stop in zip(
        bars, [*(bar.start for bar in bars[1:]), max(end, bars[-1].start + bars[-1].full)], strict=True
    ):
        length = stop - bar.start
        if len(whole) > 1 and abs(whole[-1][1] + length - bar.full) < 1e-3:
            whole[-1] = (whole[-1][0], bar.full)
        elif length > 0:
            counted = (whole[-1][0].number or 0) + 1 if whole else int(length >= bar.full)
            whole.append((_Bar(bar.start, counted if bar.number is None else bar.number, bar.meter), length))
    return whole


def _meter(whole: tuple[_Bar, float]) -> tuple[int, int, int]:
    """One that fits the bar's true length, so that a pickup does not shift the grid."""
    bar, length = whole
    if abs(length / bar.full - round(length / bar.full)) < 1e-3 < length / bar.full and bar.meter[1].bit_count() == 1:
        return _ticks(bar.start), *bar.meter
    wholes = Fraction(max(round(length / 4 * SHORTEST_BEAT), 1), SHORTEST_BEAT)
    unit = max(wholes.denominator, 4)
    return _ticks(bar.start), min(int(wholes * unit), 255), unit
