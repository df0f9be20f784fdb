"""Writes a printed system, with what it was linked to, as a system of the result."""

import bisect
import dataclasses

import numpy as np

from scoregaze import result
from scoregaze.aligning.bars.replays import Replay
from scoregaze.aligning.bars.stretches import AlignedBar
from scoregaze.aligning.notes.links import Links
from scoregaze.aligning.notes.names import name_heads
from scoregaze.notation.pitches import printed_names
from scoregaze.notation.score import VALUE_NAMES, PrintedSystem
from scoregaze.notation.spelling import CLEF_NAMES
from scoregaze.reference.onsets import NO_NOTE, Onsets
from scoregaze.shapes import SMALL_HEAD_SPACES

LISTED_HEAD = 0.6  # a head without a note is listed if it is this sure
SAME_HEAD_SPACES = 0.6  # a head between two staves is seen from both
LINE_POINTS, BRIEF_LINE_POINTS = 24, 7
OUTLINE_STEPS = 6
OUTLINE_SHARES = np.array([0, 0.5, 1])  # of a bar's width
BEFORE_BARLINE_QUARTERS = 0.01


def unmatched_system(system: PrintedSystem, in_brief: bool) -> result.System:
    """In brief is for pages of other music, which are most of an album: they get no heads, and coarser lines."""
    if in_brief:
        return result.System(staves(system, BRIEF_LINE_POINTS))
    names = printed_names(system.heads)
    return result.System(
        staves(system), unmatched=unmatched_heads(system, system.head_places(), names, np.zeros(len(names), bool))
    )


def matched_system(
    system: PrintedSystem, bars: list[AlignedBar], links: Links, onsets: Onsets, replays: list[Replay]
) -> result.System:
    points, (names, transposition) = system.head_places(), name_heads(links)
    measures = _measures(system, bars, onsets, replays)
    played = [measure for measure in measures if measure.passes]
    last = measures[-1]
    return result.System(
        staves(system),
        start=played[0].start,
        end=max(measure.passes[0][1] for measure in played),
        first_measure=measures[0].number,
        last_measure=None if last.number is None or last.count is None else last.number + last.count - 1,
        numbering=next((bar.numbering for bar in bars if bar.number is not None), None),
        transposition=transposition,
        measures=measures,
        notes=_notes(system, bars, links, points, names, onsets, replays),
        unmatched=unmatched_heads(system, points, names, links.notes != NO_NOTE),
    )


def staves(system: PrintedSystem, points: int = LINE_POINTS) -> list[result.Staff]:
    return [result.Staff(staff.lines(points).round(1).tolist()) for staff in system.staves]


def unmatched_heads(
    system: PrintedSystem, points: np.ndarray, names: list[str], matched: np.ndarray
) -> list[result.UnmatchedHead]:
    spare = np.flatnonzero(~matched & (system.heads["belief"] > LISTED_HEAD))
    apart = np.linalg.norm(points[spare, None, :2] - points[matched, :2], axis=2).min(axis=1, initial=np.inf)
    twice = apart < SAME_HEAD_SPACES * points[spare, 2]
    listed = zip(spare[~twice].tolist(), points[spare[~twice]].round(1).tolist(), strict=True)
    return [result.UnmatchedHead(x, y, int(system.heads["staff"][head]), names[head]) for head, (x, y, _) in listed]


def _spans(anchors: np.ndarray, spans: np.ndarray, onsets: Onsets, replays: list[Replay]) -> list[list[result.Span]]:
    """Every time that each span (n, 2) is played, in seconds. Its anchor is a struck onset that goes with it."""
    found = [[span] for span in onsets.reference.seconds(spans).round(3).tolist()]
    first, last = anchors.min(initial=np.inf), anchors.max(initial=0)
    for replay in (replay for replay in replays if replay.overlaps(first, last)):
        again = np.flatnonzero(replay.covers(anchors))
        moved = onsets.reference.seconds(replay.move(spans[again])).round(3)
        for index, span in zip(again.tolist(), moved.tolist(), strict=True):
            bisect.insort(found[index], span)
    return found


def note_id(system: PrintedSystem, index: int) -> str:
    return f"p{system.page}s{system.number}n{index}"


def bar_outlines(system: PrintedSystem, bounds_x: np.ndarray) -> list[list[result.Point]]:
    """`bounds_x` is (bars, 2)."""
    xs = bounds_x @ [1 - OUTLINE_SHARES, OUTLINE_SHARES]
    top, bottom = (
        system.staves[staff].curve.point(system.staves[staff].staff_x(xs), step)
        for staff, step in ((0, OUTLINE_STEPS), (-1, -OUTLINE_STEPS))
    )
    return np.concatenate([top, bottom[:, ::-1]], axis=1).round(1).tolist()


def _measures(
    system: PrintedSystem, bars: list[AlignedBar], onsets: Onsets, replays: list[Replay]
) -> list[result.Measure]:
    spans = np.array([(bar.start, bar.end) for bar in bars], float)
    anchors = np.maximum(np.searchsorted(onsets.starts, spans[:, 1] - BEFORE_BARLINE_QUARTERS) - 1, 0)
    anchors[[bool(len(bar.struck)) for bar in bars]] = [bar.struck[0] for bar in bars if len(bar.struck)]
    outlines = bar_outlines(system, np.array([(bar.left.x, bar.right.x) for bar in bars]))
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
    system: PrintedSystem,
    bars: list[AlignedBar],
    links: Links,
    points: np.ndarray,
    names: list[str],
    onsets: Onsets,
    replays: list[Replay],
) -> list[result.Note]:
    chosen = np.flatnonzero(links.notes != NO_NOTE)
    heads, notes = system.heads.take(chosen), onsets.notes.take(links.notes[chosen])
    spans = np.column_stack([links.reached[chosen], np.maximum(notes["end"], links.reached[chosen])])
    behind = [[note] for note in _identities(notes)]
    for head, others in links.behind.items():
        index, ornament = np.searchsorted(chosen, head), onsets.notes.take(sorted([links.notes[head], *others]))
        spans[index, 1], behind[index] = ornament["end"].max(), _identities(ornament)
    plays, small = _spans(notes["start"], spans, onsets, replays), heads["small"] > 0.5
    in_bar = np.searchsorted([bar.left.x for bar in bars[1:]], system.columns_x[heads["column"]])
    xs, ys, spaces = points[chosen].T
    by_field = {
        "id": [note_id(system, index) for index in range(len(heads))],
        "x": xs.round(1).tolist(),
        "y": ys.round(1).tolist(),
        "size": (spaces * np.where(small, SMALL_HEAD_SPACES, 1)).round(1).tolist(),
        "staff": heads["staff"].tolist(),
        "measure": [bars[index].number for index in in_bar.tolist()],
        "clef": [CLEF_NAMES[clef] for clef in links.hypothesis.assumed["clef"][chosen].tolist()],
        "pitch": notes["pitch"].tolist(),
        "name": [names[head] for head in chosen.tolist()],
        "value": [VALUE_NAMES[value] for value in heads["value"].tolist()],
        "dotted": heads["dotted"].tolist(),
        "grace": small.tolist(),
        "tied": links.tied[chosen].tolist(),
        "onset": [spans[0][0] for spans in plays],
        "plays": plays,
        "midi": behind,
    }
    return list(map(result.Note, *(by_field[field.name] for field in dataclasses.fields(result.Note))))


def _identities(notes: np.ndarray) -> list[list[int]]:
    return np.column_stack([notes["track"], notes["tick"], notes["pitch"]]).tolist()
