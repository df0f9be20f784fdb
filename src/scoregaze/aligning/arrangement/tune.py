"""The page as a row of strikes in time, by its own rhythm."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scoregaze.aligning.model.phrases import Phrase
from scoregaze.notation.bars import SolvedBar
from scoregaze.notation.pitches import plain_pitches
from scoregaze.notation.rhythm.search import QUARTER_TICKS
from scoregaze.notation.score import PrintedSystem


class Strike(NamedTuple):
    column: int  # of its system
    wait: float  # quarters since the strike before
    top: int | None  # the tune's pitch class, unless the tune is held or rests
    others: list[int]


def find_strikes(bars: Sequence[SolvedBar], phrases: Sequence[Phrase]) -> dict[Phrase, list[Strike]]:
    by_system: dict[PrintedSystem, list[Strike]] = {bar.printed.system: [] for bar in bars}
    described = {
        system: list(zip(plain_pitches(system.heads).tolist(), system.heads[["column", "tied"]].tolist(), strict=True))
        for system in by_system
    }
    now = last = 0.0
    for bar in bars:
        heads = described[bar.printed.system]
        notes = [
            (one.start, one.end, one.chord.staff, *heads[head]) for one in bar.rhythm.placed for head in one.chord.heads
        ]
        leading = min((note[2] for note in notes), default=0)
        for onset in sorted({start for start, *_, (_, tied) in notes if tied < 0.5}):
            struck = {pitch: column for start, _, _, pitch, (column, tied) in notes if start == onset and tied < 0.5}
            top = max(
                (pitch for start, end, staff, pitch, _ in notes if staff == leading and start <= onset < end),
                default=-1,
            )
            tune = top % 12 if top in struck else None
            time = now + onset / QUARTER_TICKS
            others = sorted({pitch % 12 for pitch in struck} - {tune})
            by_system[bar.printed.system].append(Strike(struck[max(struck)], max(time - last, 0), tune, others))
            last = time
        now += float(bar.quarters if bar.adds_up else bar.meter.quarters) * bar.count
    return {
        phrase: [
            one for one in by_system[phrase.system] if one.column in range(phrase.columns.start, phrase.columns.stop)
        ]
        for phrase in phrases
    }


def pitch_classes(strikes: Sequence[Strike]) -> np.ndarray:
    """How often each is struck."""
    return np.bincount(
        [one for strike in strikes for one in (*strike.others, strike.top) if one is not None], minlength=12
    )
