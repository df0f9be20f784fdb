"""Reads the signs that belong to a whole bar: its meter, ending, number, metronome mark, rest count and jumps."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from scoregaze.notation.rhythm.meters import Meter, sign_beliefs
from scoregaze.notation.rhythm.search import PLAIN, QUARTER_TICKS, ticks
from scoregaze.notation.score import Barline, PrintedSystem
from scoregaze.repeats import Jump
from scoregaze.vision.vocabulary import Kind, Value

SIGN_BELIEF = 0.5
METER_BELIEF = 0.3  # on average over the staves
EARLY_SPACES = 4  # a sign for a bar's start may stand this far before its barline
LATE_SPACES = 5  # and one for its end this far after
AT_START = (Kind.ENDING, Kind.BAR_NUMBER, Kind.METRONOME, Kind.SEGNO, Kind.CODA)
AT_END = (Kind.DA_CAPO, Kind.DAL_SEGNO, Kind.FINE, Kind.TO_CODA)
_IS_SIGN = np.isin(list(Kind), (*AT_START, *AT_END, Kind.METER, Kind.MULTI_REST, Kind.BAR_REPEAT))
BEATS_PER_MINUTE = range(30, 301)


@dataclass
class BarSigns:
    meters: dict[Meter, float] = field(default_factory=dict)
    ending: int | None = None  # 0 if its number cannot be read
    number: int | None = None
    count: int = 1
    quarters_per_minute: float | None = None
    is_heavy: bool = False  # its closing barline
    repeats_last_bar: bool = False  # on some staff
    jumps: set[Jump] = field(default_factory=set)


def number_of(mark: np.void) -> int:
    return int(100 * mark["hundreds"].argmax() + 10 * mark["tens"].argmax() + mark["units"].argmax())


def read_signs(system: PrintedSystem, barlines: Sequence[Barline]) -> list[BarSigns]:
    """For each bar between these barlines."""
    inner_x = np.array([barline.x for barline in barlines[1:-1]])
    bars = [BarSigns() for _ in barlines[1:]]
    meters: dict[int, list[np.void]] = {}
    for index, staff in enumerate(system.staves):
        marks = staff.marks.compress(
            _IS_SIGN[staff.marks["kind"]] | (staff.marks["heavy"] > 0.5) & (staff.marks["kind"] == Kind.BARLINE)
        )
        for x, kind, mark in zip(staff.system_x(marks["x"]).tolist(), marks["kind"].tolist(), marks, strict=True):
            if kind == Kind.METER and x < barlines[-1].x:  # one beyond that only announces the next system's
                meters.setdefault(int(np.searchsorted(inner_x, x + 1)), []).append(mark)
            elif mark["belief"] > SIGN_BELIEF:
                shift = EARLY_SPACES if kind in AT_START else -LATE_SPACES if kind in AT_END else 0
                bar = bars[np.searchsorted(inner_x, x + shift - 2 * (kind == Kind.BARLINE))]
                _add_sign(bar, Kind(kind), mark, is_top=index == 0)
    for place, own in meters.items():
        if sum(mark["belief"] for mark in own) > METER_BELIEF * len(system.staves):
            bars[place].meters = sign_beliefs(np.array(own))
    return bars


def _add_sign(bar: BarSigns, kind: Kind, mark: np.void, is_top: bool) -> None:
    match kind:
        case Kind.ENDING:
            bar.ending = bar.ending or int(mark["units"].argmax())
        case Kind.BAR_NUMBER if is_top:
            bar.number = number_of(mark)
        case Kind.MULTI_REST:
            bar.count = max(number_of(mark), 1)
        case Kind.METRONOME if number_of(mark) in BEATS_PER_MINUTE:
            beat_ticks = ticks(Value(mark["value"].argmax()), int(mark["dotted"] > 0.5), PLAIN)
            bar.quarters_per_minute = bar.quarters_per_minute or number_of(mark) * beat_ticks / QUARTER_TICKS
        case Kind.BARLINE:
            bar.is_heavy = True
        case Kind.BAR_REPEAT:
            bar.repeats_last_bar = True
        case _ if kind in (*AT_END, Kind.SEGNO, Kind.CODA):
            bar.jumps.add(Jump[kind.name])
