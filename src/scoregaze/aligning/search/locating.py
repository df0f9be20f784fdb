"""Finds how a document and the reference relate: in which key, with which parts and staves, and then where."""

from dataclasses import dataclass, replace

import numpy as np

from scoregaze.aligning.arrangement.locating import Arrangement
from scoregaze.aligning.bars.grid import TRUE_GRID_AGREEMENT, grid_agreement
from scoregaze.aligning.bars.stretches import gather
from scoregaze.aligning.model.chain import AlignmentPath, Chain, Pins
from scoregaze.aligning.model.hypothesis import Hypotheses
from scoregaze.aligning.model.parameters import Parameters
from scoregaze.aligning.model.phrases import INSERTED, SLACK_ONSETS, Placements
from scoregaze.aligning.model.states import States
from scoregaze.aligning.search.guesses import Guess, Trial, other_guesses
from scoregaze.aligning.search.latent import settled
from scoregaze.aligning.search.rescue import rescued
from scoregaze.aligning.search.verdict import FAINT_ALLOWANCE, Verdict, judge, runs, taken_on_trust
from scoregaze.hints import Hints
from scoregaze.notation.score import PrintedSystem
from scoregaze.notation.spelling import likeliest_key
from scoregaze.reference import Reference
from scoregaze.reference.form import bar_times
from scoregaze.reference.model import ON_GRID_QUARTERS
from scoregaze.reference.onsets import Onsets

ROUNDS = 3  # of finding the path, with the hypotheses settled in between
GOOD_HEAD_SHARE, GOOD_NOTE_SHARE = 0.8, 0.74  # with this much found both ways, nothing else is tried
REFINED_GUESSES = 2
UNPRINTED_SHARE = 0.3  # a part with less of its notes in print is another player's
PRINTED_PRIOR_NOTES = 2
JUMP_SYSTEMS = 0.4
PICKED_OUT_SHARE = 0.25


@dataclass(frozen=True)
class Located:
    """Where a document is, and on what hypotheses."""

    hypotheses: Hypotheses  # of all its systems, in order
    states: States
    verdict: Verdict
    rivals: list[AlignmentPath]
    is_arrangement: bool = False  # the file has the tune, but not the printed notes

    @property
    def plain_share(self) -> float:
        """Of the believed systems' heads."""
        believed = [self.hypotheses[system] for system in self.verdict.agreements]
        plain = sum(one.heads["belief"] @ one.is_plain for one in believed)
        return float((plain + 1) / (sum(one.heads["belief"].sum() for one in believed) + 1))


class Search:
    """One reference, ready for any number of documents."""

    def __init__(self, reference: Reference, hints: Hints, parameters: Parameters) -> None:
        self.reference, self.hints, self._parameters = reference, hints, parameters
        notes, transposition = reference.notes, hints.transpose or 0
        considered = notes if hints.tracks is None else notes.compress(np.isin(notes["track"], hints.tracks))
        parts = np.unique(considered["part"])
        self._plain = Guess(tuple(parts.tolist()), likeliest_key(notes["pitch"] - transposition), transposition)
        self._states_by_parts: dict[tuple[int, ...], States] = {}
        self._arrangement = Arrangement(self._states(self._plain.parts), hints.transpose)

    def locate(self, systems: list[PrintedSystem]) -> Located:
        """Note for note if that explains the pages, and else as another arrangement if that explains more."""
        exact = self._note_for_note(systems)
        if _is_picked_out(exact, self._states(self._plain.parts).onsets):
            exact = replace(exact, verdict=Verdict({}, {}, {}), rivals=[])
        if _is_whole(exact, _systems_inside(exact, systems)) or not (arranged := self._arrangement.locate(systems)):
            return exact
        states = self._states(self._plain.parts)
        other = Located(arranged[0], states, taken_on_trust(*arranged, states), [], is_arrangement=True)
        return max(exact, other, key=_merit)

    def _note_for_note(self, systems: list[PrintedSystem]) -> Located:
        found = self._refine(systems, self._plain)
        total, left_out = found.verdict.total, set(systems) - set(found.verdict.agreements)
        is_whole_and_faint = all(one.is_ossia for one in left_out) and not any(one.is_legible for one in systems)
        head_share = total.head_share + FAINT_ALLOWANCE * is_whole_and_faint
        if min(head_share, found.plain_share) > GOOD_HEAD_SHARE and total.note_share > GOOD_NOTE_SHARE:
            return found
        others = [self._refine(systems, guess) for guess in self._promising_guesses(systems)]
        return max([found, *others], key=lambda one: one.verdict.total.score)

    def _states(self, parts: tuple[int, ...]) -> States:
        if parts not in self._states_by_parts:
            onsets, allowed = Onsets.of(self.reference, np.isin(self.reference.notes["part"], parts)), None
            if self.hints.bars:
                opens, closes = (bar_times(self.reference, bar) for bar in np.add(self.hints.bars, (0, 1)).tolist())
                starts = onsets.starts + ON_GRID_QUARTERS
                allowed = (starts >= opens.min()) & (starts < closes.max())
            self._states_by_parts[parts] = States(onsets, self._parameters, allowed)
        return self._states_by_parts[parts]

    def _promising_guesses(self, systems: list[PrintedSystem]) -> list[Guess]:
        """Those that gain most over the plain guess on their own page."""

        def score(trial: Trial, guess: Guess) -> float:
            return Chain(guess.hypotheses(trial), self._states(guess.parts)).best_score()

        trials = other_guesses(systems, self.reference, self._plain, shifts=self.hints.transpose is None)
        plain_scores = {trial: score(trial, self._plain) for trial in set(trials.values())}
        gains = {guess: score(trial, guess) - plain_scores[trial] for guess, trial in trials.items()}
        return [guess for guess in sorted(gains, key=lambda guess: -gains[guess])[:REFINED_GUESSES] if gains[guess] > 0]

    def _refine(self, systems: list[PrintedSystem], guess: Guess) -> Located:
        """Finds the path and settles what it assumes in turn, until they agree."""
        hypotheses, parts, true_grid = guess.hypotheses(systems), guess.parts, False
        for round_ in range(1, ROUNDS + 1):
            states = self._states(parts)
            pins = self._pins(systems, states.onsets)
            chain = Chain(hypotheses, states, pins, true_grid)
            path, before = chain.best().placements, (hypotheses, parts, true_grid)
            if round_ == ROUNDS:
                break
            hypotheses = settled(hypotheses, path, states)
            if round_ == 1:
                hypotheses = rescued(hypotheses, path, states)
            if self.hints.tracks is None:
                parts = _printed_parts(hypotheses, path, states.onsets)
            # A grid that holds nearly everywhere can put the other places right.
            true_grid = true_grid or TRUE_GRID_AGREEMENT <= grid_agreement(gather(systems, path, states.onsets)[0]) < 1
            if (hypotheses, parts, true_grid) == before:
                break
        verdict = judge(hypotheses, path, states, set(pins), guess == self._plain)
        rivals = [rival for run in runs(verdict.placements) for rival in chain.rivals(path, run[-1])]
        return Located(hypotheses, states, verdict, rivals)

    def _pins(self, systems: list[PrintedSystem], onsets: Onsets) -> Pins:
        return {
            system: np.searchsorted(onsets.starts, bar_times(self.reference, bar) - ON_GRID_QUARTERS)
            for system in systems
            if (bar := self.hints.pins.get((system.page, system.number))) is not None
        }


def _is_picked_out(located: Located, offered: Onsets) -> bool:
    """Whether staves of the print and notes of the file were both left out. Any two pieces may share a bass."""
    believed = [located.hypotheses[system] for system in located.verdict.agreements]
    silent = sum(np.count_nonzero(one.assumed["silent"]) for one in believed)
    if silent <= PICKED_OUT_SHARE * sum(len(one.heads) for one in believed):
        return False
    onsets = located.states.onsets
    edges = [onsets.position_times.take((one.start, one.end)) for one in located.verdict.placements.values()]
    in_file = np.diff(np.searchsorted(offered.notes["start"], edges)).sum()
    return bool(located.verdict.total.notes_found < (1 - PICKED_OUT_SHARE) * in_file)


def _systems_inside(located: Located, systems: list[PrintedSystem]) -> list[PrintedSystem]:
    """Those with notes, without any that are printed before the file's start or after its end."""
    own, placements = [one for one in systems if len(one.heads) and not one.is_ossia], located.verdict.placements
    placed = [index for index, system in enumerate(own) if system in located.verdict.agreements]
    if not placed:
        return own
    opens = min(one.start for one in placements.values()) <= SLACK_ONSETS
    closes = max(one.end for one in placements.values()) >= len(located.states) - SLACK_ONSETS
    return own[placed[0] * opens : placed[-1] + 1 if closes else None]


def _is_whole(located: Located, systems: list[PrintedSystem]) -> bool:
    is_placed = all(system in located.verdict.agreements for system in systems)
    is_alike = located.verdict.total.head_share > GOOD_HEAD_SHARE and located.verdict.total.note_share > GOOD_NOTE_SHARE
    return is_placed and (is_alike or len(runs(located.verdict.placements)) == 1)


def _merit(located: Located) -> float:
    """Systems that are placed, less a part of one for each jump."""
    return len(located.verdict.agreements) - JUMP_SYSTEMS * len(runs(located.verdict.placements))


def _printed_parts(hypotheses: Hypotheses, placements: Placements, onsets: Onsets) -> tuple[int, ...]:
    """The parts that the print shows. One that only doubles another is kept."""
    parts = np.flatnonzero(np.bincount(onsets.notes["part"]))
    if len(parts) == 1:
        return tuple(parts.tolist())
    shown, covered = np.zeros_like(onsets.struck), np.zeros(len(onsets), bool)
    for phrase, placed in placements.items():
        at = placed.onsets[phrase.head_columns]
        shown[hypotheses[phrase.system].pitches[phrase.heads][at != INSERTED], at[at != INSERTED]] = True
        covered[placed.start : placed.end] = True
    counted = covered[onsets.of_note] & ~onsets.ornamental
    notes = onsets.notes.compress(counted)
    in_print = np.bincount(notes["part"], shown[notes["pitch"], onsets.of_note[counted]], parts[-1] + 1)
    in_all = np.bincount(notes["part"], minlength=parts[-1] + 1)
    shares = ((in_print + PRINTED_PRIOR_NOTES) / (in_all + PRINTED_PRIOR_NOTES))[parts]
    return tuple(parts[shares >= min(UNPRINTED_SHARE, shares.max())].tolist())
