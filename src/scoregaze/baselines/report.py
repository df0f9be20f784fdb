"""Writes the staves and their matches as systems of the result."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scoregaze import result
from scoregaze.aligning.report import OUTLINE_STEPS
from scoregaze.baselines.heads import column_x_px
from scoregaze.baselines.matching import StaffMatch
from scoregaze.baselines.staves import StraightStaff
from scoregaze.notation.score import VALUE_NAMES
from scoregaze.notation.spelling import CLEF_NAMES, natural_pitch, note_name
from scoregaze.reference import Reference
from scoregaze.reference.form import first_full_bar
from scoregaze.vision.vocabulary import LINE_STEPS

LINE_POINTS = 16
BARLINE_LEAD_GAPS = 1.5  # barlines are not detected: one is put this far before its measure's first note


@dataclass(frozen=True)
class ReadStaff:
    staff: StraightStaff
    match: StaffMatch | None
    confidence: float

    @property
    def bars(self) -> range:
        """Of the file's grid."""
        if self.match is None:
            return range(0)
        first, last = self.match.events.bars[self.match.indices[[0, -1]]]
        return range(first, last + 1)


def group(staves: list[ReadStaff]) -> list[list[ReadStaff]]:
    """The article knows no systems. Neighbours that chose the very same measures are reported as one."""
    groups: list[list[ReadStaff]] = []
    for staff in staves:
        if groups and staff.bars and staff.bars == groups[-1][0].bars:
            groups[-1].append(staff)
        else:
            groups.append([staff])
    return groups


@dataclass(frozen=True)
class Reporter:
    reference: Reference
    transposition: int
    to_page: Callable[[np.ndarray], np.ndarray]

    def system(self, members: list[ReadStaff], identifier: str) -> result.System:
        staves = [result.Staff(self._lines(member.staff, LINE_STEPS)) for member in members]
        if not members[0].bars:
            return result.System(staves)
        notes = [note for index, member in enumerate(members) for note in self._notes(member, index)]
        notes.sort(key=lambda note: note.onset)
        for index, note in enumerate(notes):
            note.id = f"{identifier}n{index}"
        measures = self._measures(members)
        return result.System(
            staves,
            start=measures[0].start,
            end=measures[-1].end,
            first_measure=measures[0].number,
            last_measure=measures[-1].number,
            numbering="inferred",
            confidence=round(float(np.mean([member.confidence for member in members])), 3),
            transposition=self.transposition,
            measures=measures,
            notes=notes,
        )

    def _points(self, staff: StraightStaff, xs_px: np.ndarray, steps: np.ndarray | int) -> np.ndarray:
        return self.to_page(staff.point(xs_px, steps)).round(1)

    def _lines(self, staff: StraightStaff, steps: np.ndarray) -> list[list[result.Point]]:
        return self._points(staff, np.linspace(staff.left_px, staff.right_px, LINE_POINTS), steps).tolist()

    def _number(self, bar: int) -> int:
        return bar - first_full_bar(self.reference) + 1

    def _measures(self, members: list[ReadStaff]) -> list[result.Measure]:
        top, bottom = (
            self._points(member.staff, _barlines_px(member), step).tolist()
            for member, step in ((members[0], OUTLINE_STEPS), (members[-1], -OUTLINE_STEPS))
        )
        measures = []
        for index, bar in enumerate(members[0].bars):
            span = self.reference.seconds(self.reference.bar_starts[bar : bar + 2])
            if self._number(bar) == 0:
                span[0] = self.reference.notes["start_sec"][0]
            start, end = span.round(3).tolist()
            outline = [top[index], top[index + 1], bottom[index + 1], bottom[index]]
            measures.append(result.Measure(self._number(bar), 1, outline, start, end, [[start, end]]))
        return measures

    def _notes(self, member: ReadStaff, staff_index: int) -> list[result.Note]:
        match, staff = member.match, member.staff
        assert match is not None
        xs_px = column_x_px(staff, match.columns)
        places = self._points(staff, xs_px, match.steps)
        size = round(float(np.linalg.norm(places[0] - self._points(staff, xs_px, match.steps + 2)[0])), 1)
        alterations = np.clip(match.events.printed_pitches[match.indices] - natural_pitch(match.degrees), -2, 2)
        notes = []
        for index, (x, y) in enumerate(places.tolist()):
            note = match.events.notes[match.indices[index]]
            span = [round(float(note[edge]), 3) for edge in ("start_sec", "end_sec")]
            # The method reads no rhythm, so the value is the nearest to how long the file holds the note.
            halvings = np.log2(4 / max(note["end"] - note["start"], 1e-3))
            notes.append(
                result.Note(
                    id="",
                    x=x,
                    y=y,
                    size=size,
                    staff=staff_index,
                    measure=self._number(int(match.events.bars[match.indices[index]])),
                    clef=CLEF_NAMES[match.clefs[index]],
                    pitch=int(note["pitch"]),
                    name=note_name(int(match.degrees[index]), int(alterations[index])),
                    value=VALUE_NAMES[int(np.clip(round(halvings), 0, len(VALUE_NAMES) - 1))],
                    dotted=False,
                    grace=False,
                    tied=False,
                    onset=span[0],
                    plays=[span],
                    midi=[[int(note[name]) for name in ("track", "tick", "pitch")]],
                )
            )
        return notes


def _barlines_px(member: ReadStaff) -> np.ndarray:
    match, staff = member.match, member.staff
    assert match is not None
    firsts = np.searchsorted(match.events.bars[match.indices], member.bars[1:])
    inner_px = column_x_px(staff, np.sort(match.columns)[firsts]) - BARLINE_LEAD_GAPS * staff.gap_px
    return np.r_[staff.left_px, np.maximum(inner_px, staff.left_px), staff.right_px]
