"""Judges a path: which of its systems are believed."""

from dataclasses import dataclass

import numpy as np

from scoregaze.aligning.model.hypothesis import Hypotheses, Hypothesis
from scoregaze.aligning.model.phrases import INSERTED, SLACK_ONSETS, Phrase, Placement, Placements
from scoregaze.aligning.model.states import States
from scoregaze.notation.pitches import is_struck
from scoregaze.notation.score import PrintedSystem

HEADS_WEIGHT = 0.7  # in the agreement, against that of the notes
LEAST_RUN_SCORE = 22.0
WHOLE_FILE_SHARE, WHOLE_FILE_SCORE = 0.8, 8.0  # enough for a run that is nearly all of a very short file
QUOTATION_SCORE = 60.0
LEAST_AGREEMENTS = ((LEAST_RUN_SCORE, 50.0, 150.0), (0.9, 0.8, 0.6))  # run scores, and the agreement that each needs
FAINT_ALLOWANCE = 0.2  # of agreement, which misreading alone costs in faint print
LEAST_END_AGREEMENT = 0.5  # for a system with a neighbour on one side only


@dataclass(frozen=True)
class Agreement:
    """How much of the print is in the reference, and how much of the reference in print."""

    heads: float = 0  # that the reference should strike
    heads_found: float = 0
    notes: float = 0  # that the print should show
    notes_found: float = 0
    score: float = 0

    def __add__(self, other: Agreement) -> Agreement:
        return Agreement(*map(sum, zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def head_share(self) -> float:
        return (self.heads_found + 0.5) / (self.heads + 1)

    @property
    def note_share(self) -> float:
        return min((self.notes_found + 0.5) / (self.notes + 1), 1)

    @property
    def share(self) -> float:
        return float(self.head_share**HEADS_WEIGHT * self.note_share ** (1 - HEADS_WEIGHT))


@dataclass(frozen=True)
class Verdict:
    placements: Placements  # those that are believed
    agreements: dict[PrintedSystem, Agreement]
    run_scores: dict[PrintedSystem, float]

    @property
    def total(self) -> Agreement:
        return sum(self.agreements.values(), Agreement())


def runs(placements: Placements) -> list[list[Phrase]]:
    """Phrases that follow each other both in print and in the reference, or over a printed repeat."""
    found: list[list[Phrase]] = []
    for phrase, placement in placements.items():
        if found and goes_on(found[-1][-1], phrase, placement.start - placements[found[-1][-1]].end):
            found[-1].append(phrase)
        else:
            found.append([phrase])
    return found


def goes_on(before: Phrase, phrase: Phrase, skipped_onsets: int) -> bool:
    is_out_of_sight = before.system.cut_right or phrase.system.cut_left
    may_leap = before.system is phrase.system or before.barlines[-1].repeat_end or is_out_of_sight
    return skipped_onsets >= 0 and (skipped_onsets <= SLACK_ONSETS or may_leap)


def judge(
    hypotheses: Hypotheses, path: Placements, states: States, pinned: set[PrintedSystem], is_plain: bool
) -> Verdict:
    """`is_plain` says that the reference was taken as it is: whole, and in the print's key."""
    placed = {phrase.system for phrase in path}
    unplaced = {(system.page, system.number) for system in hypotheses if system not in placed and len(system.heads)}
    verdict = Verdict({}, {}, {})
    for run in runs(path):
        by_system = dict.fromkeys((phrase.system for phrase in run), Agreement())
        for phrase in run:
            by_system[phrase.system] += _agreement(phrase, hypotheses[phrase.system], path[phrase], states)
        firm = np.flatnonzero([own.share >= LEAST_END_AGREEMENT or one in pinned for one, own in by_system.items()])
        by_system = dict(list(by_system.items())[firm[0] : firm[-1] + 1] if len(firm) else [])
        total = sum(by_system.values(), Agreement())
        allowance = FAINT_ALLOWANCE * (not run[0].system.is_legible)
        is_beyond_doubt = is_plain and total.score > QUOTATION_SCORE * (1 - 2 * allowance)
        is_doubtful = not is_beyond_doubt and _is_quotation(run, path, unplaced, len(states))
        if (_is_believed(total, states, allowance) and not is_doubtful) or (
            pinned & set(by_system) and total.score > 0
        ):
            verdict.placements.update({phrase: path[phrase] for phrase in run if phrase.system in by_system})
            for system, own in by_system.items():
                verdict.agreements[system] = verdict.agreements.get(system, Agreement()) + own
                verdict.run_scores[system] = total.score
    return verdict


def taken_on_trust(hypotheses: Hypotheses, believed: list[Placements], states: States) -> Verdict:
    """For runs that were judged as another arrangement."""
    verdict = Verdict({}, {}, {})
    for run in believed:
        verdict.placements.update(run)
        for phrase, placed in run.items():
            own = _agreement(phrase, hypotheses[phrase.system], placed, states)
            verdict.agreements[phrase.system] = verdict.agreements.get(phrase.system, Agreement()) + own
            verdict.run_scores[phrase.system] = sum(one.score for one in run.values())
    return verdict


def _agreement(phrase: Phrase, hypothesis: Hypothesis, placed: Placement, states: States) -> Agreement:
    at, is_played = placed.onsets[phrase.head_columns], ~hypothesis.assumed["silent"][phrase.heads]
    found = states.fits(hypothesis.pitches[phrase.heads], at) * (at != INSERTED)
    found = np.where(found > 0.5, 1, found) * is_played
    counted, notes = (
        is_struck(hypothesis.heads[phrase.heads]) & is_played,
        states.weights[placed.start : placed.end].sum(),
    )
    return Agreement(*map(float, (counted.sum(), found[counted].sum(), notes, min(found.sum(), notes), placed.score)))


def _is_quotation(run: list[Phrase], path: Placements, unplaced: set[tuple[int, int]], onsets: int) -> bool:
    """Whether a run is the lesser part of a page that does not go on as the reference does."""
    first, last = run[0].system, run[-1].system
    differs_before = path[run[0]].start > SLACK_ONSETS and (first.page, first.number - 1) in unplaced
    differs_after = path[run[-1]].end < onsets - SLACK_ONSETS and (last.page, last.number + 1) in unplaced
    others = sum(page in (first.page, last.page) for page, _ in unplaced)
    return (differs_before or differs_after) and len({phrase.system for phrase in run}) <= others


def _is_believed(run: Agreement, states: States, allowance: float) -> bool:
    """Chance finds short or loose likenesses in any long file, but neither a long nor a close one."""
    least_score = WHOLE_FILE_SCORE if run.notes_found > WHOLE_FILE_SHARE * states.weights.sum() else LEAST_RUN_SCORE
    return bool(run.score >= least_score and run.share + allowance >= np.interp(run.score, *LEAST_AGREEMENTS))
