"""Finds how a document and the file relate: in which key, with which parts and staves, and then where."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scoregaze.aligning import latent
from scoregaze.aligning.bars import gather
from scoregaze.aligning.chain import Chain, Reading
from scoregaze.aligning.grid import TRUE_GRID_AGREEMENT, grid_agreement
from scoregaze.aligning.guesses import Guess, SeenHeads, other_guesses
from scoregaze.aligning.lattice import INSERTED
from scoregaze.aligning.lines import Line
from scoregaze.aligning.readings import plain_pitches
from scoregaze.aligning.rescue import rescue_stranded, share_staff_roles
from scoregaze.aligning.states import States
from scoregaze.aligning.verdict import Verdict, judge, runs
from scoregaze.hints import Hints
from scoregaze.reference.form import bar_times
from scoregaze.reference.model import ON_GRID_QUARTERS, Reference
from scoregaze.reference.onsets import Onsets

ROUNDS = 3  # of decoding, with the latent values settled in between
GOOD_HEAD_SHARE = 0.8  # with this much found both ways, nothing else is tried
GOOD_NOTE_SHARE = 0.74
REFINED_GUESSES = 2
# A fit is contrived if it moves so many heads by an octave, or sets so many aside.
CONTRIVED_OCTAVE_SHARE, CONTRIVED_SILENT_SHARE = 0.7, 0.2
CONTRIVED_LOSS = 0.1  # the share of its score that it then gives up against a guess
UNPRINTED_SHARE = 0.3  # a part with less of its notes in print is another player's
PRINTED_PRIOR_NOTES = 2


@dataclass(frozen=True)
class Located:
    onsets: Onsets
    verdict: Verdict
    rivals: list[Reading]


class Search:
    def __init__(self, reference: Reference, hints: Hints) -> None:
        self.reference, self.hints = reference, hints
        considered = (
            reference.notes
            if hints.tracks is None
            else reference.notes[np.isin(reference.notes["track"], hints.tracks)]
        )
        self._plain = Guess(tuple(np.unique(considered["part"]).tolist()), hints.transpose or 0)
        self._states_by_parts: dict[tuple[int, ...], States] = {}
        self._states(self._plain.parts)

    def locate(self, lines: list[Line]) -> Located:
        """Leaves each line's heads with their latent values settled."""
        seen = {line: line.heads for line in lines}
        found = self._refine(lines, seen, self._plain)
        total, is_contrived = found.verdict.total, _is_contrived(found.verdict)
        if total.head_share > GOOD_HEAD_SHARE and total.note_share > GOOD_NOTE_SHARE and not is_contrived:
            return found
        settled, best_score = [line.heads for line in lines], total.score * (1 - CONTRIVED_LOSS * is_contrived)
        for guess in self._promising_guesses(lines, seen):
            if (other := self._refine(lines, seen, guess)).verdict.total.score > best_score:
                found, settled, best_score = other, [line.heads for line in lines], other.verdict.total.score
        for line, heads in zip(lines, settled, strict=True):
            line.heads = heads
        return found

    def _states(self, parts: tuple[int, ...]) -> States:
        if parts not in self._states_by_parts:
            onsets = Onsets.of(self.reference, np.isin(self.reference.notes["part"], parts))
            self._states_by_parts[parts] = States(onsets, self._allowed(onsets))
        return self._states_by_parts[parts]

    def _allowed(self, onsets: Onsets) -> np.ndarray | None:
        if not self.hints.bars:
            return None
        first, last = self.hints.bars
        starts = onsets.starts + ON_GRID_QUARTERS
        return (starts >= bar_times(self.reference, first).min()) & (starts < bar_times(self.reference, last + 1).max())

    def _promising_guesses(self, lines: list[Line], seen: SeenHeads) -> list[Guess]:
        """Those that gain most over the plain guess on their own page."""

        def score(page: Sequence[Line], guess: Guess) -> float:
            guess.assume(page, seen)
            return Chain(page, self._states(guess.parts)).best_score()

        pages = other_guesses(lines, seen, self.reference, self._plain, may_shift=self.hints.transpose is None)
        plain_scores = {page: score(page, self._plain) for page in set(pages.values())}
        gains = {guess: score(page, guess) - plain_scores[page] for guess, page in pages.items()}
        return [guess for guess in sorted(gains, key=lambda guess: -gains[guess])[:REFINED_GUESSES] if gains[guess] > 0]

    def _refine(self, lines: list[Line], seen: SeenHeads, guess: Guess) -> Located:
        """Decodes and settles the latent values in turn, until they agree."""
        guess.assume(lines, seen)
        parts, true_grid = guess.parts, False
        for round_ in range(ROUNDS):
            states = self._states(parts)
            chain = Chain(lines, states, self._pinned_positions(lines, states.onsets), true_grid)
            best = chain.best()
            if round_ == ROUNDS - 1:
                break
            changed = [latent.settle(line, best.placements, states.onsets) for line in lines]
            share_staff_roles(lines, best)
            changed.append(round_ == 0 and rescue_stranded(lines, best, states))
            if self.hints.tracks is None:
                before, parts = parts, _printed_parts(best, states.onsets)
                changed.append(parts != before)
            if not true_grid:  # a grid that holds nearly everywhere can put the other places right
                true_grid = TRUE_GRID_AGREEMENT <= grid_agreement(gather(lines, best.placements, states.onsets)[0]) < 1
                changed.append(true_grid)
            if not any(changed):
                break
        verdict = judge(lines, best.placements, states.onsets, set(chain.pins), guess == self._plain)
        rivals = [rival for run in runs(verdict.placements) for rival in chain.rivals(best, run[-1])]
        return Located(states.onsets, verdict, rivals)

    def _pinned_positions(self, lines: list[Line], onsets: Onsets) -> dict[Line, np.ndarray]:
        return {
            line: np.searchsorted(onsets.starts, bar_times(self.reference, bar) - ON_GRID_QUARTERS)
            for line in lines
            if (bar := self.hints.pins.get((line.page, line.number))) is not None
        }


def _printed_parts(reading: Reading, onsets: Onsets) -> tuple[int, ...]:
    """The parts that the print shows. One that only doubles another is kept."""
    parts = np.flatnonzero(np.bincount(onsets.notes["part"]))
    if len(parts) == 1:
        return tuple(parts.tolist())
    shown, covered = np.zeros_like(onsets.struck), np.zeros(len(onsets), bool)
    for phrase, placed in reading.placements.items():
        at = placed.onsets[phrase.head_columns]
        shown[plain_pitches(phrase.heads)[at != INSERTED], at[at != INSERTED]] = True
        covered[placed.start : placed.end] = True
    counted = covered[onsets.of_note] & ~onsets.ornamental
    notes = onsets.notes.compress(counted)
    in_print = np.bincount(notes["part"], shown[notes["pitch"], onsets.of_note[counted]], parts[-1] + 1)
    in_all = np.bincount(notes["part"], minlength=parts[-1] + 1)
    shares = ((in_print + PRINTED_PRIOR_NOTES) / (in_all + PRINTED_PRIOR_NOTES))[parts]
    return tuple(parts[shares >= min(UNPRINTED_SHARE, shares.max())].tolist())


def _is_contrived(verdict: Verdict) -> bool:
    if not verdict.tallies:
        return False
    octaves, silent = (np.concatenate([line.heads[name] for line in verdict.tallies]) for name in ("octave", "silent"))
    return bool(np.mean(octaves != 0) > CONTRIVED_OCTAVE_SHARE or np.mean(silent) > CONTRIVED_SILENT_SHARE)
