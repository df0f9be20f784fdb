"""Links the pages to their own performance. Nothing is searched, since each sound came from a head."""

from dataclasses import dataclass

import numpy as np

from scoregaze import result
from scoregaze.aligning import report
from scoregaze.notation.performance import TICKS_PER_QUARTER, Performance
from scoregaze.notation.pitches import printed_names
from scoregaze.notation.score import VALUE_NAMES, PrintedScore, PrintedSystem
from scoregaze.notation.spelling import CLEF_NAMES, note_name
from scoregaze.notation.transcription import Transcription
from scoregaze.reference import Reference
from scoregaze.shapes import SMALL_HEAD_SPACES


@dataclass(frozen=True)
class Transcribed:
    """A transcription, and the result's note for each of its heads."""

    transcription: Transcription
    notes: dict[tuple[int, int, int], result.Note]  # by page, system and head


class OwnLinks:
    def __init__(self, transcription: Transcription, performance: Performance, reference: Reference) -> None:
        self.transcribed, self._performance = Transcribed(transcription, {}), performance
        self._bars: dict[tuple[int, int], list[int]] = {}
        for index, bar in enumerate(transcription.bars):
            self._bars.setdefault((bar.page, bar.system), []).append(index)
        ticks = {tick for one in performance.passes for tick in (one.start, one.end)}
        ticks |= {tick for plays in performance.heads.values() for start, sound in plays for tick in (start, sound.end)}
        seconds = reference.seconds(np.array(list(ticks)) / TICKS_PER_QUARTER).round(3).tolist()
        self._seconds = dict(zip(ticks, seconds, strict=True))
        self._passes: dict[int, list[result.Span]] = {}
        for index, start, end in performance.passes:
            self._passes.setdefault(index, []).append([self._seconds[start], self._seconds[end]])

    def pages(self, score: PrintedScore) -> list[list[result.System]]:
        return [list(map(self._system, page.systems)) for page in score.pages]

    def _system(self, system: PrintedSystem) -> result.System:
        indices = self._bars.get((system.page, system.number), [])
        if not any(index in self._passes for index in indices):
            return report.unmatched_system(system, in_brief=False)
        bars, measures = [self.transcribed.transcription.bars[index] for index in indices], []
        bounds_x = np.array([bar.bounds_x for bar in bars])
        for index, bar, outline in zip(indices, bars, report.bar_outlines(system, bounds_x), strict=True):
            passes = self._passes.get(index, [])
            start, end = passes[0] if passes else (None, None)
            confidence = round(bar.confidence, 3)
            measures.append(
                result.Measure(bar.number, bar.count, outline, start, end, passes, confidence, bar.is_flagged)
            )
        points = system.head_places()
        notes = self._notes(system, indices, points)
        is_played = np.isin(np.arange(len(points)), list(notes))
        return result.System(
            report.staves(system),
            start=next(measure.start for measure in measures if measure.passes),
            end=max(measure.passes[0][1] for measure in measures if measure.passes),
            first_measure=bars[0].number,
            last_measure=bars[-1].number + bars[-1].count - 1,
            numbering="counted",
            confidence=round(sum(bar.confidence for bar in bars) / len(bars), 3),
            measures=measures,
            notes=list(notes.values()),
            unmatched=report.unmatched_heads(system, points, printed_names(system.heads), is_played),
        )

    def _notes(self, system: PrintedSystem, indices: list[int], points: np.ndarray) -> dict[int, result.Note]:
        """By head, in the order of the heads. One that two voices share is one note, with the longer value."""
        bars, places, notes = self.transcribed.transcription.bars, points.tolist(), {}
        written = {
            note.head: (index, event, note)
            for index in indices
            if index in self._passes
            for event in sorted((one for voice in bars[index].voices for one in voice.events), key=lambda e: -e.value)
            for note in event.notes
        }
        for number, (head, (index, event, note)) in enumerate(sorted(written.items())):
            reached, (x, y, space) = self._performance.heads[index, head], places[head]
            notes[head] = self.transcribed.notes[system.page, system.number, head] = result.Note(
                id=report.note_id(system, number),
                x=round(x, 1),
                y=round(y, 1),
                size=round(space * (1 if event.quarters else SMALL_HEAD_SPACES), 1),
                staff=bars[index].staves.index(event.staff),
                measure=bars[index].number,
                clef=CLEF_NAMES[system.heads["clef"].item(head)],
                pitch=note.pitch,
                name=note_name(note.degree, note.alteration),
                value=VALUE_NAMES[event.value],
                dotted=event.dots > 0,
                grace=not event.quarters,
                tied=note.is_tied,
                onset=self._seconds[reached[0][0]],
                plays=[[self._seconds[start], self._seconds[sound.end]] for start, sound in reached],
                midi=[reached[0][1].identity],
            )
        return notes
