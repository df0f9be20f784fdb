"""The terms of the model that depend on the reference's onsets alone."""

import numpy as np

from scoregaze.aligning.model.parameters import Parameters
from scoregaze.reference.model import ON_GRID_QUARTERS
from scoregaze.reference.onsets import PITCHES, Onsets

ROLLED_ONSETS = 9  # in one chord, at most
BARRED_COST = 1e4


class States:
    def __init__(self, onsets: Onsets, parameters: Parameters, allowed: np.ndarray | None = None) -> None:
        """No column takes an onset that is not `allowed`."""
        self.onsets, self.parameters, self.allowed = onsets, parameters, allowed
        self.presence = _presence(onsets, parameters)  # (pitches, onsets): how well a head fits, from 0 to 1
        self.pitches = np.flatnonzero(onsets.struck.any(axis=1))  # the lattice needs only these
        self.used_presence = self.presence[self.pitches]
        self.usual_presence = self.used_presence.mean(axis=1)
        self.weights = _weights(onsets, parameters)  # how many heads each onset should have
        is_tremolo = onsets.has_only(onsets.repeated)
        skips = _skip_costs(onsets, self.weights, is_tremolo, parameters)
        self.skipping = np.append(0, np.cumsum(skips))  # the cost of skipping everything up to each position
        self._tremolo_skipping = np.append(0, np.cumsum(skips * is_tremolo))
        gaps = np.log(np.maximum(onsets.gaps, 1e-3))
        self.widening = (parameters.spacing_power * np.diff(gaps, prepend=gaps[0])).astype(np.float32)
        stepping = skips if allowed is None else skips - BARRED_COST * ~allowed
        # The terms that are linear in these take one matrix product with the columns' weights.
        goes_on_rolling, is_long = np.roll(onsets.spread, -1), onsets.gaps > parameters.long_quarters
        self.features = np.array([onsets.opens_bar, is_long, goes_on_rolling, stepping, np.ones(len(self))], np.float32)

    def __len__(self) -> int:
        return len(self.onsets)

    def fits(self, pitches: np.ndarray, at: np.ndarray) -> np.ndarray:
        """How well single pitches fit the onsets `at`, from 0 to 1."""
        pitches = pitches.clip(1, PITCHES - 2)
        near = np.maximum(self.presence[pitches - 1, at], self.presence[pitches + 1, at])
        return np.maximum(self.presence[pitches, at], self.parameters.semitone_fit * near)

    def tremolos(self, quarters: float, first: int, stop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Runs of this length among some onsets: first onset, position after, and the cost of the repeats inside."""
        times, skipping = self.onsets.position_times[first : stop + 1], self._tremolo_skipping[first:]
        ends = np.searchsorted(times, times[:-1] + quarters - ON_GRID_QUARTERS).clip(max=len(times) - 1)
        starts = np.flatnonzero(np.abs(times[ends] - times[:-1] - quarters) < ON_GRID_QUARTERS)
        return starts, ends[starts], skipping[ends[starts]] - skipping[starts + 1]


def _presence(onsets: Onsets, parameters: Parameters) -> np.ndarray:
    presence, pitches = np.zeros((PITCHES, len(onsets)), np.float32), onsets.notes["pitch"]
    for way in (-1, 1):
        notes, reached, links = np.arange(len(pitches)), onsets.of_note, onsets.rolled
        for _ in range(ROLLED_ONSETS):
            near = np.append(links, False)[reached + (way > 0)]
            notes, reached = notes[near], reached[near] + way
            presence[pitches[notes], reached] = parameters.rolled_presence
            links = onsets.spread  # a held chord reaches several onsets away, a run only its neighbour
    presence[pitches, onsets.of_note] = 1
    return presence


def _weights(onsets: Onsets, parameters: Parameters) -> np.ndarray:
    weights = np.select(
        [onsets.ornamental, onsets.repeated], [parameters.ornament_weight, parameters.repeated_weight], 1
    )
    distinct = np.unique(onsets.of_note * PITCHES + onsets.notes["pitch"], return_index=True)[1]
    return np.bincount(onsets.of_note[distinct], weights[distinct])


def _skip_costs(onsets: Onsets, weights: np.ndarray, is_tremolo: np.ndarray, parameters: Parameters) -> np.ndarray:
    costs = parameters.skipped_onset_cost * np.minimum(weights, weights**parameters.chord_temper)
    is_rolled = (onsets.rolled | np.roll(onsets.rolled, -1)) & ~onsets.has_only(onsets.ornamental)
    costs[is_rolled] *= parameters.skipped_roll_share
    costs = np.where(is_tremolo, np.minimum(costs, parameters.skipped_tremolo_cost), costs)
    return np.where(np.roll(onsets.spread, -1), np.minimum(costs, parameters.skipped_spread_cost), costs)
