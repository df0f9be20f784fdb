"""Each head's place in its bar and its length, and each bar's count, as the page has them.

Searching a bar's rhythm takes long. So where the file is in strict time, and its times are just what the printed
values add up to, they are taken. The other bars are searched, with what the file says of them as advice.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from scoregaze.aligning.bars.pace import local_medians
from scoregaze.aligning.bars.stretches import UNKNOWN_CHANCE, AlignedBar
from scoregaze.aligning.bars.timing import BarsBySystem
from scoregaze.aligning.notes.links import Links
from scoregaze.aligning.notes.strict import advice_of, plain_values, quarter_scale
from scoregaze.notation.advice import no_advice
from scoregaze.notation.bars import PrintedBar, SolvedBar, bar_symbols, printed_bars
from scoregaze.notation.rhythm.chords import find_chords
from scoregaze.notation.rhythm.meters import Meter, read_rhythms
from scoregaze.notation.score import PrintedSystem
from scoregaze.notation.written import as_seen, write_rhythm
from scoregaze.reference.onsets import Onsets

METER_REACH_BARS = 8
SAME_LENGTH, USUAL_LENGTHS = 0.01, (0.7, 1.4)  # as shares of the bars around
# The chance that a bar's count is right, if its rhythm and its time in the file both bear it out, or one, or neither.
PLAIN_CHANCE, ADDS_UP_CHANCE, MISFIT_CHANCE = 0.9999, 0.998, 0.97


def find_values(
    bars: BarsBySystem, links: Mapping[PrintedSystem, Links], onsets: Onsets, is_arrangement: bool
) -> dict[PrintedSystem, np.ndarray]:
    """Of WRITTEN, for the systems of one document. It sets the bars' signs, printed lengths and counts."""
    written, advice = {system: as_seen(system.heads) for system in bars}, {}
    if not is_arrangement and (scale := quarter_scale(links, onsets)):
        advice = {system: advice_of(system, bars[system], own, onsets, scale) for system, own in links.items()}
        for _, on_page in itertools.groupby(advice, lambda system: system.page):
            plain_values({system: (bars[system], advice[system], written[system]) for system in on_page}, scale)
    every = list(itertools.chain(*bars.values()))
    shares = _length_shares(every)
    for bar, share in zip(every, shares, strict=True):
        bar.count_chance = PLAIN_CHANCE
        if abs(share - 1) > SAME_LENGTH or bar.count != 1 or not bar.right.belief:  # it may be a pickup, or split
            bar.quarters = None
    solved = _solve_open_bars(every, [one for system in bars for one in _printed(bars[system], advice.get(system))])
    for index, own in solved.items():
        write_rhythm(written[own.printed.system], own)
        _count(every[index], own, solved.get(index - 1), shares[index])
    return written


def _printed(bars: list[AlignedBar], advice: np.ndarray | None) -> Iterator[PrintedBar]:
    """A system's bars, with chords only in those whose length is still open. It sets their signs."""
    system = bars[0].system
    advice = no_advice(system.heads) if advice is None else advice.copy()
    is_open = np.array([bar.quarters is None and system.is_legible for bar in bars])
    advice["belief"] *= is_open[np.searchsorted([bar.left.x for bar in bars[1:]], system.heads["x"])]
    chords = find_chords(system, advice) if is_open.any() else []
    barlines = [bars[0].left, *(bar.right for bar in bars)]
    for bar, printed in zip(bars, printed_bars(system, chords, barlines), strict=True):
        bar.signs = printed.signs
        yield printed


def _solve_open_bars(bars: list[AlignedBar], printed: list[PrintedBar]) -> dict[int, SolvedBar]:
    """By index. Those with no plain bar nearby find their meter among themselves."""
    symbols = {
        index: bar_symbols(before, own, after)
        for index, (before, own, after) in enumerate(zip([None, *printed], printed, [*printed[1:], None], strict=False))
        if bars[index].quarters is None
    }
    meters = {index: _meter_nearby(bars, index) for index in symbols}
    read = {}
    for index, meter in meters.items():
        if meter:
            search = symbols[index].rhythm if bars[index].start is None else symbols[index].advised
            read[index] = (meter, search(meter.quarters))
    others = [index for index in symbols if index not in read]
    read |= zip(others, read_rhythms([symbols[index] for index in others]), strict=True)
    return {index: SolvedBar(printed[index], own, *read[index]) for index, own in symbols.items()}


def _length_shares(bars: Sequence[AlignedBar]) -> list[float]:
    """Each bar's time in the file, against that of the bars around it; 0 if it is not played."""
    lengths = np.array([bar.length for bar in bars], float)
    if (is_played := lengths > 0).any():
        lengths[is_played] /= local_medians(lengths[is_played])
    return lengths.tolist()


def _meter_nearby(bars: Sequence[AlignedBar], index: int) -> Meter | None:
    """That of the nearest plain bar, if no meter sign stands between. Only its length matters."""
    for other in sorted(range(index - METER_REACH_BARS, index + METER_REACH_BARS + 1), key=lambda at: abs(at - index)):
        quarters = bars[other].quarters if 0 <= other < len(bars) else None
        if quarters and not any(bar.signs.meters for bar in bars[min(index, other) + 1 : max(index, other) + 1]):
            return Meter(*Fraction(quarters / 4).limit_denominator(64).as_integer_ratio())
    return None


def _count(bar: AlignedBar, solved: SolvedBar, before: SolvedBar | None, length_share: float) -> None:
    """A bar counts for two where a barline was missed, and for none if it only completes the one before."""
    full, grid_count = solved.meter.quarters, bar.count if bar.start is not None else None
    is_usual = USUAL_LENGTHS[0] < length_share < USUAL_LENGTHS[1]
    is_filled = abs(length_share - 1) < SAME_LENGTH and bar.lead_quarters == 0  # in the file, so a rest was missed
    bar.quarters, bar.is_short = float(solved.quarters), solved.quarters < full and not is_filled
    bar.count, bar.count_chance = 1, (MISFIT_CHANCE, ADDS_UP_CHANCE, PLAIN_CHANCE)[solved.adds_up + is_usual]
    if bar.is_multi_rest or not (len(bar.struck) or any(chord.belief > 0.5 for chord in solved.printed.chords)):
        bar.quarters, bar.is_short = float(full), False
        bar.count = grid_count if grid_count and grid_count > 1 else solved.printed.signs.count
        bar.count_chance = UNKNOWN_CHANCE if bar.count == 1 and bar.is_multi_rest else ADDS_UP_CHANCE
    elif bar.system.barlines == (bar.left, bar.right) and not bar.right.belief:  # music without barlines
        bar.count_chance = UNKNOWN_CHANCE
    elif solved.quarters > full and not solved.quarters % full and not is_usual:
        bar.count = solved.quarters // full
    elif before and solved.completes(before):
        bar.count = 0
