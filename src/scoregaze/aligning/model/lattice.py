"""The best path through one phrase. A column that takes onset j leads from position j to j + 1."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from scoregaze.aligning.model.hypothesis import Hypothesis
from scoregaze.aligning.model.phrases import INSERTED, Phrase, Placement
from scoregaze.aligning.model.states import States
from scoregaze.notation.score import VALUE_QUARTERS
from scoregaze.reference.onsets import PITCHES

STRUCK_COLUMN_HEADS = 0.4
STROKED_HEAD = 0.05  # a faint stroke will do, since it counts only where the reference repeats the notes


@dataclass(frozen=True)
class Sweep:
    """Viterbi's table over a run of positions.

    Its scores carry the cost of skipping to their position, so that a skip of any length is one running maximum.
    """

    first: int  # position
    rows: list[np.ndarray]  # before each column, and after the last
    stepping: np.ndarray  # (columns, onsets): the score for taking an onset
    exits: np.ndarray  # the best plain score at each position after the phrase


class Lattice:
    def __init__(self, phrase: Phrase, hypothesis: Hypothesis, states: States, true_grid: bool = False) -> None:
        """`hypothesis` is that of the phrase's system."""
        self.phrase, self.states, given = phrase, states, states.parameters
        hypothesis = hypothesis[phrase.heads]
        heads, is_played = hypothesis.heads, ~hypothesis.assumed["silent"]
        _, pitches, probabilities = hypothesis.spellings()
        cells = (np.arange(len(heads))[:, None] * PITCHES + pitches).ravel()
        by_pitch = np.bincount(cells, probabilities.ravel(), len(heads) * PITCHES).reshape(-1, PITCHES)
        self._pitches = by_pitch[:, states.pitches].astype(np.float32)
        expected = heads["belief"] * (1 - given.tied_excuse * heads["tied"]) * (1 - given.small_excuse * heads["small"])
        expected *= is_played
        chance = np.maximum(self._pitches @ states.usual_presence, given.least_chance)
        self._floor = (1 - expected * (1 - given.missing_head)).astype(np.float32)[:, None]
        self._gain = (expected * (1 - given.missing_head) / chance).astype(np.float32)[:, None]
        members = phrase.head_columns == np.arange(len(phrase))[:, None]
        sizes = members @ expected
        temper = np.maximum(sizes, 1)[:, None] ** -given.chord_temper
        self._members = (members * temper).astype(np.float32)
        self._unseen_cost = given.unseen_note_cost * temper.astype(np.float32)
        showing = (members * np.sqrt(heads["belief"]) * is_played).astype(np.float32)
        self._column_pitches = np.minimum(showing @ self._pitches * given.shown_gain, 1)
        self._inserting = (self._members @ np.log(self._floor))[:, 0].tolist()
        self._strokes = _strokes(heads, phrase.head_columns, given.stroke_trust_power)
        self._weigh_places(sizes, members @ (heads["signed"] * heads["belief"]) > 0.5, true_grid)

    @property
    def ideal_score(self) -> float:
        """What the heads would score if the reference had each as it is plainly read."""
        ratios = self._floor + self._gain * self._pitches.max(axis=1, keepdims=True)
        return float(np.sum(self._members @ np.log(np.maximum(ratios, 1))))

    def _weigh_places(self, sizes: np.ndarray, signed: np.ndarray, true_grid: bool) -> None:
        """What the columns' places say of their onsets."""
        phrase, system, given = self.phrase, self.phrase.system, self.states.parameters
        xs, is_grace = system.columns_x[phrase.columns], system.grace_columns[phrase.columns]
        bars, gaps = np.searchsorted([barline.x for barline in phrase.barlines], xs), _after(xs - _before(xs))
        struck, opens_bar = sizes > STRUCK_COLUMN_HEADS, np.zeros(len(xs))
        main = struck & ~is_grace
        opens_bar[main] = np.diff(bars[main], prepend=0 if system.cut_left else -1) > 0
        may_split = main & (bars == 1) & phrase.barlines[0].double  # a repeat sign may stand inside a bar
        grid_cost = given.true_grid_cost * true_grid * ~may_split
        plain = struck & _after(struck) & (_after(bars) == bars)
        on_downbeat = given.barline_bonus * opens_bar + grid_cost * (2 * opens_bar - main)
        on_long_note = -given.crowding_cost * (plain & (gaps < given.crowded_spaces)) - given.long_grace_cost * is_grace
        early_in_roll = -given.early_in_roll_cost * (sizes > given.least_rolled_heads)
        by_feature = [on_downbeat, on_long_note, early_in_roll, np.ones(len(xs)), -grid_cost * opens_bar]
        self._feature_weights = np.array(by_feature, np.float32).T  # for `States.features`
        widths = np.log(np.maximum(gaps - given.accidental_spaces * _after(signed), given.narrowest_spaces))
        self._widening = (widths - _before(widths)).astype(np.float32)[:, None]
        self._spacing_weights = (given.spacing_weight * (plain & _before(plain))).astype(np.float32)[:, None]
        self._may_share = _before(gaps < given.shared_onset_spaces).tolist()

    def _terms(self, onsets: slice) -> tuple[np.ndarray, np.ndarray]:
        """(columns, onsets) twice: the heads' evidence alone, and the whole score for stepping onto an onset."""
        states, given = self.states, self.states.parameters
        presence = states.used_presence[:, onsets]
        ratios = (self._pitches * self._gain) @ presence
        ratios += self._floor
        evidence = self._members @ np.log(ratios, out=ratios)
        unseen = np.maximum(states.weights[onsets].astype(np.float32) - self._column_pitches @ presence, 0)
        misfit = np.minimum(np.abs(self._widening - states.widening[onsets]), given.spacing_cap)
        unary, pairwise = evidence - self._unseen_cost * unseen, self._spacing_weights * (given.spacing_slack - misfit)
        return evidence, unary + pairwise + self._feature_weights @ states.features[:, onsets]

    def sweep(self, entry: np.ndarray, first: int = 0) -> Sweep:
        """`entry` has the scores before the phrase, at the positions from `first` on."""
        given, last = self.states.parameters, first + len(entry) - 1
        evidence, stepping = self._terms(slice(first, last))
        rows = [entry + (skipping := self.states.skipping[first : last + 1])]
        for column, (inserting, may_share) in enumerate(zip(self._inserting, self._may_share, strict=True)):
            before = rows[-1]
            row = before + inserting
            if may_share:
                sharing = given.shared_evidence_share * evidence[column] - given.shared_onset_cost
                np.maximum(row[1:], before[1:] + sharing, out=row[1:])
            stepped = np.maximum.accumulate(before[:-1]) + stepping[column]
            np.maximum(row[1:], stepped, out=row[1:])
            for quarters, trust in self._strokes.get(column, ()):
                starts, ends, costs = self.states.tremolos(quarters, first, last)
                np.maximum.at(row, ends, stepped[starts] + trust * costs)
            rows.append(row)
        return Sweep(first, rows, stepping, rows[-1] - skipping)

    def place(self, sweep: Sweep, end: int) -> Placement:
        """The best path that ends at position `end`."""
        first, rows, onsets = sweep.first, sweep.rows, np.full(len(self.phrase), INSERTED)
        position = end - first
        for column in reversed(range(len(self.phrase))):
            before, reached = rows[column], rows[column + 1][position] - 1e-5
            if position == 0 or before[position] + self._inserting[column] >= reached:
                continue
            onsets[column] = first + position - 1  # which it shares with the column before, unless it stepped there
            ways_in = [(position - 1, 0.0)]
            for quarters, trust in self._strokes.get(column, ()):
                starts, ends, costs = self.states.tremolos(quarters, first, min(end + 1, first + len(before) - 1))
                ways_in += zip(starts[ends == position], trust * costs[ends == position], strict=True)
            for onset, refund in ways_in:
                origin = onset - int(before[onset::-1].argmax())
                if before[origin] + sweep.stepping[column, onset] + refund >= reached:
                    onsets[column], position = first + onset, origin
                    break
        entry = rows[0][position] - self.states.skipping[first + position]
        return Placement(int(first + position), end, onsets, float(sweep.exits[end - first] - entry))


def _before(values: np.ndarray) -> np.ndarray:
    """Each column's left neighbour's value, or zero."""
    return np.concatenate([np.zeros(1, values.dtype), values[:-1]])


def _after(values: np.ndarray) -> np.ndarray:
    return _before(values[::-1])[::-1]


def _strokes(heads: np.ndarray, columns: np.ndarray, trust_power: float) -> dict[int, list[tuple[float, float]]]:
    """For the columns with a stroked stem: how many quarters their repeats may last, and the trust in each."""
    found, beliefs = defaultdict[int, dict[float, float]](dict), heads["belief"] * heads["stroked"]
    for head in sorted(np.flatnonzero(beliefs > STROKED_HEAD), key=beliefs.__getitem__):
        quarters = VALUE_QUARTERS[heads["value"][head]]
        # The other hand may come in on any beat, a stroke may pass for a flag, and a dot may only mark triplets.
        lengths = [quarters, 1, *range(2, int(quarters))]
        lengths += [length * (1 + heads["dotted"][head] / 2) for length in lengths]
        found[columns[head]] |= dict.fromkeys(lengths, beliefs[head] ** trust_power)
    return {column: list(lengths.items()) for column, lengths in found.items()}
