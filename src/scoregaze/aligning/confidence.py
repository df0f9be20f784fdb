"""How far each placed line is to be trusted, and where else in the file it may be."""

from collections.abc import Iterator

import numpy as np

from scoregaze import result
from scoregaze.aligning.documents import SAME_PLACE_QUARTERS
from scoregaze.aligning.lines import Line
from scoregaze.aligning.readings import telling
from scoregaze.aligning.replays import Replay
from scoregaze.aligning.search import Located
from scoregaze.aligning.verdict import Verdict, runs

# A line's logit rises with its own agreement, and with that of each neighbour.
OWN_WEIGHT, EVEN_AGREEMENT = 12, 0.62
NEIGHBOUR_WEIGHT, EVEN_NEIGHBOUR, BEST_NEIGHBOUR = 2, 0.4, 0.85
UNFINISHED_LOGIT = 0.5
RUN_SCORE_SCALE = 8
IN_DOUBT = 0.5
RIVAL_TEMPER = 1.5
LEAST_RIVAL_SCORE = -7.5


def rate(systems: dict[Line, result.System], located: Located, replays: list[Replay]) -> None:
    """Sets the confidence and the other readings of one document's matched systems."""
    chances = dict(_chances(located.verdict))
    for line, system in systems.items():
        chance = chances.get(line, IN_DOUBT)
        starts = [measure.start for measure in system.measures if measure.start is not None]
        if starts != sorted(starts):  # first time through, a line never goes backward
            chance = min(chance, IN_DOUBT)
        odds = 1.0
        for reading, score in _other_readings(line, system, located, replays):
            system.other_readings.append(reading)
            odds += float(np.exp(score / RIVAL_TEMPER))
        system.confidence = round(chance / odds, 3)


def _chances(verdict: Verdict) -> Iterator[tuple[Line, float]]:
    """The chance that each line is rightly placed, if no other place fits as well."""
    for run in runs(verdict.placements):
        lines = list(dict.fromkeys(phrase.line for phrase in run))
        for index, line in enumerate(lines):
            logit = OWN_WEIGHT * (verdict.tallies[line].agreement - EVEN_AGREEMENT)
            for neighbour in lines[max(index - 1, 0) : index] + lines[index + 1 : index + 2]:
                logit += NEIGHBOUR_WEIGHT * (min(verdict.tallies[neighbour].agreement, BEST_NEIGHBOUR) - EVEN_NEIGHBOUR)
            if _is_unfinished(line, verdict):
                logit = min(logit, UNFINISHED_LOGIT)
            yield line, float((1 - np.exp(-verdict.run_scores[line] / RUN_SCORE_SCALE)) / (1 + np.exp(-logit)))


def _is_unfinished(line: Line, verdict: Verdict) -> bool:
    """Whether notes that are no skipped ending come after the last phrase that was placed, and so have no times."""
    last = max(index for index, phrase in enumerate(line.phrases) if phrase in verdict.placements)
    rest = line.phrases[last + 1 :]
    has_notes = any(telling(phrase.heads).any() for phrase in rest)
    return has_notes and not (rest[0].is_ending or line.barlines[-1].repeat_end)


def _other_readings(
    line: Line, system: result.System, located: Located, replays: list[Replay]
) -> Iterator[tuple[result.OtherReading, float]]:
    """The line's other places in the file, with their scores against the chosen one's."""
    chosen, reference, starts = located.verdict.placements, located.onsets.reference, located.onsets.position_times
    phrases = [phrase for phrase in line.phrases if phrase in chosen]
    if not phrases or system.start is None or system.end is None:
        return
    here = starts[[chosen[phrase].start for phrase in phrases]]
    # The same print played again is no other reading.
    taken = [here, *(np.where(replay.covers(here), replay.move(here), here) for replay in replays)]
    for rival in located.rivals:
        there = starts[[rival.placements.get(phrase, chosen[phrase]).start for phrase in phrases]]
        differs = np.abs(np.array(taken) - there).min(axis=0) > SAME_PLACE_QUARTERS
        score = rival.score + rival.support
        if score > LEAST_RIVAL_SCORE and np.average(differs, weights=[len(phrase) for phrase in phrases]) > 0.5:
            taken.append(there)
            ends = reference.quarters(np.array([system.start, system.end])) + (there - here)[[0, -1]]
            yield result.OtherReading(*reference.seconds(ends).round(3).tolist()), score
