"""The linear-chain CRF inside one phrase: its columns against the piece's onsets.

A column matched to onset j leads from position j to j + 1.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from scoregaze.aligning.lines import Phrase
from scoregaze.aligning.readings import readings
from scoregaze.aligning.states import CHORD_TEMPER, States
from scoregaze.reference.onsets import PITCHES

# Unary terms
MISSING_HEAD = 0.09  # the chance that a head that was clearly seen is not in the file
TIED_EXCUSE, SMALL_EXCUSE = 0.9, 0.35  # the chances that such heads have no onset of their own
LEAST_CHANCE = 0.045  # of finding a head's pitch in an onset picked at random
UNSEEN_NOTE_COST = 0.8
SHOWN_GAIN = 1.2  # so that a head that is nearly sure shows its note in full
EARLY_IN_ROLL_COST = 8.0  # a rolled chord takes the last of its onsets, so that no other column takes the rest
LEAST_ROLLED_HEADS = 2.2
LONG_GRACE_COST = 2.5
SHARED_ONSET_COST = 0.8  # for a second column on one onset
SHARED_ONSET_SPACES = 2.4
SHARED_EVIDENCE_SHARE = 0.5
STRUCK_COLUMN_HEADS = 0.4
STROKED_HEAD = 0.05  # a faint stroke will do, since it counts only where the file repeats the notes
STROKE_TRUST_POWER = 0.2

# Pairwise terms
BARLINE_BONUS = 0.9  # for a printed bar and one of the file that open together
TRUE_GRID_COST = 2.0  # for one that opens without the other, once the grid is known to be true

SPACING_WEIGHT = 1.4
SPACING_SLACK = 0.25
SPACING_CAP = 0.8
ACCIDENTAL_SPACES = 0.8
LEAST_SPACES = 1.9  # after Chen and Duan: notes that are long apart in time are never this close
NARROWEST_SPACES = 1.2
CROWDING_COST = 1.5

# How far back from its end a phrase may start, in onsets.
REACH_PER_COLUMN, LEAST_REACH = 10, 200

INSERTED = -1  # for a column without an onset


class _Spacing(NamedTuple):
    """What the columns' places say, with a row for each."""

    features: np.ndarray  # the weight of each of `States.features`
    widening: np.ndarray  # log of the gap after it over the gap before
    weights: np.ndarray  # of that
    may_share: np.ndarray  # the onset of the column before


@dataclass(frozen=True)
class Placement:
    """Where a phrase is in the file."""

    start: int  # positions
    end: int
    onsets: np.ndarray  # for each column, or INSERTED
    score: float


def _before(values: np.ndarray) -> np.ndarray:
    """Each column's left neighbour's value, or zero."""
    return np.concatenate([np.zeros(1, values.dtype), values[:-1]])


def _after(values: np.ndarray) -> np.ndarray:
    return _before(values[::-1])[::-1]


def _strokes(phrase: Phrase) -> dict[int, dict[float, float]]:
    """For the columns with a stroked stem: how many quarters their repeats may last, and the trust in each."""
    heads, found = phrase.heads, defaultdict[int, dict[float, float]](dict)
    beliefs = heads["belief"] * heads["stroked"]
    for head in sorted(np.flatnonzero(beliefs > STROKED_HEAD), key=beliefs.__getitem__):
        quarters = 4 / 2 ** heads["value"][head]
        # The other hand may come in on any beat, a stroke may pass for a flag, and a dot may only mark triplets.
        lengths = [quarters, 1, *range(2, int(quarters))]
        lengths += [length * (1 + heads["dotted"][head] / 2) for length in lengths]
        found[phrase.head_columns[head]] |= dict.fromkeys(lengths, beliefs[head] ** STROKE_TRUST_POWER)
    return found


class Lattice:
    def __init__(self, phrase: Phrase, states: States, true_grid: bool) -> None:
        self.phrase, self.states = phrase, states
        heads = phrase.heads
        _, pitches, probabilities = readings(heads)
        cells = (np.arange(len(heads))[:, None] * PITCHES + pitches).ravel()
        by_pitch = np.bincount(cells, probabilities.ravel(), len(heads) * PITCHES).reshape(-1, PITCHES)
        self._pitches = by_pitch[:, states.pitches].astype(np.float32)
        expected = heads["belief"] * (1 - TIED_EXCUSE * heads["tied"]) * (1 - SMALL_EXCUSE * heads["small"])
        expected *= ~heads["silent"]
        chance = np.maximum(self._pitches @ states.usual_presence, LEAST_CHANCE)
        self._floor = (1 - expected * (1 - MISSING_HEAD)).astype(np.float32)[:, None]
        self._gain = (expected * (1 - MISSING_HEAD) / chance).astype(np.float32)[:, None]
        members = phrase.head_columns == np.arange(len(phrase))[:, None]
        self._sizes = members @ expected
        temper = np.maximum(self._sizes, 1)[:, None] ** -CHORD_TEMPER
        self._members = (members * temper).astype(np.float32)
        self._temper = temper.astype(np.float32)
        showing = (members * np.sqrt(heads["belief"]) * ~heads["silent"]).astype(np.float32)
        self._column_pitches = np.minimum(showing @ self._pitches * SHOWN_GAIN, 1)
        self._signed = members @ (heads["signed"] * heads["belief"]) > 0.5
        self._small = phrase.line.small_columns[phrase.columns]
        self._strokes = _strokes(phrase)
        self._grid_cost = TRUE_GRID_COST * true_grid
        self._inserting = (self._members @ np.log(self._floor))[:, 0]

    @property
    def ideal_score(self) -> float:
        """What the heads would score if the file had each as it is plainly read."""
        ratios = self._floor + self._gain * self._pitches.max(axis=1, keepdims=True)
        return float(np.sum(self._members @ np.log(np.maximum(ratios, 1))))

    @cached_property
    def _spacing(self) -> _Spacing:
        xs = self.phrase.line.columns_x[self.phrase.columns]
        bars = np.searchsorted([barline.x for barline in self.phrase.barlines], xs)
        struck = self._sizes > STRUCK_COLUMN_HEADS
        gaps = np.append(xs[1:] - xs[:-1], 0)
        opens_bar = np.zeros(len(xs))
        main = struck & ~self._small
        opens_bar[main] = np.diff(bars[main], prepend=0 if self.phrase.line.cut_left else -1) > 0
        may_split = main & (bars == 1) & self.phrase.barlines[0].double  # a repeat sign may stand inside a bar
        plain = struck & _after(struck) & (_after(bars) == bars)
        widths = np.log(np.maximum(gaps - ACCIDENTAL_SPACES * _after(self._signed), NARROWEST_SPACES))
        on_downbeat = BARLINE_BONUS * opens_bar + self._grid_cost * (2 * opens_bar - main) * ~may_split
        on_long_note = -CROWDING_COST * (plain & (gaps < LEAST_SPACES)) - LONG_GRACE_COST * self._small
        early_in_roll = -EARLY_IN_ROLL_COST * (self._sizes > LEAST_ROLLED_HEADS)
        anywhere = -self._grid_cost * opens_bar * ~may_split
        return _Spacing(
            np.array([on_downbeat, on_long_note, early_in_roll, np.ones(len(xs)), anywhere], np.float32).T,
            (widths - _before(widths)).astype(np.float32)[:, None],
            (SPACING_WEIGHT * (plain & _before(plain))).astype(np.float32)[:, None],
            _before(gaps < SHARED_ONSET_SPACES),
        )

    def _terms(self, onsets: slice) -> tuple[np.ndarray, np.ndarray]:
        """(columns, onsets) twice: the heads' evidence alone, and the whole score for stepping onto an onset."""
        presence = self.states.presence[:, onsets]
        ratios = (self._pitches * self._gain) @ presence
        ratios += self._floor
        evidence = self._members @ np.log(ratios, out=ratios)
        unseen = np.maximum(self.states.weights[onsets] - self._column_pitches @ presence, 0)
        misfit = np.minimum(np.abs(self._spacing.widening - self.states.widening[onsets]), SPACING_CAP)
        unary = evidence - (UNSEEN_NOTE_COST * self._temper) * unseen
        pairwise = self._spacing.weights * (SPACING_SLACK - misfit)
        return evidence, unary + pairwise + self._spacing.features @ self.states.features[:, onsets]

    def _sweep(self, entry: np.ndarray, first: int) -> tuple[list[np.ndarray], np.ndarray]:
        """Viterbi from scores at positions `first` onward.

        Each score carries the cost of skipping to its position, so that a skip of any length is one running maximum.
        """
        evidence, stepping = self._terms(slice(first, first + len(entry) - 1))
        rows = [entry + self.states.skipping[first : first + len(entry)]]
        for column, (inserting, may_share) in enumerate(zip(self._inserting, self._spacing.may_share, strict=True)):
            before = rows[-1]
            row = before + inserting
            if may_share:
                sharing = SHARED_EVIDENCE_SHARE * evidence[column] - SHARED_ONSET_COST
                np.maximum(row[1:], before[1:] + sharing, out=row[1:])
            stepped = np.maximum.accumulate(before[:-1]) + stepping[column]
            np.maximum(row[1:], stepped, out=row[1:])
            for starts, ends, refunds in self._tremolos(column, first, first + len(stepped)):
                np.maximum.at(row, ends, stepped[starts] + refunds)
            rows.append(row)
        return rows, stepping

    def _tremolos(self, column: int, first: int, stop: int) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The moves by which a stroked column takes the onsets of its written length, and what each saves."""
        for quarters, trust in self._strokes.get(column, {}).items():
            starts, ends, costs = self.states.tremolos(quarters, first, stop)
            yield starts, ends, trust * costs

    def exits(self, entry: np.ndarray, first: int = 0) -> np.ndarray:
        """The best score at each position from `first` on after the phrase, given those before it."""
        return self._sweep(entry, first)[0][-1] - self.states.skipping[first : first + len(entry)]

    def place(self, entry: np.ndarray, end: int) -> Placement:
        """The best path through the phrase that ends at position `end`."""
        first = max(end - REACH_PER_COLUMN * len(self.phrase) - LEAST_REACH, 0)
        rows, stepping = self._sweep(entry[first : end + 1], first)
        onsets = np.full(len(self.phrase), INSERTED)
        position = end - first
        for column in reversed(range(len(self.phrase))):
            before, reached = rows[column], rows[column + 1][position] - 1e-5
            if position == 0 or before[position] + self._inserting[column] >= reached:
                continue
            onsets[column] = first + position - 1  # which it shares with the column before, unless it stepped there
            ways_in = [(position - 1, 0.0)]
            for starts, ends, refunds in self._tremolos(column, first, end):
                ways_in += zip(starts[ends == position], refunds[ends == position], strict=True)
            for onset, refund in ways_in:
                origin = onset - int(before[onset::-1].argmax())
                if before[origin] + stepping[column, onset] + refund >= reached:
                    onsets[column], position = first + onset, origin
                    break
        start = first + position
        return Placement(start, end, onsets, float(rows[-1][-1] - self.states.skipping[end] - entry[start]))
