"""How far each placed system is to be trusted, and where else in the reference it may be.

The confidence is the product of the chances that its place, its order and its first bar number are right. That of its
place is a logistic model, whose weights `python -m training.confidence.places` fits.
"""

import math
from collections.abc import Iterator

import numpy as np

from scoregaze import result
from scoregaze.aligning.bars.replays import Replay
from scoregaze.aligning.bars.timing import BarsBySystem
from scoregaze.aligning.model.hypothesis import Hypothesis
from scoregaze.aligning.model.phrases import Phrase, phrases_of
from scoregaze.aligning.search.documents import SAME_PLACE_QUARTERS
from scoregaze.aligning.search.locating import Located
from scoregaze.aligning.search.verdict import Agreement
from scoregaze.notation.pitches import is_struck
from scoregaze.notation.score import PrintedSystem

WEIGHTS, BIAS = (0.3, 1.29, 0.67), -7.35  # for `evidence`
LEAST_MISSING = 0.05
IN_DOUBT = 0.5
RIVAL_TEMPER = 1.5
LEAST_RIVAL_SCORE = -7.5


def rate(
    matched: dict[PrintedSystem, result.System], located: Located, bars: BarsBySystem, replays: list[Replay]
) -> None:
    """Sets the confidence, closeness and the other readings of one document's matched systems."""
    chances = {
        system: 1 / (1 + math.exp(-BIAS - math.sumprod(WEIGHTS, own))) for system, own in evidence(located).items()
    }
    last_phrases, latest = {phrase.system: phrase for phrase in located.verdict.placements}, -math.inf
    for system, reported in matched.items():
        chance = chances.get(system, IN_DOUBT) * bars[system][0].number_chance
        if agreement := located.verdict.agreements.get(system):
            reported.closeness = round(_closeness(agreement, located.hypotheses[system]), 3)
        starts = [measure.start for measure in reported.measures if measure.start is not None]
        # First time through, the music never goes backward, nor leaves a system's last notes out.
        goes_back = starts != sorted(starts) or (starts[0] <= latest and not system.opens_with_meter)
        if goes_back or (system in last_phrases and _leaves_notes(last_phrases[system])):
            chance = min(chance, IN_DOUBT)
        latest = starts[0]
        others = list(_other_readings(system, reported, located, replays)) if located.rivals else []
        reported.other_readings = [reading for reading, _ in others]
        reported.confidence = round(chance / (1 + sum(float(np.exp(score / RIVAL_TEMPER)) for _, score in others)), 3)


def _closeness(agreement: Agreement, hypothesis: Hypothesis) -> float:
    """The harmonic mean of the shares of heads and of notes that the other side has too."""
    heads = agreement.head_share * (1 - hypothesis.assumed["silent"].mean())
    return float(2 * heads * agreement.note_share / (heads + agreement.note_share))


def evidence(located: Located) -> dict[PrintedSystem, tuple[float, ...]]:
    """For each system that is believed, what speaks for its place."""
    return {
        system: (
            -math.log(1 + LEAST_MISSING - located.verdict.agreements[system].head_share),
            math.asinh(located.verdict.agreements[system].score),
            math.asinh(located.verdict.run_scores[system]),
        )
        for system in dict.fromkeys(phrase.system for phrase in located.verdict.placements)
    }


def _leaves_notes(last: Phrase) -> bool:
    """Whether notes that are no skipped ending follow a system's last placed phrase, and so have no times."""
    system = last.system
    before_ending = last.first_bar + len(last.barlines) - 1 in system.endings or system.barlines[-1].repeat_end
    return not before_ending and bool(is_struck(system.heads[last.heads.stop :]).any())


def _other_readings(
    system: PrintedSystem, reported: result.System, located: Located, replays: list[Replay]
) -> Iterator[tuple[result.OtherReading, float]]:
    """The system's other places in the reference, with their scores against the chosen one's."""
    chosen, onsets = located.verdict.placements, located.states.onsets
    phrases = [phrase for phrase in phrases_of([system]) if phrase in chosen]
    if not phrases or reported.start is None or reported.end is None:
        return
    here = onsets.position_times[[chosen[phrase].start for phrase in phrases]]
    # The same print played again is no other reading.
    taken = [here, *(np.where(replay.covers(here), replay.move(here), here) for replay in replays)]
    for rival in located.rivals:
        there = onsets.position_times[[rival.placements.get(phrase, chosen[phrase]).start for phrase in phrases]]
        differs = np.abs(np.array(taken) - there).min(axis=0) > SAME_PLACE_QUARTERS
        if rival.score > LEAST_RIVAL_SCORE and np.average(differs, weights=list(map(len, phrases))) > 0.5:
            taken.append(there)
            ends = onsets.reference.quarters(np.array([reported.start, reported.end])) + (there - here)[[0, -1]]
            yield result.OtherReading(*onsets.reference.seconds(ends).round(3).tolist()), rival.score
