"""Links the pages to their own performance. Nothing is searched, since each sound came from a head."""

from dataclasses import dataclass

import numpy as np

from scoregaze import result
from scoregaze.aligning import report
from scoregaze.notation.performance import TICKS_PER_QUARTER, Performance
from scoregaze.notation.pitches import printed_names
from scoregaze.notation.score import PrintedScore, PrintedSystem
from scoregaze.notation.spelling import note_name
from scoregaze.notation.transcription import Transcription, WrittenNote
from scoregaze.notation.written import as_seen
from scoregaze.reference import Reference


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
            return report.unread_system(system)
        bars, measures = [self.transcribed.transcription.bars[index] for index in indices], []
        bounds_x = np.array([bar.bounds_x for bar in bars])
        for index, bar, outline in zip(indices, bars, report.bar_outlines(system, bounds_x), strict=True):
            passes = self._passes.get(index, [])
            start, end = passes[0] if passes else (None, None)
            confidence = round(bar.confidence, 3)
            measures.append(
                result.Measure(
                    bar.number, bar.count, outline, start, end, passes, confidence, bar.is_flagged, float(bar.quarters)
                )
            )
        notes, unmatched = self._heads(system, indices)
        return result.System(
            report.unread_system(system).staves,
            start=next(measure.start for measure in measures if measure.passes),
            end=max(measure.passes[0][1] for measure in measures if measure.passes),
            first_measure=bars[0].number,
            last_measure=bars[-1].number + bars[-1].count - 1,
            numbering="counted",
            confidence=round(sum(bar.confidence for bar in bars) / len(bars), 3),
            measures=measures,
            notes=notes,
            unmatched=unmatched,
        )

    def _heads(self, system: PrintedSystem, indices: list[int]) -> tuple[list[result.Note], list[result.UnmatchedHead]]:
        """A head that two voices share is one note, with the longer value."""
        bars, written, names = self.transcribed.transcription.bars, as_seen(system.heads), printed_names(system.heads)
        played: dict[int, tuple[int, WrittenNote]] = {}
        for index in indices:
            for event in sorted(
                (one for voice in bars[index].voices for one in voice.events), key=lambda e: e.quarters
            ):
                for note in event.notes:
                    written[note.head] = (event.onset, event.quarters, event.value, event.dots > 0)
                    names[note.head] = note_name(note.degree, note.alteration)
                    played |= {note.head: (index, note)} if index in self._passes else {}
        places = (
            [bars[index].bounds_x[0] for index in indices],
            list[int | None](bars[index].number for index in indices),
        )
        heads, chosen = report.describe_heads(system, names, system.heads["clef"], written, *places), sorted(played)
        reached = [self._performance.heads[played[head][0], head] for head in chosen]
        notes = report.build(
            result.Note,
            heads,
            np.array(chosen, int),
            id=[report.note_id(system, number) for number in range(len(chosen))],
            pitch=[played[head][1].pitch for head in chosen],
            tied=[played[head][1].is_tied for head in chosen],
            onset=[self._seconds[own[0][0]] for own in reached],
            plays=[[[self._seconds[start], self._seconds[sound.end]] for start, sound in own] for own in reached],
            midi=[[own[0][1].identity] for own in reached],
            score_id=[None] * len(chosen),
            voice=[None] * len(chosen),
        )
        self.transcribed.notes.update(zip(((system.page, system.number, head) for head in chosen), notes, strict=True))
        return notes, report.unmatched_heads(system, heads, np.isin(np.arange(len(written)), chosen))
