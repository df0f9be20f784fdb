"""Plays a transcription as it is written, with its repeats, and gives that as a MIDI file."""

import io
import itertools
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import mido

from scoregaze.notation.transcription import Bar, Event, Transcription, Voice
from scoregaze.repeats import order_of_play

TICKS_PER_QUARTER = 64 * 9 * 5 * 7
GRACE_QUARTERS = Fraction(1, 12)
VELOCITY = 72
CHANNELS = [channel for channel in range(16) if channel != 9]  # that one is for drums
# Without a metronome mark or a file, the usual step from note to note takes this long, within these tempos.
USUAL_STEP_SEC = 0.25
SLOWEST, FASTEST = 56, 120

HeadKey = tuple[int, int]  # a bar's index and a head


@dataclass(eq=False)
class Sound:
    start: int  # in ticks
    end: int
    pitch: int
    staff: int

    @property
    def identity(self) -> list[int]:
        """Its track, tick and pitch in the file."""
        return [self.staff + 1, self.start, self.pitch]


class BarPass(NamedTuple):
    bar: int
    start: int  # in ticks
    end: int


class Performance:
    """`heads` has, for each time that a head is reached, the tick and the sound. A tied head shares its sound."""

    def __init__(self, transcription: Transcription) -> None:
        self._transcription = transcription
        self.passes: list[BarPass] = []
        self.heads: dict[HeadKey, list[tuple[int, Sound]]] = {}
        self._sounds: dict[tuple[int, int], list[Sound]] = {}  # by staff and pitch
        now = 0
        for index in order_of_play(transcription.bars):
            bar = transcription.bars[index]
            # A bar that does not add up still takes its meter's time, so that it moves no other.
            quarters = bar.quarters if bar.adds_up else bar.meter.quarters
            self._play(index, bar, now, TICKS_PER_QUARTER * min(quarters, bar.quarters) / bar.quarters)
            self.passes.append(BarPass(index, now, now := now + round(bar.count * quarters * TICKS_PER_QUARTER)))

    def _play(self, index: int, bar: Bar, now: int, quarter_ticks: Fraction | int) -> None:
        timed = sorted((one for voice in bar.voices for one in _timed(voice)), key=lambda one: one[:2])
        for onset, end, event in timed:
            start, stop = (max(now + round(at * quarter_ticks), 0) for at in (onset, end))
            for note in event.notes:
                same = self._sounds.setdefault((event.staff, note.pitch), [])
                # Two voices on one pitch, or two ends of a tie, make one sound.
                if same and (same[-1].start >= start or (note.is_tied and same[-1].end >= start)):
                    same[-1].end = max(same[-1].end, stop)
                else:
                    for held in same[-1:]:
                        held.end = min(held.end, start)
                    same.append(Sound(start, max(stop, start + 1), note.pitch, event.staff))
                reached = self.heads.setdefault((index, note.head), [])
                reached += [(start, same[-1])] * (not reached or reached[-1][0] != start)

    def midi(self) -> bytes:
        """Track 0 has the tempo and meters, and each staff a track after it."""
        file = mido.MidiFile(ticks_per_beat=TICKS_PER_QUARTER)
        file.tracks.append(_track(list(self._conducting())))
        for part, staves in enumerate(self._transcription.parts):
            for staff in staves:
                channel = CHANNELS[staff % len(CHANNELS)]
                name = mido.MetaMessage("track_name", name=f"Part {part + 1}, staff {staff - staves.start + 1}")
                edges = sorted(
                    (tick, velocity, sound.pitch)
                    for sound in itertools.chain(*(own for key, own in self._sounds.items() if key[0] == staff))
                    for tick, velocity in ((sound.start, VELOCITY), (sound.end, 0))
                )
                notes = [
                    (tick, mido.Message("note_on", skip_checks=True, channel=channel, note=pitch, velocity=velocity))
                    for tick, velocity, pitch in edges
                ]
                file.tracks.append(_track([(0, name), *notes]))
        file.save(file=(written := io.BytesIO()))
        return written.getvalue()

    def _conducting(self) -> Iterator[tuple[int, mido.MetaMessage]]:
        """Each bar gets a meter of its true length, so that other programs' barlines fall where the page has them."""
        bars, tempos = self._transcription.bars, _tempos(self._transcription.bars)
        last_meter, last_tempo = None, None
        for index, start, end in self.passes:
            wholes = Fraction(end - start, 4 * TICKS_PER_QUARTER * bars[index].count)
            unit = max(bars[index].meter.unit, wholes.denominator & -wholes.denominator)
            if (meter := (min(max(round(wholes * unit), 1), 255), unit)) != last_meter:
                yield start, mido.MetaMessage("time_signature", numerator=meter[0], denominator=unit)
            if tempos[index] != last_tempo:
                yield start, mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(tempos[index]))
            last_meter, last_tempo = meter, tempos[index]


def _timed(voice: Voice) -> Iterator[tuple[Fraction, Fraction, Event]]:
    """Grace notes are played before the beat."""
    graces = 0
    for event in reversed(voice.events):
        graces = 0 if event.quarters else graces + 1
        onset = event.onset - graces * GRACE_QUARTERS if graces else event.onset
        yield onset, onset + (event.quarters or GRACE_QUARTERS), event


def _track(timed: list[tuple[int, mido.Message]]) -> mido.MidiTrack:
    for (before, _), (tick, message) in itertools.pairwise([(0, timed[0][1]), *timed]):
        message.time = tick - before
    return mido.MidiTrack(message for _, message in timed)


def _tempos(bars: tuple[Bar, ...]) -> list[float]:
    """Quarters a minute in each bar."""
    tempos: list[float] = []
    for index, bar in enumerate(bars):
        given = bar.played_quarters_per_minute or bar.quarters_per_minute
        if given or not (bar.starts_piece or not index):
            tempos.append(given or tempos[-1])
            continue
        piece = [bar, *itertools.takewhile(lambda one: not one.starts_piece, bars[index + 1 :])]
        onsets = [len({event.onset for voice in one.voices for event in voice.events}) for one in piece]
        steps = [float(one.quarters) / count for one, count in zip(piece, onsets, strict=True) if count]
        tempos.append(min(max(round(60 * statistics.median(steps or [1]) / USUAL_STEP_SEC), SLOWEST), FASTEST))
    return tempos
