"""What an alignment with a file has settled, as help for reading the same pages."""

import bisect
import itertools
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from scoregaze.notation.advice import PLAYED_BELIEF, no_advice
from scoregaze.notation.score import PrintedScore, PrintedSystem
from scoregaze.notation.spelling import CLEF_NAMES, spelling_of
from scoregaze.notation.transcription import Bar, Event, Transcription, WrittenNote
from scoregaze.result import Note, Page, UnmatchedHead
from scoregaze.shapes import places

SAME_HEAD_SPACES = 0.6
SAME_BEAT_QUARTERS = 0.01
EARLY_SEC = 0.01
TEMPO_BARS = 4  # on either side, whose median is proof against repeats and rubato
NEW_TEMPO_SHARE = 0.08
TEMPOS = (10, 500)  # in quarters a minute
CLEFS_BY_NAME = {name: degree for degree, name in CLEF_NAMES.items()}


class Advisor:
    """`pages` are the alignment's, one for each of the score's."""

    def __init__(self, score: PrintedScore, pages: list[Page]) -> None:
        self.notes: dict[tuple[int, int, int], Note | UnmatchedHead] = {}  # by page, system and head
        self.advice: dict[PrintedSystem, np.ndarray] = {}
        self._spans = sorted(
            (bar.start, bar.end)
            for page in pages
            for system in page.systems
            for bar in system.measures
            if bar.start is not None and bar.end is not None
        )
        for system in score.systems():
            reported = _reported_heads(system, pages[system.page])
            self.notes |= {(system.page, system.number, head): note for head, note in reported.items()}
            self.advice[system] = _advice(system, reported)

    def renumbered(self, transcription: Transcription) -> Transcription:
        """The bars take the numbers that their notes have in the alignment, and those without notes count on."""
        offsets = []
        for bar in transcription.bars:
            own = (note for *_, note in self._paired(bar))
            offsets.append([note.measure - bar.number for note in own if note and note.measure is not None])
        offset, bars = next(filter(None, offsets), [0])[0], []
        for bar, own_offsets in zip(transcription.bars, offsets, strict=True):
            offset = statistics.mode(own_offsets or [offset])
            bars.append(replace(bar, number=max(bar.number + offset, 0)))
        return replace(transcription, bars=tuple(bars))

    def confirmed(self, transcription: Transcription, onsets_sec: Sequence[float]) -> Transcription:
        """A bar is sure if the file has just its notes. `onsets_sec` are those of all the file's notes, in order."""
        bars = (
            replace(bar, confidence=1) if self._is_played_so(bar, onsets_sec) else bar for bar in transcription.bars
        )
        return replace(transcription, bars=tuple(bars))

    def _is_played_so(self, bar: Bar, onsets_sec: Sequence[float]) -> bool:
        notes = []
        for event, written, note in self._paired(bar):
            if not isinstance(note, Note) or spelling_of(note.name) != (written.degree, written.alteration):
                return False
            if event.quarters and abs((note.beat or 0) - float(event.onset)) > SAME_BEAT_QUARTERS:
                return False
            notes.append(note)
        if not notes:
            return False
        middle = statistics.median(note.onset for note in notes)
        start, end = self._spans[bisect.bisect_left(self._spans, (middle + EARLY_SEC,)) - 1]
        first, stop = (bisect.bisect_left(onsets_sec, edge - EARLY_SEC) for edge in (start, end))
        return stop - first <= len({tuple(one) for note in notes if not note.tied for one in note.midi})

    def timed(self, transcription: Transcription) -> Transcription:
        """Each piece that the file plays takes its tempos."""
        numbers = itertools.accumulate(bar.starts_piece for bar in transcription.bars)
        pieces = itertools.groupby(zip(numbers, transcription.bars, strict=True), lambda pair: pair[0])
        bars = (bar for _, own in pieces for bar in self._timed_piece([bar for _, bar in own]))
        return replace(transcription, bars=tuple(bars))

    def _timed_piece(self, bars: Sequence[Bar]) -> Iterator[Bar]:
        starts = itertools.accumulate((bar.count * bar.quarters for bar in bars), initial=Fraction(0))
        marks = [
            (index, float(start + quarters), seconds)
            for index, (bar, start) in enumerate(zip(bars, starts, strict=False))
            for quarters, seconds in sorted(self._onsets(bar))[:1]
        ]
        steps = [
            (index, 60 * (next_quarters - quarters) / (next_seconds - seconds))
            for (index, quarters, seconds), (_, next_quarters, next_seconds) in itertools.pairwise(marks)
            if next_seconds > seconds
        ]
        indices, tempo = [index for index, _ in steps], 0
        for index, bar in enumerate(bars):
            place = bisect.bisect_left(indices, index)
            if near := steps[max(place - TEMPO_BARS, 0) : place + TEMPO_BARS + 1]:
                usual = round(np.clip(statistics.median(own for _, own in near), *TEMPOS))
                tempo = usual if abs(usual - tempo) > NEW_TEMPO_SHARE * usual else tempo
            yield replace(bar, played_quarters_per_minute=tempo or None)

    def _paired(self, bar: Bar) -> Iterator[tuple[Event, WrittenNote, Note | UnmatchedHead | None]]:
        """Each of its notes, with what the alignment has there."""
        for event in (event for voice in bar.voices for event in voice.events):
            for written in event.notes:
                yield event, written, self.notes.get((bar.page, bar.system, written.head))

    def _onsets(self, bar: Bar) -> list[tuple[Fraction, float]]:
        """Of the notes that the file plays: in the bar's quarters, and in the file's seconds."""
        return [
            (one.onset, note.onset) for one, _, note in self._paired(bar) if one.quarters and isinstance(note, Note)
        ]


def _reported_heads(system: PrintedSystem, page: Page) -> dict[int, Note | UnmatchedHead]:
    """By head, what the alignment has at its place."""
    reported: list[Note | UnmatchedHead] = []
    for one in page.systems:
        reported += [*one.notes, *one.unmatched]
    points = system.head_places()
    if not reported or not len(points):
        return {}
    apart = np.linalg.norm(points[:, None, :2] - places(reported), axis=2)
    nearest = apart.argmin(axis=1)
    is_same = (apart.min(axis=1) < SAME_HEAD_SPACES * points[:, 2]) & (
        apart.argmin(axis=0)[nearest] == np.arange(len(points))
    )
    return {head: reported[nearest[head]] for head in np.flatnonzero(is_same).tolist()}


def _advice(system: PrintedSystem, reported: dict[int, Note | UnmatchedHead]) -> np.ndarray:
    advice = no_advice(system.heads)
    if any(isinstance(note, Note) for note in reported.values()):
        advice["belief"] = 0
    for head, note in reported.items():
        beat, quarters = (note.beat, note.quarters) if note.quarters else (np.nan, np.nan)
        clef = CLEFS_BY_NAME.get(note.clef or "", system.heads["clef"][head])
        belief = max(system.heads["belief"][head], PLAYED_BELIEF * isinstance(note, Note))
        advice[head] = (belief, beat, quarters, *spelling_of(note.name), clef, isinstance(note, Note) and note.tied)
    return advice
