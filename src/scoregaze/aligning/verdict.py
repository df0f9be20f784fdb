"""Judges a reading: which of its lines are believed."""

from dataclasses import dataclass

import numpy as np

from scoregaze.aligning.latent import current_fits
from scoregaze.aligning.lattice import Placement
from scoregaze.aligning.lines import Line, Phrase
from scoregaze.aligning.readings import telling
from scoregaze.reference.onsets import Onsets

HEADS_WEIGHT = 0.7  # in the agreement, against that of the notes
RUN_SLACK_ONSETS = 3
LEAST_RUN_SCORE = 22.0
WHOLE_FILE_SHARE = 0.8
WHOLE_FILE_SCORE = 8.0  # enough for a run that is nearly all of a very short file
QUOTATION_SCORE = 60.0
LEAST_AGREEMENTS = ((LEAST_RUN_SCORE, 50.0, 150.0), (0.9, 0.8, 0.6))  # run scores, and the agreement that each needs
LEAST_END_AGREEMENT = 0.5  # for a line with a neighbour on one side only


@dataclass(frozen=True)
class Tally:
    heads: float = 0  # that the file should strike
    heads_found: float = 0
    notes: float = 0  # that the print should show
    notes_found: float = 0
    score: float = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))

    @property
    def head_share(self) -> float:
        return (self.heads_found + 0.5) / (self.heads + 1)

    @property
    def note_share(self) -> float:
        return min((self.notes_found + 0.5) / (self.notes + 1), 1)

    @property
    def agreement(self) -> float:
        return float(self.head_share**HEADS_WEIGHT * self.note_share ** (1 - HEADS_WEIGHT))


def tally(phrase: Phrase, placement: Placement, onsets: Onsets) -> Tally:
    heads = phrase.heads
    found = current_fits(heads, placement.onsets[phrase.head_columns], onsets)
    found = np.where(found > 0.5, 1, found) * ~heads["silent"]
    counted = telling(heads) & ~heads["silent"]
    notes = onsets.weights[placement.start : placement.end].sum()
    return Tally(*map(float, (counted.sum(), found[counted].sum(), notes, min(found.sum(), notes), placement.score)))


def runs(placements: dict[Phrase, Placement]) -> list[list[Phrase]]:
    """Phrases that follow each other both in print and in the file, or over a printed repeat."""
    found: list[list[Phrase]] = []
    for phrase, placement in placements.items():
        if found and _goes_on(found[-1][-1], phrase, placement.start - placements[found[-1][-1]].end):
            found[-1].append(phrase)
        else:
            found.append([phrase])
    return found


def _goes_on(before: Phrase, phrase: Phrase, skipped_onsets: int) -> bool:
    is_out_of_sight = before.line.cut_right or phrase.line.cut_left
    may_leap = before.line is phrase.line or before.barlines[-1].repeat_end or is_out_of_sight
    return skipped_onsets >= 0 and (skipped_onsets <= RUN_SLACK_ONSETS or may_leap)


@dataclass(frozen=True)
class Verdict:
    placements: dict[Phrase, Placement]  # those that are believed
    tallies: dict[Line, Tally]
    run_scores: dict[Line, float]

    @property
    def total(self) -> Tally:
        return sum(self.tallies.values(), Tally())


def judge(
    lines: list[Line], placements: dict[Phrase, Placement], onsets: Onsets, pinned: set[Line], is_plain: bool
) -> Verdict:
    """`is_plain` says that the file was taken as it is: whole, and in the print's key."""
    placed = {phrase.line for phrase in placements}
    unplaced = {(line.page, line.number) for line in lines if line not in placed and len(line.heads)}
    verdict = Verdict({}, {}, {})
    for run in runs(placements):
        by_line: dict[Line, Tally] = {}
        for phrase in run:
            by_line[phrase.line] = by_line.get(phrase.line, Tally()) + tally(phrase, placements[phrase], onsets)
        firm = [
            index
            for index, (line, own) in enumerate(by_line.items())
            if own.agreement >= LEAST_END_AGREEMENT or line in pinned
        ]
        by_line = dict(list(by_line.items())[firm[0] : firm[-1] + 1] if firm else [])
        total = sum(by_line.values(), Tally())
        is_beyond_doubt = is_plain and total.score > QUOTATION_SCORE
        is_doubtful = not is_beyond_doubt and _is_quotation(run, placements, unplaced, len(onsets))
        if (_is_believed(total, onsets) and not is_doubtful) or (pinned & set(by_line) and total.score > 0):
            verdict.placements.update({phrase: placements[phrase] for phrase in run if phrase.line in by_line})
            for line, own in by_line.items():
                verdict.tallies[line] = verdict.tallies.get(line, Tally()) + own
                verdict.run_scores[line] = total.score
    return verdict


def _is_quotation(
    run: list[Phrase], placements: dict[Phrase, Placement], unplaced: set[tuple[int, int]], onsets: int
) -> bool:
    """Whether a run is the lesser part of a page that does not go on as the file does."""
    first, last = run[0].line, run[-1].line
    differs_before = placements[run[0]].start > RUN_SLACK_ONSETS and (first.page, first.number - 1) in unplaced
    differs_after = placements[run[-1]].end < onsets - RUN_SLACK_ONSETS and (last.page, last.number + 1) in unplaced
    others = sum(page in (first.page, last.page) for page, _ in unplaced)
    return (differs_before or differs_after) and len({phrase.line for phrase in run}) <= others


def _is_believed(run: Tally, onsets: Onsets) -> bool:
    """Chance finds short or loose likenesses in any long file, but neither a long nor a close one."""
    least_score = WHOLE_FILE_SCORE if run.notes_found > WHOLE_FILE_SHARE * onsets.weights.sum() else LEAST_RUN_SCORE
    least_agreement = np.interp(run.score, *LEAST_AGREEMENTS)
    return bool(run.score >= least_score and run.agreement >= least_agreement)
