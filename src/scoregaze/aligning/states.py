"""The piece's onsets as the lattice sees them."""

import numpy as np

from scoregaze.reference.model import ON_GRID_QUARTERS
from scoregaze.reference.onsets import Onsets

CHORD_TEMPER = 0.4  # the notes of a chord are far from independent
SKIPPED_ONSET_COST = 2.3
SKIPPED_SPREAD_COST = 0.25
SKIPPED_ROLL_SHARE = 0.3
SKIPPED_TREMOLO_COST = 0.7  # repeated chords are often printed as one, with a stroke through its stem
SPACING_POWER = 0.45  # the gap between columns grows with about this power of the time between them
LONG_QUARTERS = 0.9
BARRED_COST = 1e4


class States:
    def __init__(self, onsets: Onsets, allowed: np.ndarray | None = None) -> None:
        self.onsets = onsets
        self.pitches = np.flatnonzero(onsets.struck.any(axis=1))
        self.presence = onsets.presence[self.pitches]
        self.usual_presence = self.presence.mean(axis=1)
        self.weights = onsets.weights.astype(np.float32)
        skips = _skip_costs(onsets)
        self.skipping = np.append(0, np.cumsum(skips))  # the cost of skipping everything up to each position
        self._tremolo_skipping = np.append(0, np.cumsum(skips * _only(onsets.repeated, onsets)))
        gaps = np.log(np.maximum(onsets.gaps, 1e-3))
        self.widening = (SPACING_POWER * np.diff(gaps, prepend=gaps[0])).astype(np.float32)
        stepping = skips if allowed is None else skips - BARRED_COST * ~allowed
        # The terms that are linear in these take one matrix product with the columns' weights.
        goes_on_rolling, is_long = np.roll(onsets.spread, -1), onsets.gaps > LONG_QUARTERS
        self.features = np.array(
            [onsets.opens_bar, is_long, goes_on_rolling, stepping, np.ones(len(onsets))], np.float32
        )

    def __len__(self) -> int:
        return len(self.onsets)

    def tremolos(self, quarters: float, first: int, stop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Runs of this length among some onsets: first onset, position after, and the cost of the repeats inside."""
        times = self.onsets.position_times[first : stop + 1]
        ends = np.searchsorted(times, times[:-1] + quarters - ON_GRID_QUARTERS).clip(max=len(times) - 1)
        starts = np.flatnonzero(np.abs(times[ends] - times[:-1] - quarters) < ON_GRID_QUARTERS)
        return (
            starts,
            ends[starts],
            self._tremolo_skipping[first + ends[starts]] - self._tremolo_skipping[first + starts + 1],
        )


def _only(notes: np.ndarray, onsets: Onsets) -> np.ndarray:
    """The onsets that have no other notes than these."""
    return np.bincount(onsets.of_note, ~notes) == 0


def _skip_costs(onsets: Onsets) -> np.ndarray:
    """For each onset, the cost of having no column."""
    is_ornament, is_tremolo = _only(onsets.ornamental, onsets), _only(onsets.repeated, onsets)
    costs = SKIPPED_ONSET_COST * np.minimum(onsets.weights, onsets.weights**CHORD_TEMPER)
    costs[(onsets.rolled | np.roll(onsets.rolled, -1)) & ~is_ornament] *= SKIPPED_ROLL_SHARE
    costs = np.where(is_tremolo, np.minimum(costs, SKIPPED_TREMOLO_COST), costs)
    return np.where(np.roll(onsets.spread, -1), np.minimum(costs, SKIPPED_SPREAD_COST), costs)
