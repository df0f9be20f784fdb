"""What the file alone says about the piece's form: where its bars count from, and what it plays twice."""

import numpy as np

from scoregaze.reference.model import ON_GRID_QUARTERS, Reference

PICKUP_SHARE = 0.5  # a first note at least this far into its bar is taken for a pickup
SHORT_BAR_SHARE = 0.9
LONGEST_COUNT_IN_BARS = 2
LEAST_REPEAT_BARS = 4
MOST_REPEAT_BARS = 400
LONGEST_ENDING_SHARE = 0.26
LIKE_BARS_SHARE = 0.85


def grid_bar(reference: Reference, quarters: np.ndarray | float) -> np.ndarray:
    """Which bar of the file's grid a time falls in."""
    return np.searchsorted(reference.bar_starts, np.asarray(quarters) + ON_GRID_QUARTERS) - 1


def origin_is_clear(reference: Reference) -> bool:
    """A silent bar or two may be a count-in, or printed rests."""
    return reference.is_counted_in or not 0 < grid_bar(reference, reference.notes["start"][0]) <= LONGEST_COUNT_IN_BARS


def first_full_bar(reference: Reference) -> int:
    """The bar of the grid that a musician calls 1: after any count-in, and after a pickup."""
    start = reference.notes["start"][0]
    bar = int(grid_bar(reference, start))
    if bar > LONGEST_COUNT_IN_BARS and not reference.is_counted_in:  # a part that begins with rests
        bar, start = 0, 0
    opens, closes, next_closes = reference.bar_starts[bar : bar + 3]
    is_padded_pickup = closes - start <= (1 - PICKUP_SHARE) * (closes - opens) + 1e-6
    is_short_pickup = closes - opens < SHORT_BAR_SHARE * (next_closes - closes)
    return bar + int(is_padded_pickup or is_short_pickup)


def repetitions(reference: Reference) -> list[tuple[int, int]]:
    """Bars (first, stop) of the grid that play again what has just been played, as a repeat sign would have it."""
    bars = grid_bar(reference, reference.notes["start"])
    # Bars are alike if they hold the same pitches equally often.
    prints = np.bincount(bars, np.random.default_rng(0).integers(2**30, size=128)[reference.notes["pitch"]])
    longest = np.zeros(len(prints), int)  # by first bar, the longest passage that is played again at once
    played = np.flatnonzero(prints)
    for length in range(LEAST_REPEAT_BARS, min(len(prints) // 2, MOST_REPEAT_BARS) + 1):
        early = played[played + length < len(prints)]
        alike = early[prints[early] == prints[early + length]]
        body = max(length - max(int(LONGEST_ENDING_SHARE * length), 1), LEAST_REPEAT_BARS - 1)
        longest[alike[np.searchsorted(alike, alike + body) - np.arange(len(alike)) >= LIKE_BARS_SHARE * body]] = length
    chosen: list[tuple[int, int]] = []
    for first in np.flatnonzero(longest).tolist():
        if not chosen or first >= chosen[-1][1]:
            chosen.append((first + int(longest[first]), first + 2 * int(longest[first])))
    return chosen


def bar_times(reference: Reference, number: int) -> np.ndarray:
    """When a printed bar may start: if the print writes everything out, and if it has a sign for each repetition."""
    if (stated := reference.bar_numbers == number).any():
        return reference.bar_starts[stated]
    written_out = folded = first_full_bar(reference) + number - 1
    for first, stop in repetitions(reference):
        folded += (stop - first) * (first <= folded)
    return reference.bar_starts[np.clip([written_out, folded], 0, len(reference.bar_starts) - 1)]
