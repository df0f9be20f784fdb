"""Tries other clefs on a system that was left out beside a placed one, and other keys on faint print."""

import itertools
from collections import Counter

import numpy as np

from scoregaze.aligning.model.hypothesis import Hypotheses, Hypothesis
from scoregaze.aligning.model.lattice import Lattice
from scoregaze.aligning.model.phrases import Placements, phrases_of
from scoregaze.aligning.model.states import States
from scoregaze.aligning.search.latent import USUAL_CLEFS
from scoregaze.notation.score import PrintedSystem
from scoregaze.notation.spelling import TREBLE, likeliest_key

REACH_ONSETS = 2  # for each column
MAX_STAVES = 4
MOST_FAINT, MOST_ONSETS = 16, 10_000
KEY_NOTES, KEYS_TRIED = 80, 5
LEAST_SCORE = 15.0
CLEFS_AND_OCTAVES = (*((clef, 0) for clef in USUAL_CLEFS), (TREBLE, -1))


def rescued(hypotheses: Hypotheses, placements: Placements, states: States) -> Hypotheses:
    starts = {phrase.system: placed.start for phrase, placed in reversed(placements.items())}
    ends = {phrase.system: placed.end for phrase, placed in placements.items()}
    stranded = {}  # with the position near which each would be
    for before, after in itertools.pairwise(system for system in hypotheses if not system.is_ossia):
        if before in ends and after not in ends and len(after.heads):
            stranded[after] = ends[before]
        elif after in starts and before not in starts and len(before.heads) and starts[after]:
            stranded[before] = starts[after]
    faint = [
        one for one in hypotheses if one not in ends and not one.is_legible and not one.is_ossia and len(one.heads)
    ]
    if faint and len(states) <= MOST_ONSETS:
        keys = _usual_keys(states)
        hypotheses = {
            **hypotheses,
            **{one: _best_key(one, hypotheses[one], states, keys) for one in faint[:MOST_FAINT]},
        }
    return {**hypotheses, **{one: _best_clef(one, hypotheses[one], states, near) for one, near in stranded.items()}}


def _usual_keys(states: States) -> list[int]:
    """Those that the reference stays in longest."""
    pitches = states.onsets.notes["pitch"]
    keys = Counter(likeliest_key(pitches[first : first + KEY_NOTES]) for first in range(0, len(pitches), KEY_NOTES))
    return [key for key, _ in keys.most_common(KEYS_TRIED)]


def _best_key(system: PrintedSystem, plain: Hypothesis, states: States, keys: list[int]) -> Hypothesis:
    """Anywhere in the reference. An octave line over the top staff is as easily lost as a key."""
    phrase, entry = max(phrases_of([system]), key=len), np.zeros(len(states) + 1)

    def score(tried: Hypothesis) -> float:
        return float(Lattice(phrase, tried, states).sweep(entry).exits.max())

    best = max([plain, *(plain.assuming(key=key) for key in keys)], key=score)
    return max(best, best.assuming(system.heads["staff"] == 0, octave=1), key=score)


def _best_clef(system: PrintedSystem, plain: Hypothesis, states: States, near: int) -> Hypothesis:
    phrase, reach = max(phrases_of([system]), key=len), REACH_ONSETS * len(system.columns_x)
    first = max(near - reach, 0)
    entry = np.zeros(min(near + reach, len(states)) + 1 - first)
    best, best_score = plain, max(LEAST_SCORE, len(phrase))
    staves, clefs = system.heads["staff"], plain.assumed["clef"]
    for staff, (clef, octave) in itertools.product(np.unique(staves)[:MAX_STAVES], CLEFS_AND_OCTAVES):
        opening_clef = clefs[staves == staff][0]
        if octave or clef != opening_clef:
            opening = (staves == staff) & (clefs == opening_clef)
            tried = plain.assuming(opening, clef=clef, octave=plain.assumed["octave"][opening] + octave)
            if (score := Lattice(phrase, tried, states).sweep(entry, first).exits.max()) > best_score:
                best, best_score = tried, score
    return best
