"""One chain through all the phrases of a document: each follows the last, jumps, or is not in the file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scoregaze.aligning.lattice import INSERTED, Lattice, Placement
from scoregaze.aligning.lines import Line, Phrase
from scoregaze.aligning.states import States

# What it costs to skip forward in the file between two phrases.
REPEAT_COST = 0.0  # the file plays the repeat that is printed here
OUT_OF_SIGHT_COST = 2.0  # the picture's edge hides the end of one line or the start of the next
DOUBLE_BAR_COST = 7.0  # a da capo, a coda, or repeat dots that were not seen
FORWARD_COST = 14.0
ANYWHERE_COST = 24.0
NEW_LEAF_SHARE = 0.7
# Among equal readings the earliest wins, and the first time through a repeat beats the second.
LATENESS_COST = 4e-4
LEAP_COST = 2e-4

OPENING_BONUS = 4.0  # for a line with a meter sign at the start of the file
METERLESS_OPENING_BONUS = 1.0
CLOSING_BONUS = 3.0  # a double barline at its end
SAME_LINE_BONUS = 1.5  # the rest of a line is seldom other music, unless it is a first ending
PIN_BONUS = 30.0

# Neither time nor memory may grow with pages times notes.
NEAR_ONSETS_PER_COLUMN, LEAST_NEAR_ONSETS = 4, 50
PLAIN_FIT_SHARE = 0.5
LONG_DOCUMENT_PHRASES = 100
KEPT_EXITS = 600
KEPT_LATTICES = 40

LEAST_RIVAL_ONSETS = 4  # from the best reading, or half the phrase if that is more
RIVAL_MARGIN = 7.0
MAX_RIVALS = 6


@dataclass(frozen=True)
class Reading:
    placements: dict[Phrase, Placement]  # phrases that are not in the file are left out
    score: float
    support: float = 0  # from the other pictures


@dataclass(frozen=True)
class _Scores:
    """The best few scores by position. The others are no better than a jump from the best."""

    positions: np.ndarray
    values: np.ndarray
    played: np.ndarray  # whether the phrase before was matched on the way there


class Chain:
    def __init__(
        self, lines: Sequence[Line], states: States, pins: dict[Line, np.ndarray] | None = None, true_grid: bool = False
    ) -> None:
        """`pins` gives the positions at which the user says that a line starts."""
        self.states, self.pins, self.true_grid = states, pins or {}, true_grid
        self.phrases = [phrase for line in lines if not line.is_ossia for phrase in line.phrases]
        self._lattices: dict[int, Lattice] = {}
        self._exits: list[_Scores] = []
        self._ramp = np.arange(len(states) + 1)
        for index, phrase in enumerate(self.phrases):
            entry = self._entry(index)
            exits = self._exit_scores(index, entry + self._bonus(phrase)) if len(phrase) else entry
            best = np.maximum(entry, exits)
            kept = np.flatnonzero(best > best.max() - ANYWHERE_COST)
            if len(self.phrases) > LONG_DOCUMENT_PHRASES and len(kept) > KEPT_EXITS:
                kept = np.sort(kept[np.argpartition(best[kept], -KEPT_EXITS)[-KEPT_EXITS:]])
            self._exits.append(_Scores(kept, best[kept], exits[kept] > entry[kept]))

    def _exit_scores(self, index: int, entry: np.ndarray) -> np.ndarray:
        """The file is searched in full only for a phrase that does not plainly go on from the last."""
        lattice, exits = self._lattice(index), np.full(len(entry), -np.inf)
        for near in self._continuations(index):
            exits[near] = lattice.exits(entry[near], near.start)
        return exits if exits.max() - entry.max() > PLAIN_FIT_SHARE * lattice.ideal_score else lattice.exits(entry)

    def _continuations(self, index: int) -> list[slice]:
        """The positions that a phrase may cover without a jump, if a jump is unlikely and they are few."""
        phrase = self.phrases[index]
        is_expected = index and self._jump_costs(index)[0] >= NEW_LEAF_SHARE * FORWARD_COST
        if not is_expected or phrase.line in self.pins:
            return []
        positions, reach = self._exits[index - 1].positions, NEAR_ONSETS_PER_COLUMN * len(phrase) + LEAST_NEAR_ONSETS
        clusters = np.split(positions, np.flatnonzero(np.diff(positions) >= reach) + 1)
        if reach * len(clusters) > len(self.states) / 2:
            return []
        return [slice(cluster[0], cluster[-1] + reach) for cluster in clusters]

    def _lattice(self, index: int) -> Lattice:
        if index not in self._lattices:
            if len(self._lattices) > KEPT_LATTICES:
                self._lattices.clear()
            self._lattices[index] = Lattice(self.phrases[index], self.states, self.true_grid)
        return self._lattices[index]

    def _bonus(self, phrase: Phrase) -> np.ndarray:
        bonus = np.zeros(len(self._ramp))
        place = phrase.line.phrases.index(phrase)
        if place == 0:
            bonus[0] = OPENING_BONUS if phrase.line.opens_with_meter else METERLESS_OPENING_BONUS
            bonus[self.pins.get(phrase.line, [])] = PIN_BONUS
        elif not any(later.barlines[-1].repeat_end for later in phrase.line.phrases[place:]):
            bonus += SAME_LINE_BONUS
        return bonus

    def _jump_costs(self, index: int) -> tuple[float, float]:
        """Forward, and to anywhere, on the way into a phrase."""
        before, phrase = self.phrases[index - 1 : index + 1]
        share = NEW_LEAF_SHARE if (before.line.page, before.line.leaf) != (phrase.line.page, phrase.line.leaf) else 1
        if before.barlines[-1].repeat_end:
            forward = REPEAT_COST
        elif before.line is not phrase.line and (before.line.cut_right or phrase.line.cut_left):
            forward = OUT_OF_SIGHT_COST
        else:
            forward = DOUBLE_BAR_COST if before.barlines[-1].double or phrase.is_ending else FORWARD_COST
        return share * forward, share * ANYWHERE_COST

    def _entry(self, index: int) -> np.ndarray:
        if index == 0:
            return -LATENESS_COST * self._ramp
        before, (forward, anywhere) = self._exits[index - 1], self._jump_costs(index)
        scores = np.full(len(self._ramp), -np.inf)
        scores[before.positions] = before.values
        leaps = np.maximum.accumulate(scores + LEAP_COST * self._ramp) - LEAP_COST * self._ramp - forward
        return np.maximum(np.maximum(scores, leaps), before.values.max() - anywhere - LATENESS_COST * self._ramp)

    def _origin(self, index: int, position: int) -> int:
        """Which exit of the phrase before leads best to this entry."""
        before, (forward, anywhere) = self._exits[index - 1], self._jump_costs(index)
        ahead = position - before.positions
        costs = np.where(ahead > 0, forward + LEAP_COST * ahead, np.where(ahead == 0, 0, np.inf))
        return int((before.values - np.minimum(costs, anywhere + LATENESS_COST * position)).argmax())

    def _trace(self, index: int, exit_: int, score: float, until: Reading | None = None) -> Reading:
        """Follows the chain back from an exit, and stops if it joins the reading `until`."""
        placements = {}
        while index >= 0:
            phrase, exits = self.phrases[index], self._exits[index]
            position = int(exits.positions[exit_])
            if exits.played[exit_]:
                if until and phrase in until.placements and until.placements[phrase].end == position:
                    break
                placements[phrase] = self._lattice(index).place(self._entry(index) + self._bonus(phrase), position)
                position = placements[phrase].start
            exit_ = self._origin(index, position) if index else 0
            index -= 1
        struck = [(phrase, placed) for phrase, placed in placements.items() if np.any(placed.onsets != INSERTED)]
        return Reading(dict(reversed(struck)), score)

    def _closing_scores(self, index: int) -> np.ndarray:
        exits = self._exits[index]
        last = self.phrases[index].barlines[-1]
        at_end = exits.played & (exits.positions == len(self.states)) & (last.double and not last.repeat_end)
        return exits.values + CLOSING_BONUS * at_end

    def best_score(self) -> float:
        return float(self._exits[-1].values.max())

    def best(self) -> Reading:
        if not self.phrases:
            return Reading({}, 0)
        scores = self._closing_scores(len(self.phrases) - 1)
        return self._trace(len(self.phrases) - 1, int(scores.argmax()), float(scores.max()))

    def rivals(self, best: Reading, last: Phrase) -> list[Reading]:
        """Other places for the run of phrases that ends with `last`. Their scores are relative to the best's."""
        index = self.phrases.index(last)
        exits, scores = self._exits[index], self._closing_scores(index)
        placed = best.placements[last]
        reach = max((placed.end - placed.start) // 2, LEAST_RIVAL_ONSETS)
        scores = np.where(exits.played, scores - scores[exits.positions == placed.end][0], -np.inf)
        rivals: list[Reading] = []
        position = placed.end
        while len(rivals) < MAX_RIVALS:
            scores[np.abs(exits.positions - position) <= reach] = -np.inf
            exit_ = int(scores.argmax())
            if scores[exit_] < -RIVAL_MARGIN:
                break
            rivals.append(self._trace(index, exit_, float(scores[exit_]), best))
            position = exits.positions[exit_]
        return rivals
