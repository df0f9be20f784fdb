"""Writes a decoded line as a system of the result."""

import bisect
import dataclasses

import numpy as np

from scoregaze import result
from scoregaze.aligning.bars import Bar
from scoregaze.aligning.lines import Line
from scoregaze.aligning.readings import plain_degrees, plain_pitches
from scoregaze.aligning.replays import Replay
from scoregaze.aligning.voicing import Voicing
from scoregaze.notation.spelling import CLEF_NAMES, natural_pitch, note_name
from scoregaze.reference.onsets import NO_NOTE, Onsets
from scoregaze.shapes import SMALL_HEAD_SPACES
from scoregaze.vision.vocabulary import LINE_STEPS, Value

LISTED_HEAD = 0.6  # a head without a note is listed if it is this sure
SAME_HEAD_SPACES = 0.6  # a head between two staves is seen from both
VALUE_NAMES = [value.name.lower() for value in Value]
LINE_POINTS, BRIEF_LINE_POINTS = 24, 7
OUTLINE_STEPS = 6
OUTLINE_SHARES = np.array([0, 0.5, 1])  # of a bar's width
BEFORE_BARLINE_QUARTERS = 0.01


def unmatched_system(line: Line, in_brief: bool) -> result.System:
    """In brief is for pages of other music, which are most of an album: they get no heads, and coarser lines."""
    if in_brief:
        return result.System(_staves(line, BRIEF_LINE_POINTS))
    names = _names(line.heads, plain_degrees(line.heads), plain_pitches(line.heads))
    return result.System(_staves(line), unmatched=_unmatched(line, _points(line), names, np.zeros(len(names), bool)))


def matched_system(
    line: Line, bars: list[Bar], voicing: Voicing, onsets: Onsets, replays: list[Replay]
) -> result.System:
    points, names = _points(line), _names(line.heads, voicing.degrees, voicing.pitches)
    measures = _measures(line, bars, onsets, replays)
    played = [measure for measure in measures if measure.passes]
    last = measures[-1]
    return result.System(
        _staves(line),
        start=played[0].start,
        end=max(measure.passes[0][1] for measure in played),
        first_measure=measures[0].number,
        last_measure=None if last.number is None or last.count is None else last.number + last.count - 1,
        numbering=next((bar.numbering for bar in bars if bar.number is not None), None),
        transposition=int(line.heads["transposition"][line.heads["staff"].argmin()]) if len(line.heads) else 0,
        measures=measures,
        notes=_notes(line, bars, voicing, points, names, onsets, replays),
        unmatched=_unmatched(line, points, names, voicing.notes != NO_NOTE),
    )


def _staves(line: Line, points: int = LINE_POINTS) -> list[result.Staff]:
    return [result.Staff(staff.line(LINE_STEPS, points).round(1).tolist()) for staff in line.system.staves]


def _points(line: Line) -> np.ndarray:
    """(heads, 3): where each head is in the picture, and the staff space there."""
    points = np.zeros((len(line.heads), 3))
    for index, staff in enumerate(line.system.staves):
        mine = line.heads["staff"] == index
        centres, above = staff.curve.point(line.heads["own_x"][mine], line.heads["step"][mine] + np.array([[0], [2]]))
        points[mine, :2], points[mine, 2] = centres, np.hypot(*(above - centres).T)
    return points


def _names(heads: np.ndarray, degrees: np.ndarray, pitches: np.ndarray) -> list[str]:
    alterations = np.clip(pitches - heads["transposition"] - natural_pitch(degrees), -2, 2)
    return list(map(note_name, degrees.tolist(), alterations.tolist()))


def _unmatched(line: Line, points: np.ndarray, names: list[str], matched: np.ndarray) -> list[result.UnmatchedHead]:
    spare = np.flatnonzero(~matched & (line.heads["belief"] > LISTED_HEAD))
    apart = np.linalg.norm(points[spare, None, :2] - points[matched, :2], axis=2).min(axis=1, initial=np.inf)
    twice = apart < SAME_HEAD_SPACES * points[spare, 2]
    listed = zip(spare[~twice].tolist(), points[spare[~twice]].round(1).tolist(), strict=True)
    return [result.UnmatchedHead(x, y, int(line.heads["staff"][head]), names[head]) for head, (x, y, _) in listed]


def _spans(anchors: np.ndarray, spans: np.ndarray, onsets: Onsets, replays: list[Replay]) -> list[list[result.Span]]:
    """Every time that each span (n, 2) is played, in seconds. Its anchor is a struck onset that goes with it."""
    found = [[span] for span in onsets.reference.seconds(spans).round(3).tolist()]
    for replay in replays:
        again = np.flatnonzero(replay.covers(anchors))
        moved = onsets.reference.seconds(replay.move(spans[again])).round(3)
        for index, span in zip(again.tolist(), moved.tolist(), strict=True):
            bisect.insort(found[index], span)
    return found


def _measures(line: Line, bars: list[Bar], onsets: Onsets, replays: list[Replay]) -> list[result.Measure]:
    spans = np.array([(bar.start, bar.end) for bar in bars], float)
    anchors = np.maximum(np.searchsorted(onsets.starts, spans[:, 1] - BEFORE_BARLINE_QUARTERS) - 1, 0)
    anchors[[bool(len(bar.struck)) for bar in bars]] = [bar.struck[0] for bar in bars if len(bar.struck)]
    xs = np.array([(bar.left.x, bar.right.x) for bar in bars]) @ [1 - OUTLINE_SHARES, OUTLINE_SHARES]
    top, bottom = (
        line.system.staves[staff].curve.point(line.system.staff_x(staff, xs), step)
        for staff, step in ((0, OUTLINE_STEPS), (-1, -OUTLINE_STEPS))
    )
    outlines = np.concatenate([top, bottom[:, ::-1]], axis=1).round(1).tolist()
    measures = []
    for bar, outline, passes in zip(
        bars, outlines, _spans(onsets.starts[anchors], spans, onsets, replays), strict=True
    ):
        count = 1 if bar.count == 0 else bar.count
        if bar.start is None:
            measures.append(result.Measure(bar.number, count, outline, None, None, []))
        else:
            measures.append(result.Measure(bar.number, count, outline, passes[0][0], passes[0][1], passes))
    return measures


def _notes(
    line: Line,
    bars: list[Bar],
    voicing: Voicing,
    points: np.ndarray,
    names: list[str],
    onsets: Onsets,
    replays: list[Replay],
) -> list[result.Note]:
    chosen = np.flatnonzero(voicing.notes != NO_NOTE)
    heads, notes = line.heads.take(chosen), onsets.notes.take(voicing.notes[chosen])
    spans = np.column_stack([voicing.reached[chosen], np.maximum(notes["end"], voicing.reached[chosen])])
    behind = [[note] for note in _identities(notes)]
    for head, others in voicing.behind.items():
        index, ornament = np.searchsorted(chosen, head), onsets.notes.take(sorted([voicing.notes[head], *others]))
        spans[index, 1], behind[index] = ornament["end"].max(), _identities(ornament)
    plays, small = _spans(notes["start"], spans, onsets, replays), heads["small"] > 0.5
    in_bar = np.searchsorted([bar.left.x for bar in bars[1:]], line.columns_x[heads["column"]])
    xs, ys, spaces = points[chosen].T
    by_field = {
        "id": [f"p{line.page}s{line.number}n{index}" for index in range(len(heads))],
        "x": xs.round(1).tolist(),
        "y": ys.round(1).tolist(),
        "size": (spaces * np.where(small, SMALL_HEAD_SPACES, 1)).round(1).tolist(),
        "staff": heads["staff"].tolist(),
        "measure": [bars[index].number for index in in_bar.tolist()],
        "clef": [CLEF_NAMES[clef] for clef in heads["clef"].tolist()],
        "pitch": notes["pitch"].tolist(),
        "name": [names[head] for head in chosen.tolist()],
        "value": [VALUE_NAMES[value] for value in heads["value"].tolist()],
        "dotted": heads["dotted"].tolist(),
        "grace": small.tolist(),
        "tied": voicing.tied[chosen].tolist(),
        "onset": [spans[0][0] for spans in plays],
        "plays": plays,
        "midi": behind,
    }
    return list(map(result.Note, *(by_field[field.name] for field in dataclasses.fields(result.Note))))


def _identities(notes: np.ndarray) -> list[list[int]]:
    return np.column_stack([notes["track"], notes["tick"], notes["pitch"]]).tolist()
