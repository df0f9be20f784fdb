"""A piece's pages as they are read, with the user's corrections, and with a file's help if there is one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from scoregaze.aligning.advising import Advisor
from scoregaze.app.record import Record
from scoregaze.notation.corrections import BarCorrection, NoteCorrection, corrected, given_meters
from scoregaze.notation.reading import read_score
from scoregaze.notation.rhythm.meters import Meter
from scoregaze.notation.score import PrintedScore
from scoregaze.notation.transcribing import transcribe
from scoregaze.notation.transcription import Transcription
from scoregaze.pipeline import Seen, own_alignment
from scoregaze.problems import SAME_ARRANGEMENT
from scoregaze.reference.performance import Performance
from scoregaze.result import Alignment, Page
from scoregaze.vision.vocabulary import Value

VALUES = dict(zip(("whole", "half", "quarter", "eighth", "sixteenth", "shorter"), Value, strict=False))


@dataclass(frozen=True)
class Reading:
    """It takes most of the time, and no correction but a meter changes it."""

    keys: list[str]  # of its pages, in the order of play
    seen: list[Seen]
    score: PrintedScore
    transcription: Transcription

    @classmethod
    def of(
        cls, record: Record, seen: Mapping[str, Seen], with_file: Mapping[str, Page], file: Performance | None
    ) -> Reading:
        """`with_file` has the pages that the file plays. If there are none, the legible ones are read, as added."""
        keys = sorted(with_file, key=lambda key: with_file[key].start) or [
            key for key, one in seen.items() if not one.detection.problem
        ]
        score = read_score([[seen[key].detection for key in keys]])
        meters = given_meters(score, _bar_corrections(record, keys))
        if not (with_file and file):
            return cls(keys, [seen[key] for key in keys], score, transcribe(score, None, meters))
        advisor = Advisor(score, pages := [with_file[key] for key in keys])
        advice = {
            system: own
            for system, own in advisor.advice.items()
            if (pages[system.page].systems[system.number].closeness or 0) >= SAME_ARRANGEMENT
        }
        transcription = advisor.timed(advisor.renumbered(transcribe(score, advice, meters)))
        onsets_sec = sorted(note[0] for note in file.notes)
        return cls(keys, [seen[key] for key in keys], score, advisor.confirmed(transcription, onsets_sec))

    def alignment(self, record: Record, pins: Mapping[tuple[str, int], int]) -> Alignment:
        """`pins` has the first bar's number of some systems, by page key and index."""
        notes = [
            NoteCorrection(
                self.keys.index(one.page),
                (one.x, one.y),
                one.name,
                VALUES.get(one.value or ""),
                one.dotted,
                one.added,
                one.removed,
                one.triplet,
                one.tied,
            )
            for one in record.heads
            if one.page in self.keys
        ]
        score, transcription = corrected(self.score, self.transcription, notes, _bar_corrections(record, self.keys))
        pinned = [pins.get((self.keys[bar.page], bar.system)) if not bar.place else None for bar in transcription.bars]
        return own_alignment(self.seen, score, _pinned(transcription, pinned))


def _bar_corrections(record: Record, keys: list[str]) -> list[BarCorrection]:
    return [
        BarCorrection(
            keys.index(one.page),
            (one.x, one.y),
            one.key,
            one.meter and Meter(*one.meter),
            one.checked,
            one.repeat_start,
            one.repeat_end,
        )
        for one in record.bars
        if one.page in keys
    ]


def _pinned(transcription: Transcription, numbers: list[int | None]) -> Transcription:
    """The other bars count from the pin before them, or back from the first."""
    pairs = list(zip(transcription.bars, numbers, strict=True))
    offset, bars = next((number - bar.number for bar, number in pairs if number is not None), 0), []
    for bar, number in pairs:
        offset = offset if number is None else number - bar.number
        bars.append(replace(bar, number=max(bar.number + offset, 0)))
    return replace(transcription, bars=tuple(bars))
