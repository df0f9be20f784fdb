"""Times and counts bars by the file's bar grid, where the print bears that out."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from scoregaze.aligning.bars.stretches import AlignedBar, Stretch
from scoregaze.aligning.model.phrases import INSERTED
from scoregaze.notation.rhythm.chords import find_chords
from scoregaze.notation.rhythm.search import NARROW, solve
from scoregaze.notation.score import Barline
from scoregaze.reference.form import grid_bar
from scoregaze.reference.model import ON_GRID_QUARTERS
from scoregaze.reference.onsets import Onsets

TRUE_GRID_AGREEMENT = 0.72
UNDOUBTED_BARLINE = 0.9
UNSEEN_BAR_SHARE = 0.25  # of the columns: a grace note or a rolled chord that comes early is no reason for a barline
LONG_BAR_SHARE = 1.2
NEAR_LINE_SHARE = 0.2  # of a bar


def grid_agreement(stretches: list[Stretch]) -> float:
    """The share of barlines that the file and the print have in common."""
    shared = printed = in_file = 0
    for stretch in stretches:
        on_beats = [bar.on_beats for bar in stretch.bars]
        in_print = np.diff(np.repeat(np.arange(len(on_beats)), list(map(len, on_beats)))) > 0
        on_grid = np.diff(_grid_bars(stretch.onsets, np.concatenate(on_beats))) > 0
        shared += int(np.sum(in_print & on_grid))
        printed += int(in_print.sum())
        in_file += int(on_grid.sum())
    return shared / max(printed, in_file, 1)


def time_on_grid(stretch: Stretch) -> np.ndarray:
    """The time of each barline. It sets the bars' counts."""
    reference, (earliest, latest) = stretch.onsets.reference, stretch.barline_windows()
    times = np.full(len(earliest), np.nan)
    for (after, until), same_window in itertools.groupby(range(len(times)), lambda at: (earliest[at], latest[at])):
        barlines = list(same_window)
        lines = reference.bar_starts[grid_bar(reference, after) + 1 : grid_bar(reference, until) + 1]
        if len(lines) > len(barlines):
            times[barlines] = _lines_for(barlines, lines, stretch, is_open=np.isinf(until))
        else:  # those that are left over split a bar, as repeat signs may
            likeliest = sorted(barlines, key=lambda index: stretch.barline(index).is_repeat)
            times[sorted(likeliest[: len(lines)])] = lines

    for index in np.flatnonzero(np.isnan(times)).tolist():
        if index + 1 < len(times) and earliest[index + 1] == earliest[index] and not np.isnan(times[index + 1]):
            times[index] = _among_rests(stretch, times, index, earliest[index])
        else:
            times[index] = _off_grid_time(stretch, times, index, min(latest[index], reference.end))
    times = np.maximum.accumulate(times)
    opened = np.searchsorted(reference.bar_starts, times - ON_GRID_QUARTERS)
    for bar, count in zip(stretch.bars, np.diff(opened).tolist(), strict=True):
        bar.count = count
    return times


def _grid_bars(onsets: Onsets, chosen: np.ndarray) -> np.ndarray:
    return grid_bar(onsets.reference, onsets.starts[chosen])


def mend_barlines(stretch: Stretch) -> bool:
    """Takes out stems that were taken for a barline, and puts in the barlines that were missed.

    Changes nothing and says no if the grid has a barline that the printed rhythm has no room for, as after a fermata.
    """
    mended: list[AlignedBar] = []
    for bar in stretch.bars:
        if mended and _are_one_bar(mended[-1], bar, stretch.onsets):
            before = mended.pop()
            bar = replace(bar, left=before.left, onsets=np.append(before.onsets, bar.onsets))
        pieces = list(_cut_at_grid(bar, stretch.onsets))
        if len(pieces) > 1 and bar.system.is_legible and not _is_as_long(bar, pieces, stretch.onsets):
            return False
        mended += pieces
    stretch.bars = mended
    return True


def _is_as_long(bar: AlignedBar, pieces: list[AlignedBar], onsets: Onsets) -> bool:
    """Whether a bar's printed rhythm goes on beyond the first of the grid's bars that it would be cut into."""
    chords = [chord for chord in find_chords(bar.system) if bar.left.x < chord.x < bar.right.x]
    printed = min(solve(chords, bar.right.x, NARROW), key=lambda rhythm: rhythm.cost).quarters
    opens, closes = onsets.reference.bar_starts[_grid_bars(onsets, pieces[0].struck[0]) :][:2]
    return bool(printed > LONG_BAR_SHARE * (closes - opens))


def _are_one_bar(before: AlignedBar, bar: AlignedBar, onsets: Onsets) -> bool:
    is_doubtful = before.right is bar.left and bar.left.belief < UNDOUBTED_BARLINE and not bar.left.double
    if not (is_doubtful and len(before.struck) and len(bar.struck)):
        return False
    return bool(_grid_bars(onsets, before.struck[-1]) == _grid_bars(onsets, bar.struck[0]))


def _cut_at_grid(bar: AlignedBar, onsets: Onsets) -> Iterator[AlignedBar]:
    grid = _grid_bars(onsets, bar.struck)
    xs, struck = bar.system.columns_x[bar.columns], np.flatnonzero(bar.onsets != INSERTED)
    left, done = bar.left, 0
    for step in np.flatnonzero(grid[1:] != grid[:-1]).tolist():
        low, high = xs[struck[step : step + 2]]
        seen = [x for x in bar.system.doubtful_barlines_x if low < x < high]
        if seen or min(np.sum(grid == grid[step]), np.sum(grid == grid[step + 1])) > UNSEEN_BAR_SHARE * len(grid):
            barline = Barline(seen[0] if seen else (low + xs[struck[step] + 1]) / 2, 0)
            cut = int(np.searchsorted(xs, barline.x))
            yield AlignedBar(bar.system, left, barline, bar.onsets[done:cut])
            left, done = barline, cut
    yield bar if left is bar.left else AlignedBar(bar.system, left, bar.right, bar.onsets[done:])


def _lines_for(barlines: list[int], lines: np.ndarray, stretch: Stretch, is_open: bool) -> np.ndarray:
    """Chooses among too many lines of the grid for barlines that have no struck note between them.

    Bars of rest take the lines in turn, from the side with music. A multi-bar rest takes those left over.
    """
    reference, bars = stretch.onsets.reference, stretch.bars
    if rests := [place for place, index in enumerate(barlines[:-1], 1) if bars[index].is_multi_rest]:
        from_left = rests[0]
        if is_open:
            lines = lines[: max(np.searchsorted(lines, reference.end - ON_GRID_QUARTERS) + 1, len(barlines))]
    elif barlines[-1] == len(bars):
        from_left = len(barlines)
    else:
        from_left = int(barlines[0] > 0 and len(barlines) > 1)
    return np.append(lines[:from_left], lines[len(lines) - len(barlines) + from_left :])


def _among_rests(stretch: Stretch, times: np.ndarray, index: int, after: float) -> float:
    """A barline that splits a bar whose second half has no note: on the beat that the halves' widths suggest."""
    opens, closes = stretch.onsets.reference.bar_starts[
        grid_bar(stretch.onsets.reference, times[index + 1]) + np.array([-1, 0])
    ]
    first, second = (bar.right.x - bar.left.x for bar in (stretch.bars[max(index - 1, 0)], stretch.bars[index]))
    guess = max(np.rint((closes - opens) * first / (first + second)), np.floor(after - opens) + 1)
    return float(opens + guess if opens + guess < closes else (max(after, opens) + closes) / 2)


def _off_grid_time(stretch: Stretch, times: np.ndarray, index: int, latest: float) -> float:
    """A barline with no grid line in its window splits a bar, unless it is only that a note beside it was misread."""
    reference, bars = stretch.onsets.reference, stretch.bars
    opens, closes = reference.bar_starts[grid_bar(reference, latest) :][:2]
    if index == 0 and len(bars[0].struck) and bars[0].lead_spaces() > 0:
        return float(opens)
    nearest = opens if latest - opens < closes - latest else closes
    barline = stretch.barline(index)
    is_within_system = 0 < index < len(bars) and barline is bars[index].left
    is_near = abs(latest - nearest) < NEAR_LINE_SHARE * (closes - opens)
    return float(nearest if (is_near or is_within_system) and not barline.double and nearest not in times else latest)
