"""Writes a printed system, with what it was linked to, as a system of the result."""

import bisect
import dataclasses
from typing import Any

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
LINE_POINTS = 24
BEAT_DIGITS = 4
OUTLINE_STEPS = 6
OUTLINE_SHARES = np.array([0, 0.5, 1])  # of a bar's width
BEFORE_BARLINE_QUARTERS = 0.01
_VALUE_NAMES = np.array(VALUE_NAMES, object)

Heads = dict[str, np.ndarray]  # by the name of a field of the result, a value for each head of a system


def unread_system(system: PrintedSystem) -> result.System:
    """An ossia, or a system that is neither in the file nor legible by itself."""
    return result.System(_staves(system))


def unmatched_system(bars: list[AlignedBar], written: np.ndarray) -> result.System:
    system = bars[0].system
    heads = describe_heads(system, printed_names(system.heads), system.heads["clef"], written, *_numbers(bars))
    unmatched = unmatched_heads(system, heads, np.zeros(len(written), bool))
    return _system(bars, _measures(bars, [[] for _ in bars]), unmatched=unmatched)


def matched_system(
    bars: list[AlignedBar], written: np.ndarray, links: Links, onsets: Onsets, replays: list[Replay]
) -> result.System:
    system, (names, transposition) = bars[0].system, name_heads(links)
    heads = describe_heads(system, names, links.hypothesis.assumed["clef"], written, *_numbers(bars))
    measures = _measures(bars, _passes(bars, onsets, replays))
    played = [measure.passes[0] for measure in measures if measure.passes]
    matched = _system(
        bars,
        measures,
        start=played[0][0],
        end=max(end for _, end in played),
        transposition=transposition,
        notes=_notes(system, heads, links, onsets, replays),
        unmatched=unmatched_heads(system, heads, links.notes != NO_NOTE),
    )
    for index, staff in enumerate(matched.staves):
        tracks = onsets.notes["track"][links.notes[(links.notes != NO_NOTE) & (system.heads["staff"] == index)]]
        staff.part = (onsets.reference.track_names[np.bincount(tracks).argmax()] or None) if len(tracks) else None
    return matched


def _system(bars: list[AlignedBar], measures: list[result.Measure], **others: Any) -> result.System:
    last = bars[-1]
    return result.System(
        _staves(last.system),
        first_measure=bars[0].number,
        last_measure=None if last.number is None else last.number + max(last.count, 1) - 1,
        numbering=next((bar.numbering for bar in bars if bar.number is not None), None),
        measures=measures,
        **others,
    )


def _staves(system: PrintedSystem) -> list[result.Staff]:
    return [result.Staff(staff.lines(LINE_POINTS).round(1).tolist()) for staff in system.staves]


def _numbers(bars: list[AlignedBar]) -> tuple[list[float], list[int | None]]:
    return [bar.left.x for bar in bars], [bar.number for bar in bars]


def describe_heads(
    system: PrintedSystem,
    names: list[str],
    clefs: np.ndarray,
    written: np.ndarray,
    bars_x: list[float],
    numbers: list[int | None],
) -> Heads:
    """What is printed at each head."""
    heads, (xs, ys, spaces) = system.heads, system.head_places().T
    in_bar, is_small = np.searchsorted(bars_x[1:], system.columns_x[heads["column"]]), written["quarters"] == 0
    return {
        "x": xs.round(1),
        "y": ys.round(1),
        "size": (spaces * np.where(is_small, SMALL_HEAD_SPACES, 1)).round(1),
        "staff": heads["staff"],
        "measure": np.array(numbers, object)[in_bar],
        "clef": np.array([CLEF_NAMES[clef] for clef in clefs.tolist()], object),
        "name": np.array(names, object),
        "value": _VALUE_NAMES[written["value"]],
        "dotted": written["dotted"],
        "grace": is_small,
        "tied": heads["tied"] > 0.5,
        "beat": written["beat"].round(BEAT_DIGITS),
        "quarters": written["quarters"].round(BEAT_DIGITS),
    }


def build[Head: (result.Note, result.UnmatchedHead)](
    kind: type[Head], heads: Heads, chosen: np.ndarray, **others: list[Any]
) -> list[Head]:
    by_field = {name: own[chosen].tolist() for name, own in heads.items()} | others
    return list(map(kind, *(by_field[field.name] for field in dataclasses.fields(kind)), strict=True))


def unmatched_heads(system: PrintedSystem, heads: Heads, matched: np.ndarray) -> list[result.UnmatchedHead]:
    spare, points = np.flatnonzero(~matched & (system.heads["belief"] > LISTED_HEAD)), np.c_[heads["x"], heads["y"]]
    apart = np.linalg.norm(points[spare, None] - points[matched], axis=2).min(axis=1, initial=np.inf)
    spare = spare[apart >= SAME_HEAD_SPACES * heads["size"][spare]]
    ids = [f"p{system.page}s{system.number}u{index}" for index in range(len(spare))]
    return build(result.UnmatchedHead, heads, spare, id=ids)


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


def _passes(bars: list[AlignedBar], onsets: Onsets, replays: list[Replay]) -> list[list[result.Span]]:
    spans = np.array([(bar.start, bar.end) for bar in bars], float)
    anchors = np.maximum(np.searchsorted(onsets.starts, spans[:, 1] - BEFORE_BARLINE_QUARTERS) - 1, 0)
    anchors[[bool(len(bar.struck)) for bar in bars]] = [bar.struck[0] for bar in bars if len(bar.struck)]
    passes = _spans(onsets.starts[anchors], spans, onsets, replays)
    return [[] if bar.start is None else own for bar, own in zip(bars, passes, strict=True)]


def _measures(bars: list[AlignedBar], passes: list[list[result.Span]]) -> list[result.Measure]:
    outlines = bar_outlines(bars[0].system, np.array([(bar.left.x, bar.right.x) for bar in bars]))
    return [
        result.Measure(bar.number, max(bar.count, 1), outline, start, end, own, quarters=bar.quarters)
        for bar, outline, own in zip(bars, outlines, passes, strict=True)
        for start, end in [own[0] if own else (None, None)]
    ]


def _notes(
    system: PrintedSystem, heads: Heads, links: Links, onsets: Onsets, replays: list[Replay]
) -> list[result.Note]:
    chosen = np.flatnonzero(links.notes != NO_NOTE)
    notes = onsets.notes.take(links.notes[chosen])
    spans = np.column_stack([links.reached[chosen], np.maximum(notes["end"], links.reached[chosen])])
    behind = [[note] for note in _identities(notes)]
    for head, others in links.behind.items():
        index, ornament = np.searchsorted(chosen, head), onsets.notes.take(sorted([links.notes[head], *others]))
        spans[index, 1], behind[index] = ornament["end"].max(), _identities(ornament)
    written = onsets.reference.written_at(notes, links.reached[chosen]) if len(onsets.reference.written) else None
    plays = _spans(notes["start"], spans, onsets, replays)
    return build(
        result.Note,
        heads | {"tied": links.tied},
        chosen,
        id=[note_id(system, index) for index in range(len(chosen))],
        pitch=notes["pitch"].tolist(),
        onset=[spans[0][0] for spans in plays],
        plays=plays,
        midi=behind,
        score_id=[None] * len(chosen) if written is None else written["id"].tolist(),
        voice=[None] * len(chosen) if written is None else written["voice"].tolist(),
    )


def _identities(notes: np.ndarray) -> list[list[int]]:
    return np.column_stack([notes["track"], notes["tick"], notes["pitch"]]).tolist()
