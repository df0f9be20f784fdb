"""Other ways in which the print and the reference may relate, for when the plain one fits badly."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scoregaze.aligning.model.hypothesis import Hypotheses, Hypothesis
from scoregaze.notation.score import PrintedSystem
from scoregaze.notation.spelling import ALTO, BASS
from scoregaze.reference import Reference
from scoregaze.reference.onsets import PITCHES

SHIFTS = np.arange(-26, 27)
SHIFTS_TRIED = 4  # for each view and set of parts
TRIALS = 14
MAX_TRIAL_PARTS = 40
TRIAL_SYSTEMS = 12
# In the likeness of two pitch histograms, which is 1 at best.
SHIFT_DOUBT = 0.04
RANK_DOUBT = 0.02
WHOLE_BONUS = 1  # the whole reference against the whole print is always worth a few tries

Trial = tuple[PrintedSystem, ...]  # the systems of one page
Histograms = dict[tuple[int, ...], np.ndarray]  # of pitches, by set of parts


@dataclass(frozen=True)
class Guess:
    """What a document's hypotheses start from."""

    parts: tuple[int, ...]
    key: int  # for staves whose signature is out of sight
    transposition: int = 0
    staff: int | None = None  # the only one that the reference plays
    clef: int | None = None  # for staves whose clef is out of sight

    def hypotheses(self, systems: Sequence[PrintedSystem]) -> Hypotheses:
        return {system: self._hypothesis(system) for system in systems}

    def _hypothesis(self, system: PrintedSystem) -> Hypothesis:
        heads, assumed = system.heads, Hypothesis.as_printed(system.heads).assumed.copy()
        assumed["key"][~heads["key_was_seen"]], assumed["transposition"] = self.key, self.transposition
        if self.staff is not None:
            assumed["silent"] = heads["staff"] != self.staff
        if self.clef is not None:
            assumed["clef"][~heads["clef_was_seen"]] = self.clef
        return Hypothesis(heads, assumed)


def other_guesses(systems: list[PrintedSystem], reference: Reference, plain: Guess, shifts: bool) -> dict[Guess, Trial]:
    """The likeliest by their pitch histograms, each with the page on which to try it."""
    played = _histograms_by_parts(reference, plain.parts)
    merits: dict[Guess, float] = {}
    trials: dict[Guess, Trial] = {}
    for _, on_page in itertools.groupby(systems, lambda system: system.page):
        trial = tuple(on_page)[:TRIAL_SYSTEMS]
        for guess, merit in _rated(trial, plain, played, SHIFTS if shifts else np.array([plain.transposition])):
            if guess != plain and merit > merits.get(guess, -np.inf):
                merits[guess], trials[guess] = merit, trial
    return {guess: trials[guess] for guess in sorted(merits, key=merits.__getitem__, reverse=True)[:TRIALS]}


def _histograms_by_parts(reference: Reference, parts: tuple[int, ...]) -> Histograms:
    """Of all parts together, of each alone, and of each two neighbours, which may be a keyboard's hands."""
    counts = np.zeros((reference.notes["part"].max() + 1, PITCHES))
    np.add.at(counts, (reference.notes["part"], reference.notes["pitch"]), 1)
    largest = sorted(sorted(parts, key=lambda part: -counts[part].sum())[:MAX_TRIAL_PARTS])
    part_sets = [parts, *((part,) for part in largest), *itertools.pairwise(largest)]
    return {chosen: _unit(counts[list(chosen)].sum(axis=0)) for chosen in part_sets}


def _rated(trial: Trial, plain: Guess, played: Histograms, shifts: np.ndarray) -> Iterator[tuple[Guess, float]]:
    whole = replace(plain, transposition=0)
    for view in _views(trial, whole):
        page = Hypothesis.joined(view.hypotheses(trial).values())
        printed = np.bincount(page.pitches, page.heads["belief"] * ~page.assumed["silent"], PITCHES)
        moved = _unit(printed[(np.arange(PITCHES) - shifts[:, None]) % PITCHES])
        # One player's part in an ensemble's file, or one part's file for a score: never a choice of both.
        for parts in played if view.staff is None else [plain.parts]:
            likeness = moved @ played[parts] - SHIFT_DOUBT * (shifts != plain.transposition)
            likeness += WHOLE_BONUS * (parts == plain.parts and view == whole)
            for rank, shift in enumerate(np.argsort(-likeness)[:SHIFTS_TRIED]):
                yield replace(view, parts=parts, transposition=int(shifts[shift])), likeness[shift] - RANK_DOUBT * rank


def _unit(histograms: np.ndarray) -> np.ndarray:
    return np.sqrt(histograms / (histograms.sum(axis=-1, keepdims=True) + 1e-9))


def _views(trial: Trial, whole: Guess) -> list[Guess]:
    """Ways to take the print: whole, one staff, or with a clef other than it seems."""
    count, views = max(len(system.staves) for system in trial), [whole]
    if count > 1:
        views += [replace(whole, staff=staff) for staff in range(count)]
    has_clef = np.concatenate([system.heads["clef_was_seen"] for system in trial])
    if has_clef.sum() < len(has_clef) / 2:
        views += [replace(whole, clef=clef) for clef in (BASS, ALTO)]
    return views
