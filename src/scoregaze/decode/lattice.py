"""The linear-chain CRF inside one phrase: its columns against the piece's onsets.

A score is a log likelihood ratio against "this is other music". A position counts the onsets
that have gone by, so a column matched to onset j leads from position j to j + 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoregaze.decode.lines import Phrase
from scoregaze.decode.notation import readings
from scoregaze.piece.onsets import PITCHES, Onsets

# Unary terms
MISSING_HEAD = 0.09  # the chance that a head that was clearly seen is not in the file
LEAST_CHANCE = 0.045  # of finding a head's pitch in an onset picked at random
CHORD_TEMPER = 0.4  # the heads of a chord are far from independent
UNSEEN_NOTE_COST = 0.8
SKIPPED_ONSET_COST = 2.3
SKIPPED_SPREAD_COST = 0.25
SKIPPED_ROLL_SHARE = 0.3
SKIPPED_TREMOLO_COST = 0.7  # repeated chords are often printed as one, with a stroke through its stem
EARLY_IN_ROLL_COST = 8.0  # a rolled chord takes the last of its onsets, so that no other column takes the rest
LONG_GRACE_COST = 2.5
SHARED_ONSET_COST = 0.8  # for a second column on one onset
SHARED_ONSET_SPACES = 2.4

# Pairwise terms
BARLINE_BONUS = 0.9  # for a printed bar and one of the file that open together
TRUE_GRID_COST = 2.0  # for one that opens without the other, once the grid is known to be true
SPACING_POWER = 0.45  # the gap between columns grows with about this power of the time between them
SPACING_WEIGHT = 1.4
SPACING_SLACK = 0.25
SPACING_CAP = 0.8
ACCIDENTAL_SPACES = 0.8
LEAST_SPACES = 1.9  # after Chen and Duan: notes that are long apart in time are never this close
LONG_QUARTERS = 0.9
CROWDING_COST = 1.5

INSERTED = -1


class States:
    """What the lattice needs of each onset."""

    def __init__(self, onsets: Onsets, allowed: np.ndarray | None = None) -> None:
        self.onsets = onsets
        self.pitches = np.flatnonzero(onsets.struck.any(axis=1))
        self.presence = onsets.presence[self.pitches]
        self.usual_presence = self.presence.mean(axis=1)
        self.weights = onsets.weights.astype(np.float32)
        in_roll = onsets.rolled | np.roll(onsets.rolled, -1)
        ornament = np.bincount(onsets.of_note, ~onsets.ornamental) == 0
        skips = (
            SKIPPED_ONSET_COST
            * np.minimum(onsets.weights, onsets.weights**0.4)
            * np.where(in_roll & ~ornament, SKIPPED_ROLL_SHARE, 1)
        )
        skips = np.where(
            np.bincount(onsets.of_note, ~onsets.repeated) == 0, np.minimum(skips, SKIPPED_TREMOLO_COST), skips
        )
        skips = np.where(np.roll(onsets.spread, -1), np.minimum(skips, SKIPPED_SPREAD_COST), skips)
        self.skipping = np.r_[0, np.cumsum(skips)]  # the cost of skipping everything up to each position
        gaps = np.log(np.maximum(onsets.gaps, 1e-3))
        self.widening = (SPACING_POWER * np.diff(gaps, prepend=gaps[0])).astype(np.float32)
        barred = np.zeros(len(onsets)) if allowed is None else np.where(allowed, 0, -1e4)
        # A column's terms that are linear in these take one matrix product.
        self.features = np.array(
            [
                onsets.opens_bar,
                onsets.gaps > LONG_QUARTERS,
                skips + barred,
                np.roll(onsets.spread, -1),
                np.ones(len(onsets)),
            ],
            np.float32,
        )

    def __len__(self) -> int:
        return len(self.onsets)


@dataclass(frozen=True)
class Placement:
    """Where a phrase is in the file."""

    start: int  # positions
    end: int
    onsets: np.ndarray  # for each column, or INSERTED
    score: float


class Lattice:
    def __init__(self, phrase: Phrase, states: States, true_grid: bool) -> None:
        self.phrase, self.states = phrase, states
        heads = phrase.heads
        _, pitches, probabilities = readings(heads)
        cells = (np.arange(len(heads))[:, None] * PITCHES + pitches).ravel()
        self._pitches = (
            np.bincount(cells, probabilities.ravel(), len(heads) * PITCHES)
            .reshape(-1, PITCHES)[:, states.pitches]
            .astype(np.float32)
        )
        # Tied and small heads often have no onset of their own.
        expected = heads["belief"] * (1 - 0.9 * heads["tied"]) * (1 - 0.35 * heads["small"]) * ~heads["silent"]
        chance = np.maximum(self._pitches @ states.usual_presence, LEAST_CHANCE)
        self._floor = (1 - expected * (1 - MISSING_HEAD)).astype(np.float32)[:, None]
        self._gain = (expected * (1 - MISSING_HEAD) / chance).astype(np.float32)[:, None]
        members = heads["column"] == np.arange(phrase.columns.start, phrase.columns.stop)[:, None]
        self._sizes = members @ expected
        temper = np.maximum(self._sizes, 1)[:, None] ** -CHORD_TEMPER
        self._members = (members * temper).astype(np.float32)
        self._temper = temper.astype(np.float32)
        self._column_pitches = np.minimum(
            (members * np.sqrt(heads["belief"]) * ~heads["silent"]).astype(np.float32) @ self._pitches * 1.2, 1
        )
        self._signed = members @ (heads["signed"] * heads["belief"]) > 0.5
        self._small = members @ (heads["belief"] * (heads["small"] - 0.5)) > 0
        self._grid_cost = TRUE_GRID_COST * true_grid
        self._inserting = (self._members @ np.log(self._floor))[:, 0]

    @cached_property
    def _geometry(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """By column: its features, its gap against the last, the weight of that, and if it may share an onset."""
        xs = self.phrase.line.columns_x[self.phrase.columns]
        bars = np.searchsorted([barline.x for barline in self.phrase.barlines], xs)
        struck = self._sizes > 0.4
        gaps = np.diff(xs, append=np.inf)
        opens_bar = np.zeros(len(xs))
        main = struck & ~self._small
        opens_bar[main] = np.diff(bars[main], prepend=0 if self.phrase.line.cut_left else -1) > 0
        may_split = main & (bars == 1) & self.phrase.barlines[0].double  # a repeat sign may stand inside a bar
        plain = struck & np.append(struck[1:] & (np.diff(bars) == 0), False)
        widths = np.log(np.clip(gaps - ACCIDENTAL_SPACES * np.roll(self._signed, -1), 1.2, 99))
        on_downbeat = BARLINE_BONUS * opens_bar + self._grid_cost * (2 * opens_bar - main) * ~may_split
        on_long_note = -CROWDING_COST * (plain & (gaps < LEAST_SPACES)) - LONG_GRACE_COST * self._small
        features = np.stack(
            [
                on_downbeat,
                on_long_note,
                np.ones(len(xs)),
                -EARLY_IN_ROLL_COST * (self._sizes > 2.2),
                -self._grid_cost * opens_bar * ~may_split,
            ],
            axis=1,
        )
        weights = SPACING_WEIGHT * (plain & np.roll(plain, 1))
        return *(
            part.astype(np.float32) for part in (features, (widths - np.roll(widths, 1))[:, None], weights[:, None])
        ), np.roll(gaps, 1) < SHARED_ONSET_SPACES  # type: ignore[return-value]

    def _terms(self, onsets: slice) -> tuple[np.ndarray, np.ndarray]:
        """(columns, onsets) twice: the heads' evidence alone, and the whole score for stepping onto an onset."""
        presence = self.states.presence[:, onsets]
        ratios = (self._pitches * self._gain) @ presence
        ratios += self._floor
        evidence = self._members @ np.log(ratios, out=ratios)
        features, widening, weights, _ = self._geometry
        unseen = np.maximum(self.states.weights[onsets] - self._column_pitches @ presence, 0)
        spacing = np.minimum(np.abs(widening - self.states.widening[onsets]), SPACING_CAP)
        return evidence, evidence - (UNSEEN_NOTE_COST * self._temper) * unseen + weights * (
            SPACING_SLACK - spacing
        ) + features @ self.states.features[:, onsets]

    def _sweep(self, entry: np.ndarray, first: int) -> tuple[list[np.ndarray], np.ndarray]:
        """Viterbi from scores at positions `first` onward.

        Each score carries the cost of skipping to its position, so that a skip of any length is one running maximum.
        """
        evidence, stepping = self._terms(slice(first, first + len(entry) - 1))
        rows = [entry + self.states.skipping[first : first + len(entry)]]
        for column, (inserting, may_share) in enumerate(
            zip(self._inserting.tolist(), self._geometry[3].tolist(), strict=True)
        ):
            before = rows[-1]
            row = before + inserting
            if may_share:
                np.maximum(row[1:], before[1:] + (0.5 * evidence[column] - SHARED_ONSET_COST), out=row[1:])
            np.maximum(row[1:], np.maximum.accumulate(before[:-1]) + stepping[column], out=row[1:])
            rows.append(row)
        return rows, stepping

    def exits(self, entry: np.ndarray, first: int = 0) -> np.ndarray:
        """The best score at each position from `first` on after the phrase, given those before it."""
        return self._sweep(entry, first)[0][-1] - self.states.skipping[first : first + len(entry)]

    def place(self, entry: np.ndarray, end: int) -> Placement:
        """The best path through the phrase that ends at position `end`."""
        first = max(end - 10 * len(self.phrase) - 200, 0)
        rows, stepping = self._sweep(entry[first : end + 1], first)
        onsets = np.full(len(self.phrase), INSERTED)
        position = end - first
        for column in reversed(range(len(self.phrase))):
            before, reached = rows[column], rows[column + 1][position] - 1e-5
            if position == 0 or before[position] + self._inserting[column] >= reached:
                continue
            onsets[column] = first + position - 1
            origin = position - 1 - int(before[position - 1 :: -1].argmax())
            if before[origin] + stepping[column, position - 1] >= reached:
                position = origin
        start = first + position
        return Placement(start, end, onsets, float(rows[-1][-1] - self.states.skipping[end] - entry[start]))
