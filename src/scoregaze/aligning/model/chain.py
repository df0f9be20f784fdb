"""The best path through all the phrases of a document: each follows the last, jumps, or is not in the reference."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scoregaze.aligning.model.hypothesis import Hypotheses
from scoregaze.aligning.model.lattice import Lattice, Sweep
from scoregaze.aligning.model.phrases import INSERTED, Phrase, Placement, Placements, phrases_of
from scoregaze.aligning.model.states import States
from scoregaze.notation.score import PrintedSystem

# Limits on the search, so that neither time nor memory grows with pages times notes.
NEAR_ONSETS_PER_COLUMN, LEAST_NEAR_ONSETS = 4, 50  # how far a phrase reaches if it goes on from the last
TRACED_ONSETS_PER_COLUMN, LEAST_TRACED_ONSETS = 10, 200  # and how far at most
LONG_FILE_ONSETS, LEAP_ONSETS = 10_000, 2500  # in a long file a jump is first looked for nearby
FOLLOWED_PLACES = 10
PLAIN_FIT_SHARE = 0.5  # of a phrase's ideal score
LONG_DOCUMENT_PHRASES, KEPT_EXITS, KEPT_LATTICES, KEPT_SWEEP_ONSETS = 100, 600, 40, 4000

LEAST_RIVAL_ONSETS = 4  # from the best path, or half the phrase if that is more
RIVAL_MARGIN = 7.0
MAX_RIVALS = 6

Pins = Mapping[PrintedSystem, np.ndarray]  # the positions at which the user says that a system starts


@dataclass(frozen=True)
class AlignmentPath:
    placements: Placements
    score: float


class _Exits(NamedTuple):
    """The best few scores after a phrase. At other positions they are no better than a jump from the best."""

    positions: np.ndarray
    scores: np.ndarray
    played: np.ndarray  # whether the phrase was matched on the way there


class Chain:
    def __init__(self, hypotheses: Hypotheses, states: States, pins: Pins | None = None, true_grid: bool = False):
        """`hypotheses` has the document's systems, in order."""
        self.states, self.parameters, self.phrases = states, states.parameters, phrases_of(hypotheses)
        self._hypotheses, self._pins, self._true_grid = hypotheses, pins or {}, true_grid
        self._lattices: dict[int, Lattice] = {}
        self._sweeps: dict[int, Sweep] = {}  # the last of each phrase that has a lattice, if it is small
        self._exits: list[_Exits] = []
        lost = 0  # the first phrase since the last plain fit that has not been looked for everywhere
        for index, phrase in enumerate(self.phrases):
            if self._advance(index, everywhere=len(states) < LONG_FILE_ONSETS):
                lost = index + 1
            elif phrase.system is not self.phrases[lost].system or phrase is self.phrases[-1]:
                del self._exits[lost:]
                for again in range(lost, index + 1):
                    self._advance(again, everywhere=True)
                lost = index + 1

    def _advance(self, index: int, everywhere: bool) -> bool:
        """Looks further and further afield until the phrase plainly fits. Says whether no more can be done for it."""
        ideal = self._lattice(index).ideal_score if len(self.phrases[index]) else -1
        for windows in self._windows(index, everywhere):
            positions = np.concatenate(windows)
            entry, exits = np.concatenate([self._sweep(index, window) for window in windows], axis=1)
            if is_done := exits.max() - entry.max() > PLAIN_FIT_SHARE * ideal or len(positions) > len(self.states):
                break
        best = np.maximum(entry, exits)
        kept = np.flatnonzero(best > best.max() - self.parameters.anywhere_cost)
        if len(self.phrases) > LONG_DOCUMENT_PHRASES and len(kept) > KEPT_EXITS:
            kept = np.sort(kept[np.argpartition(best[kept], -KEPT_EXITS)[-KEPT_EXITS:]])
        self._exits.append(_Exits(positions[kept], best[kept], exits[kept] > entry[kept]))
        return is_done

    def _windows(self, index: int, everywhere: bool) -> Iterator[list[np.ndarray]]:
        """Runs of positions: where the phrase goes on from the last, and then all around there, or everywhere."""
        phrase, stop = self.phrases[index], len(self.states) + 1
        if index and phrase.system not in self._pins:
            positions, scores, _ = self._exits[index - 1]
            reach = NEAR_ONSETS_PER_COLUMN * len(phrase) + LEAST_NEAR_ONSETS
            firsts = np.flatnonzero(np.diff(positions, prepend=-reach) >= reach)
            if self._jump_costs(index)[0] >= self.parameters.new_sheet_share * self.parameters.forward_cost:
                best = np.sort(np.argsort(-np.maximum.reduceat(scores, firsts), kind="stable")[:FOLLOWED_PLACES])
                if reach * len(best) <= stop / 2:
                    ends = np.minimum(np.maximum.reduceat(positions, firsts) + reach, stop)
                    yield list(map(np.arange, positions[firsts[best]], ends[best], strict=True))
            if not everywhere:
                here = positions[scores.argmax()]
                yield [np.arange(max(here - LEAP_ONSETS, 0), min(here + reach + LEAP_ONSETS, stop))]
                return
        yield [np.arange(stop)]

    def _sweep(self, index: int, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The scores at a run of positions before a phrase, and after it."""
        entry = self._entry(index, positions)
        if not len(self.phrases[index]):
            return entry, entry
        phrase = self.phrases[index]
        faint_bonus = self.parameters.faint_bonus * len(phrase) * (not phrase.system.is_legible)
        sweep = self._lattice(index).sweep(entry + self._bonus(index, positions) + faint_bonus, int(positions[0]))
        self._sweeps.pop(index, None)
        if len(positions) < KEPT_SWEEP_ONSETS:
            self._sweeps[index] = sweep
        return entry, sweep.exits

    def _lattice(self, index: int) -> Lattice:
        if index not in self._lattices:
            if len(self._lattices) > KEPT_LATTICES:
                self._lattices, self._sweeps = {}, {}
            phrase = self.phrases[index]
            self._lattices[index] = Lattice(phrase, self._hypotheses[phrase.system], self.states, self._true_grid)
        return self._lattices[index]

    def _bonus(self, index: int, positions: np.ndarray) -> np.ndarray | float:
        phrase, system, given = self.phrases[index], self.phrases[index].system, self.parameters
        if phrase.first_bar:
            return given.same_system_bonus * (
                not any(one.repeat_end for one in system.barlines[phrase.first_bar + 1 :])
            )
        bonus = (positions == 0) * (given.opening_bonus if system.opens_with_meter else given.meterless_opening_bonus)
        if (pinned := self._pins.get(system)) is None:
            return bonus
        # The file may have an introduction, or take only some repeats, so places near those count too.
        astray = np.maximum(np.maximum(pinned.min() - positions, positions - pinned.max()), 0)
        near = np.maximum(given.near_pin_bonus - given.astray_of_pin_cost * astray, 0)
        return np.where(np.isin(positions, pinned), given.pin_bonus, near)

    def _jump_costs(self, index: int) -> tuple[float, float]:
        """Forward, and to anywhere, on the way into a phrase."""
        (before, phrase), given = self.phrases[index - 1 : index + 1], self.parameters
        last, system = before.system, phrase.system
        share = given.new_sheet_share if (last.page, last.sheet) != (system.page, system.sheet) else 1
        if before.barlines[-1].repeat_end:
            forward = given.repeat_cost
        elif last is not system and (last.cut_right or system.cut_left):
            forward = given.out_of_sight_cost
        else:
            forward = given.double_bar_cost if before.barlines[-1].double or phrase.is_ending else given.forward_cost
        may_go_back = last is not system and (system.opens_with_meter or last.document != system.document)
        return (
            share * forward,
            share * given.anywhere_cost if may_go_back or system in self._pins else given.backward_cost,
        )

    def _entry(self, index: int, positions: np.ndarray) -> np.ndarray:
        lateness, leap_cost = self.parameters.lateness_cost * positions, self.parameters.leap_cost
        if index == 0:
            return -lateness
        before, (forward, anywhere) = self._exits[index - 1], self._jump_costs(index)
        last = before.positions.searchsorted(positions, "right") - 1  # the last exit up to each, or -1
        leaps = np.maximum.accumulate(before.scores + leap_cost * before.positions)[last] - leap_cost * positions
        stays = np.where(before.positions[last] == positions, before.scores[last], -np.inf)
        onward = np.where(last < 0, -np.inf, np.maximum(stays, leaps - forward))
        return np.maximum(onward, before.scores.max() - anywhere - lateness)

    def _origin(self, index: int, position: int) -> int:
        """Which exit of the phrase before leads best to this entry."""
        before, (forward, anywhere) = self._exits[index - 1], self._jump_costs(index)
        ahead = position - before.positions
        costs = np.where(ahead > 0, forward + self.parameters.leap_cost * ahead, np.where(ahead == 0, 0, np.inf))
        return int((before.scores - np.minimum(costs, anywhere + self.parameters.lateness_cost * position)).argmax())

    def _trace(self, last: int, exit_: int, until: Placements) -> Placements:
        """Follows the chain back from an exit of the phrase `last`, and stops if it joins the path `until`."""
        placements = {}
        for index in range(last, -1, -1):
            phrase, position = self.phrases[index], int(self._exits[index].positions[exit_])
            if self._exits[index].played[exit_]:
                if phrase in until and until[phrase].end == position:
                    break
                placements[phrase] = self._place(index, position)
                position = placements[phrase].start
            exit_ = self._origin(index, position) if index else 0
        return {phrase: placed for phrase, placed in reversed(placements.items()) if np.any(placed.onsets != INSERTED)}

    def _place(self, index: int, end: int) -> Placement:
        lattice, sweep = self._lattice(index), self._sweeps.get(index)
        if not (sweep and sweep.first <= end < sweep.first + len(sweep.exits)):
            first = max(end - TRACED_ONSETS_PER_COLUMN * len(lattice.phrase) - LEAST_TRACED_ONSETS, 0)
            positions = np.arange(first, end + 1)
            sweep = lattice.sweep(self._entry(index, positions) + self._bonus(index, positions), first)
        return lattice.place(sweep, end)

    def _closing_scores(self, index: int) -> np.ndarray:
        exits, last = self._exits[index], self.phrases[index].barlines[-1]
        at_end = exits.played & (exits.positions == len(self.states)) & (last.double and not last.repeat_end)
        return exits.scores + self.parameters.closing_bonus * at_end

    def best_score(self) -> float:
        return float(self._exits[-1].scores.max()) if self.phrases else 0

    def best(self) -> AlignmentPath:
        if not self.phrases:
            return AlignmentPath({}, 0)
        scores = self._closing_scores(len(self.phrases) - 1)
        return AlignmentPath(self._trace(len(self.phrases) - 1, int(scores.argmax()), {}), float(scores.max()))

    def rivals(self, best: Placements, last: Phrase) -> list[AlignmentPath]:
        """Other places for the run of phrases that ends with `last`. Their scores are relative to the best's."""
        index, position = self.phrases.index(last), best[last].end
        exits, scores = self._exits[index], self._closing_scores(index)
        reach = max((position - best[last].start) // 2, LEAST_RIVAL_ONSETS)
        scores = np.where(exits.played, scores - scores[exits.positions == position][0], -np.inf)
        rivals: list[AlignmentPath] = []
        while len(rivals) < MAX_RIVALS:
            scores[np.abs(exits.positions - position) <= reach] = -np.inf
            exit_ = int(scores.argmax())
            if scores[exit_] < -RIVAL_MARGIN:
                break
            rivals.append(AlignmentPath(self._trace(index, exit_, best), float(scores[exit_])))
            position = exits.positions[exit_]
        return rivals
