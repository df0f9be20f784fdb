"""Times every barline: by the file's bar grid where the print bears that out, and else by the notes around it."""

import itertools
from dataclasses import replace

import numpy as np

from scoregaze.decode.bars import Bar, Stretch
from scoregaze.decode.lattice import INSERTED
from scoregaze.decode.verdict import RUN_SLACK_ONSETS
from scoregaze.piece.form import PICKUP_SHARE, grid_bar
from scoregaze.piece.onsets import ON_GRID_QUARTERS
from scoregaze.piece.piece import Piece
from scoregaze.vision.systems import Barline

GRID_AGREEMENT = 0.72
UNDOUBTED_BARLINE = 0.9
NEARLY_FULL_SHARE = 0.8
LEAST_PICKUP_SHARE = 0.2  # a first note earlier in its bar than this follows a rest
PLAIN_REST_SPACES = 3.0
NEARBY_BARS = 7


def time_bars(stretches: list[Stretch]) -> None:
    """Sets the start, end and count of the bars of one document."""
    on_grid = grid_agreement(stretches) >= GRID_AGREEMENT
    for stretch in stretches:
        stretch.on_grid = on_grid
        if on_grid:
            _mend_barlines(stretch)
        earliest, latest = _windows(stretch)
        times = _times_on_grid(stretch, earliest, latest) if on_grid else _times_from_notes(stretch, earliest, latest)
        for bar, (start, end) in zip(stretch.bars, itertools.pairwise(times.tolist()), strict=True):
            bar.start, bar.end = start, end
        if on_grid:
            _count_on_grid(stretch, times)
        else:
            _count_in_print(stretch.bars, np.diff(times))
        if np.isinf(latest[-1]) and stretch.bars[-1].right.double:  # a last chord may be held beyond its bar
            stretch.bars[-1].end = max(float(times[-1]), stretch.onsets.piece.end)
        for bar, length in zip(stretch.bars, _usual_lengths(stretch, times), strict=True):
            if (
                (bar.opens_piece or (bar is stretch.bars[0] and stretch.start == 0))
                and len(bar.struck)
                and is_pickup(bar, stretch, length)
            ):
                bar.start = float(stretch.onsets.starts[bar.struck[0]])


def _usual_lengths(stretch: Stretch, times: np.ndarray) -> np.ndarray:
    """How long a full bar is around each bar."""
    if stretch.on_grid:
        lengths = np.diff(stretch.onsets.piece.bar_starts)
        return lengths[np.minimum(grid_bar(stretch.onsets.piece, times[:-1]) + 1, len(lengths) - 1)]
    return _local_medians(np.diff(times))


def _local_medians(lengths: np.ndarray) -> np.ndarray:
    width = min(NEARBY_BARS, len(lengths))
    medians = np.sort(np.lib.stride_tricks.sliding_window_view(lengths, width), axis=1)[:, width // 2]
    return medians[np.clip(np.arange(len(lengths)) - width // 2, 0, len(medians) - 1)]


def is_pickup(bar: Bar, stretch: Stretch, full_length: float) -> bool:
    """Whether a piece's first bar is short, or only starts with a rest."""
    if bar.start is None or bar.end is None:
        return False
    if not len(bar.struck):
        return stretch.on_grid and bar.end - bar.start < NEARLY_FULL_SHARE * full_length
    missing = 1 - (bar.end - stretch.onsets.starts[bar.struck[0]]) / max(full_length, 1e-6)
    return bool(
        missing > LEAST_PICKUP_SHARE
        and bar.lead_spaces() < (PLAIN_REST_SPACES if missing >= PICKUP_SHARE - 0.01 else 0)
    )


def grid_agreement(stretches: list[Stretch]) -> float:
    """The share of barlines that the file and the print have in common."""
    shared = printed = in_file = np.int64(0)
    for stretch in stretches:
        bars = np.concatenate([np.full(len(bar.on_beats), index) for index, bar in enumerate(stretch.bars)])
        grid = grid_bar(
            stretch.onsets.piece, stretch.onsets.starts[np.concatenate([bar.on_beats for bar in stretch.bars])]
        )
        print_steps, grid_steps = np.diff(bars) > 0, np.diff(grid) > 0
        shared, printed, in_file = (
            shared + np.sum(print_steps & grid_steps),
            printed + print_steps.sum(),
            in_file + grid_steps.sum(),
        )
    return int(shared) / max(int(printed), int(in_file), 1)


def _mend_barlines(stretch: Stretch) -> None:
    """On a true grid: puts in the barlines that were missed, and takes out stems that were taken for one."""
    piece, starts = stretch.onsets.piece, stretch.onsets.starts
    mended: list[Bar] = []
    for bar in stretch.bars:
        grid = grid_bar(piece, starts[bar.struck])
        if (
            mended
            and len(grid)
            and mended[-1].right is bar.left
            and bar.left.belief < UNDOUBTED_BARLINE
            and not bar.left.double
        ):
            before = mended[-1]
            if len(before.struck) and grid_bar(piece, starts[before.struck[-1]]) == grid[0]:
                bar = replace(bar, left=before.left, onsets=np.r_[mended.pop().onsets, bar.onsets])
                grid = grid_bar(piece, starts[bar.struck])
        xs, struck = bar.line.columns_x[bar.columns], np.flatnonzero(bar.onsets != INSERTED)
        left, done = bar.left, 0
        for step in np.flatnonzero(np.diff(grid)).tolist():
            low, high = xs[struck[step : step + 2]]
            seen = [x for x in bar.line.doubtful_barlines_x if low < x < high]
            # A grace note or a rolled chord that comes early is no reason for a barline.
            if seen or min(np.sum(grid == grid[step]), np.sum(grid == grid[step + 1])) > 0.25 * len(grid):
                barline = Barline(seen[0] if seen else (low + xs[struck[step] + 1]) / 2, 0)
                cut = int(np.searchsorted(xs, barline.x))
                mended.append(Bar(bar.line, left, barline, bar.onsets[done:cut]))
                left, done = barline, cut
        mended.append(Bar(bar.line, left, bar.right, bar.onsets[done:]))
    stretch.bars = mended


def _windows(stretch: Stretch) -> tuple[np.ndarray, np.ndarray]:
    """Each barline comes after one onset, and no later than the next."""
    starts = stretch.onsets.starts
    struck = [bar.on_beats for bar in stretch.bars]
    # The rest of a rolled chord, or of the piece's last bar, is not the next bar's first onset.
    unrolled = np.flatnonzero(~stretch.onsets.rolled)
    first, stop = (
        unrolled[np.searchsorted(unrolled, stretch.start, "right") - 1],
        np.searchsorted(unrolled, stretch.end),
    )
    is_last = stop + RUN_SLACK_ONSETS * stretch.bars[-1].right.double >= len(unrolled)
    before = starts[first - 1] if first else -1.0
    after = np.inf if is_last else starts[unrolled[stop]]
    earliest = np.maximum.accumulate([before, *(starts[own[-1]] if len(own) else -1 for own in struck)])
    latest = np.minimum.accumulate([after, *(starts[own[0]] if len(own) else np.inf for own in reversed(struck))])[::-1]
    return earliest, latest


def _times_on_grid(stretch: Stretch, earliest: np.ndarray, latest: np.ndarray) -> np.ndarray:
    piece, bars = stretch.onsets.piece, stretch.bars
    grid = piece.bar_starts
    times = np.full(len(earliest), np.nan)
    for _, same_window in itertools.groupby(range(len(times)), lambda index: (earliest[index], latest[index])):
        group = list(same_window)
        first, last = group[0], group[-1]
        lines = grid[grid_bar(piece, earliest[first]) + 1 : grid_bar(piece, latest[first]) + 1]
        if len(lines) < len(group):
            times[first : first + len(lines)] = lines
            continue
        # Bars of rest take the lines in turn, from the side with music. A multi-bar rest takes those left over.
        rests = [index + 1 for index in group[:-1] if bars[index].is_multi_rest]
        from_left = (
            rests[0] - first
            if rests
            else len(group)
            if last == len(bars)
            else 0
            if first == 0 or len(group) == 1
            else 1
        )
        if rests and np.isinf(latest[first]):
            lines = lines[: max(np.searchsorted(lines, piece.end - ON_GRID_QUARTERS) + 1, len(group))]
        times[group] = np.r_[lines[:from_left], lines[len(lines) - len(group) + from_left :]]
    for index in np.flatnonzero(np.isnan(times)).tolist():
        times[index] = _off_grid_time(stretch, times, index, min(latest[index], piece.end))
    return _share_out(np.maximum.accumulate(times), bars, piece)


def _share_out(times: np.ndarray, bars: list[Bar], piece: Piece) -> np.ndarray:
    """A bar of no length beside one of double length comes of a held note that was matched to the wrong head."""
    lines = grid_bar(piece, times)
    for index in np.flatnonzero((lines[2:] - lines[:-2] == 2) & (np.diff(lines)[1:] != 1)).tolist():
        if not (bars[index].is_multi_rest or bars[index + 1].is_multi_rest or bars[index].right.double):
            times[index + 1] = piece.bar_starts[lines[index] + 1]
    return times


def _off_grid_time(stretch: Stretch, times: np.ndarray, index: int, latest: float) -> float:
    """A barline with no grid line in its window splits a bar, unless it is only that a note beside it was misread."""
    piece = stretch.onsets.piece
    opens, closes = piece.bar_starts[grid_bar(piece, latest) :][:2]
    share = (latest - opens) / (closes - opens)
    if index == 0 and len(stretch.bars[0].struck) and stretch.bars[0].lead_spaces() > 0:
        return float(opens)
    nearest = opens if share < 0.5 else closes
    barline = stretch.bars[index - 1].right if index else stretch.bars[0].left
    is_near = min(share, 1 - share) < 1 - NEARLY_FULL_SHARE or (
        0 < index < len(stretch.bars) and barline is stretch.bars[index].left
    )
    return float(nearest if is_near and not barline.double and nearest not in times else latest)


def _count_on_grid(stretch: Stretch, times: np.ndarray) -> None:
    piece = stretch.onsets.piece
    opened = np.searchsorted(piece.bar_starts, times - ON_GRID_QUARTERS)
    for bar, count in zip(stretch.bars, np.diff(opened).tolist(), strict=True):
        bar.count = count


def _times_from_notes(stretch: Stretch, earliest: np.ndarray, latest: np.ndarray) -> np.ndarray:
    """A bar that starts with a note starts when that does. The others keep the pace of their neighbours."""
    bars, end = stretch.bars, stretch.onsets.piece.end
    latest = np.minimum(latest, end)
    anchors = np.array([index for index, bar in enumerate(bars) if len(bar.struck) and bar.lead_spaces() < 0], int)
    if len(anchors) < 2:
        anchors = np.array([index for index, bar in enumerate(bars) if len(bar.struck)], int)
    if len(anchors) < 2:
        return np.linspace(latest[0], latest[-1], len(latest))
    places = np.arange(len(latest))
    times = np.interp(places, anchors, latest[anchors])
    paces = _local_medians(np.diff(latest[anchors]) / np.diff(anchors))
    times += paces[0] * np.minimum(places - anchors[0], 0) + paces[-1] * np.maximum(places - anchors[-1], 0)
    # Where both neighbours keep strict time, a rest too narrow to notice must not delay the barline between them.
    middles = (times[:-2] + times[2:]) / 2
    strict = (np.abs((times[2:] - times[:-2]) / 2 / np.interp(places[1:-1], anchors[1:], paces) - 1) < 0.004) & (
        middles > earliest[1:-1]
    )
    times[1:-1] = np.where(strict, middles, times[1:-1])
    times = np.where(
        (times <= earliest + ON_GRID_QUARTERS) | ((places == len(bars)) & (latest - times < 0.12 * paces[-1])),
        latest,
        times,
    )
    return np.maximum.accumulate(np.clip(times, 0, latest))


def _count_in_print(bars: list[Bar], lengths: np.ndarray) -> None:
    """A bar counts for one if it is about as long as a neighbour. Otherwise a barline was missed, or imagined."""
    shares = lengths / np.maximum(_local_medians(lengths), 1e-6)
    for index, bar in enumerate(bars):
        near = np.r_[lengths[max(index - 1, 0) : index], lengths[index + 1 : index + 2]]
        splits = index > 0 and (bar.left is not bars[index - 1].right or bar.left.double)
        if splits and abs(shares[index - 1] + shares[index] - 1) < 0.15:
            bars[index - 1].count, bar.count = bars[index - 1].count if index == 1 else 1, 0
        elif bar.left is bar.line.barlines[0] and not bar.right.belief:  # a line without barlines
            bar.count = None
        elif bar.is_multi_rest:
            bar.count = round(shares[index]) if abs(shares[index] - round(shares[index])) < 0.02 else None
        elif (
            0 < index < len(bars) - 1
            and not 0.62 < shares[index] < 1.6
            and np.all(np.abs(near / max(lengths[index], 1e-6) - 1) > 0.1)
        ):
            bar.count = None
