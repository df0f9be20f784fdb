"""Decides whether the chord that is due has been played."""

import numpy as np

from scoregaze.listening.hearing import ONSET, SOUNDING
from scoregaze.listening.marking import Mark, overtones_of, wrong_keys
from scoregaze.listening.spectrum import KEYS, pitches_of

OPENING = 0.12  # the probability of an onset that opens a strike
FIRST_FRAME, LAST_FRAME = 3, 12  # of a strike, between which it may be accepted
SURE, PRESENT, RIVAL, RIVAL_SHARE = 0.4, 0.02, 0.12, 0.7
SLIP_KEYS = (-2, -1, 1, 2)


class Waiter:
    """A strike is the onsets of a moment. The chord's notes may also be found one after another."""

    def __init__(self) -> None:
        self._due, self._found = np.zeros(KEYS, bool), np.zeros(KEYS, bool)
        self._onsets, self._before, self._last = (np.zeros(KEYS, np.float32) for _ in range(3))
        self._age: int | None = None  # of the open strike, in frames
        self._last_onset = 0.0
        self._is_judged = False

    def hear(self, keys: np.ndarray, due: np.ndarray, allowed: np.ndarray) -> tuple[bool, list[Mark]]:
        """Whether the chord is now complete, and a mark at the end of each strike."""
        if (due != self._due).any():
            self._due, self._found = due, np.zeros(KEYS, bool)
        onset, before = float(keys[ONSET].max()), self._last_onset
        if self._age is None and onset > OPENING:
            self._age, self._onsets, self._before, self._is_judged = 0, keys[ONSET], self._last, False
        self._last_onset, self._last = onset, np.minimum(keys[SOUNDING], self._last + 0.1)
        if self._age is None:
            return False, []
        self._age, self._onsets = self._age + 1, np.maximum(self._onsets, keys[ONSET])
        age = self._age
        if age >= LAST_FRAME or (self._is_judged and onset < OPENING and before < OPENING):
            self._age = None
        if self._is_judged or age < FIRST_FRAME:
            return False, []
        evidence = np.maximum(self._onsets, keys[SOUNDING] - self._before)
        is_wrong = wrong_keys(self._onsets, keys[SOUNDING], due | allowed)
        is_accepted = self._is_complete(evidence, keys[SOUNDING], allowed) and not is_wrong.any()
        if not is_accepted and age < LAST_FRAME:
            return False, []
        is_right = due & (is_accepted | (evidence > SURE))
        self._found, self._is_judged = (self._found | is_right) & (not is_accepted), True
        marks = [Mark(None, pitches_of(is_right), [], pitches_of(is_wrong))]
        return is_accepted, marks if is_right.any() or is_wrong.any() else []

    def _is_complete(self, evidence: np.ndarray, sounding: np.ndarray, allowed: np.ndarray) -> bool:
        """Soft inner notes are easily lost, so a faint one passes unless a neighbour was heard in its place."""
        due, others = self._due, evidence * ~(self._due | allowed)
        rivals = np.max([np.roll(others, step) for step in SLIP_KEYS], axis=0)
        is_present = (np.maximum(evidence, sounding) > PRESENT) | overtones_of(due)
        is_replaced = (rivals > RIVAL) & (RIVAL_SHARE * rivals > evidence)
        return bool(evidence[due].max() > SURE and (self._found | (is_present & ~is_replaced))[due].all())
