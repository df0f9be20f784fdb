"""Writes a decoded line as a system of the result."""

import numpy as np

from scoregaze import result
from scoregaze.decode.bars import Bar
from scoregaze.decode.lines import Line
from scoregaze.decode.notation import CLEF_NAMES, readings
from scoregaze.decode.replays import Replay
from scoregaze.decode.voicing import NO_NOTE, NoteIndex, Voicing, voice
from scoregaze.piece.onsets import Onsets
from scoregaze.piece.spelling import natural_pitch, note_name
from scoregaze.vision.vocabulary import Value

LISTED_HEAD = 0.6  # a head without a note is listed if it is this sure
SMALL_HEAD_SPACES = 0.7
VALUE_NAMES = [value.name.lower() for value in Value]
LINE_STEPS = np.array([4, 2, 0, -2, -4])[:, None]
LINE_POINTS, BRIEF_LINE_POINTS = 24, 7
OUTLINE_STEPS = 6


def unmatched_system(line: Line, in_brief: bool) -> result.System:
    """In brief is for pages of other music, which are most of an album: they get no heads, and coarser lines."""
    if in_brief:
        return result.System(_staves(line, BRIEF_LINE_POINTS))
    degrees, pitches, _ = readings(line.heads)
    names = _names(line.heads, degrees[:, 0], pitches[:, 0])
    return result.System(_staves(line), unmatched=_unmatched(line, _points(line), names, np.zeros(len(names), bool)))


def matched_system(line: Line, bars: list[Bar], index: NoteIndex, replays: list[Replay]) -> result.System:
    voicing = voice(line, bars, index)
    points, names = _points(line), _names(line.heads, voicing.degrees, voicing.pitches)
    measures = _measures(line, bars, index.onsets, replays)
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
        notes=_notes(line, bars, voicing, points, names, index.onsets, replays),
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
        points[mine] = np.c_[centres, np.hypot(*(above - centres).T)]
    return points


def _names(heads: np.ndarray, degrees: np.ndarray, pitches: np.ndarray) -> list[str]:
    alterations = np.clip(pitches - heads["transposition"] - natural_pitch(degrees), -2, 2)
    return [note_name(*spelling) for spelling in zip(degrees.tolist(), alterations.tolist(), strict=True)]


def _unmatched(line: Line, points: np.ndarray, names: list[str], matched: np.ndarray) -> list[result.UnmatchedHead]:
    spare = np.flatnonzero(~matched & (line.heads["belief"] > LISTED_HEAD))
    # A head between two staves is seen from both.
    twice = (
        np.linalg.norm(points[spare, None, :2] - points[matched, :2], axis=2).min(axis=1, initial=np.inf)
        < 0.6 * points[spare, 2]
    )
    listed = zip(spare[~twice].tolist(), points[spare[~twice]].round(1).tolist(), strict=True)
    return [result.UnmatchedHead(x, y, int(line.heads["staff"][head]), names[head]) for head, (x, y, _) in listed]


def _spans(anchors: np.ndarray, spans: np.ndarray, onsets: Onsets, replays: list[Replay]) -> list[list[result.Span]]:
    """Every time that each span (n, 2) is played, in seconds. Its anchor is a struck onset that goes with it."""
    found = [[span] for span in onsets.piece.seconds(spans).round(3).tolist()]
    for replay in replays:
        again = np.flatnonzero(replay.covers(anchors))
        for index, span in zip(
            again.tolist(), onsets.piece.seconds(replay.move(spans[again])).round(3).tolist(), strict=True
        ):
            found[index] = sorted([*found[index], span])
    return found


def _measures(line: Line, bars: list[Bar], onsets: Onsets, replays: list[Replay]) -> list[result.Measure]:
    spans = np.array([(bar.start, bar.end) for bar in bars], float)
    last_before = onsets.starts[np.maximum(np.searchsorted(onsets.starts, spans[:, 1] - 0.01) - 1, 0)]
    anchors = np.array(
        [
            onsets.starts[bar.struck[0]] if len(bar.struck) else before
            for bar, before in zip(bars, last_before, strict=True)
        ]
    )
    xs = np.array([np.linspace(bar.left.x, bar.right.x, 3) for bar in bars])
    top, bottom = (
        line.system.staves[staff].curve.point(line.system.staff_x(staff, xs), step)
        for staff, step in ((0, OUTLINE_STEPS), (-1, -OUTLINE_STEPS))
    )
    outlines = np.concatenate([top, bottom[:, ::-1]], axis=1).round(1).tolist()
    measures = []
    for bar, outline, passes in zip(bars, outlines, _spans(anchors, spans, onsets, replays), strict=True):
        start, end = (None, None) if bar.start is None else passes[0]
        measures.append(
            result.Measure(
                bar.number, 1 if bar.count == 0 else bar.count, outline, start, end, [] if start is None else passes
            )
        )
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
    heads, notes, reached = line.heads[chosen], onsets.notes[voicing.notes[chosen]], voicing.reached[chosen]
    spans = np.c_[reached, np.maximum(notes["end"], reached)]
    behind = [[note] for note in np.c_[notes["track"], notes["tick"], notes["pitch"]].tolist()]
    for head, others in voicing.behind.items():
        index = int(np.searchsorted(chosen, head))
        ornament = onsets.notes[sorted([voicing.notes[head], *others])]
        spans[index, 1] = ornament["end"].max()
        behind[index] = np.c_[ornament["track"], ornament["tick"], ornament["pitch"]].tolist()
    plays = _spans(notes["start"], spans, onsets, replays)
    in_bar = np.searchsorted([bar.left.x for bar in bars[1:]], line.columns_x[heads["column"]]).tolist()
    small = heads["small"] > 0.5
    places = (points[chosen] * np.where(small[:, None], (1, 1, SMALL_HEAD_SPACES), 1)).round(1).tolist()
    traits = zip(
        *(
            part.tolist()
            for part in (
                chosen,
                heads["staff"],
                heads["clef"],
                notes["pitch"],
                heads["value"],
                heads["dotted"],
                small,
                voicing.tied[chosen],
            )
        ),
        strict=True,
    )
    found = []
    for index, (head, staff, clef, pitch, value, dotted, grace, tied) in enumerate(traits):
        x, y, size = places[index]
        found.append(
            result.Note(
                id=f"p{line.page}s{line.number}n{index}",
                x=x,
                y=y,
                size=size,
                staff=staff,
                measure=bars[in_bar[index]].number,
                clef=CLEF_NAMES[clef],
                pitch=pitch,
                name=names[head],
                value=VALUE_NAMES[value],
                dotted=dotted,
                grace=grace,
                tied=tied,
                onset=plays[index][0][0],
                plays=plays[index],
                midi=behind[index],
            )
        )
    return found
