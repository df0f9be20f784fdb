"""A beginner who plays chord by chord while the page waits."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scoregaze.reference import Reference
from training.sound.playing import PLAYED
from training.sound.takes import Take

GAPS_SEC, SPREAD_SEC, VELOCITIES = (0.4, 1.2), 0.015, (45, 90)
WRONG_SHARE = 0.25
DUE_BEFORE_SEC, PROMPT_SEC = 0.15, 0.15


@dataclass(frozen=True)
class Attempt:
    start_sec: float
    complete_sec: float  # when its last note starts
    due: list[int]
    is_right: bool


def beginner(reference: Reference, rng: np.random.Generator, chords: int = 40) -> tuple[Take, list[Attempt]]:
    """Some chords are first played with one note a step or two off, and then again."""
    notes, played, attempts, now_sec = reference.notes, [], [], 1.0
    for due_sec in np.unique(notes["start_sec"])[:chords]:
        due = np.unique(notes["pitch"][notes["start_sec"] == due_sec])
        slipped = due.copy()
        slipped[rng.integers(len(due))] += rng.choice((-2, -1, 1, 2))
        for pitches in [slipped, due] if rng.random() < WRONG_SHARE and set(slipped) - set(due) else [due]:
            gap_sec, own = rng.uniform(*GAPS_SEC), np.zeros(len(pitches), PLAYED)
            own["start"] = now_sec + np.abs(rng.normal(0, SPREAD_SEC, len(own)))
            own["end"], own["pitch"], own["due"] = now_sec + gap_sec * rng.uniform(0.6, 0.98), pitches, due_sec
            own["velocity"] = (rng.uniform(*VELOCITIES) + rng.normal(0, 8, len(own))).clip(20, 127)
            played.append(own)
            attempts.append(Attempt(now_sec, own["start"].max(), due.tolist(), pitches is due))
            now_sec += gap_sec
    return Take(np.concatenate(played)), attempts


def outcomes(attempts: list[Attempt], step_sec: float, accepts: Callable[[int, list[int]], bool]) -> list[bool]:
    """For each, whether a right chord was accepted promptly, or a wrong one not at all.

    `accepts` takes the next step of the sound, given its number and the pitches that are due.
    """
    edges_sec = [0, *(attempt.start_sec - DUE_BEFORE_SEC for attempt in attempts[1:]), attempts[-1].start_sec + 0.4]
    found = []
    for attempt, start, end in zip(attempts, edges_sec, edges_sec[1:], strict=False):
        steps = range(int(start / step_sec), int(end / step_sec))
        moments = [(step + 1) * step_sec for step in steps if accepts(step, attempt.due)]
        is_prompt = bool(moments) and attempt.start_sec <= moments[0] <= attempt.complete_sec + PROMPT_SEC
        found.append(is_prompt if attempt.is_right else not moments)
    return found
