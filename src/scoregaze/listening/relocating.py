"""Compares each strike with every chord of the reference, to notice when the player has gone elsewhere."""

from collections import deque
from typing import NamedTuple

import numpy as np

from scoregaze.listening.chords import Chords
from scoregaze.listening.spectrum import FRAME_SEC
from scoregaze.listening.weights import Weights

SLIPS = np.array([1, 1, 0, 1, 1], np.float32)
STRIKE, FAINT = 0.2, 0.008  # the probability of an onset that counts as one, and of one that does not matter
LEAST_GAP_FRAMES = 4
REST_SEC, REST_GAPS = 0.6, 2.5  # a rest is this long, and this many times the usual gap
NEAR_SEC = 10.0
MOST_JUMPS, LEAST_GAIN = 8, -12.0
MOST_UNEXPLAINED = 2
LONGEST_RUN = 40
FADING = 0.4  # at each strike, so that a repeat which fits just as well is given up
JUMP = 3  # as a way into a chord, beside going on by 0, 1 or 2


class Jump(NamedTuple):
    chord: int
    gain: float  # over the best path, up to this strike
    run: list[tuple[int, int]]  # the chords and frames from the jump until this strike


class Relocator:
    def __init__(self, chords: Chords, weights: Weights, start_sec: float) -> None:
        self._chords, self._weights, self._start_sec = chords, weights, start_sec
        self._gains = np.full(len(chords), -np.inf, np.float32)  # for having jumped, and then played up to each chord
        self._strikes = deque[tuple[int, np.ndarray]](maxlen=LONGEST_RUN)  # frames, and the way into each chord
        self._beginnings = chords.first_from(-np.inf)
        self._gap_frames = self._loudest = 0.0
        self._by_key, self._times_sec = chords.struck.T.copy(), chords.times_sec.astype(np.float32)
        self._scales = (1 / np.sqrt(np.maximum(chords.sizes, 1))).astype(np.float32)
        self._unheard = np.where(chords.is_end, -np.inf, chords.sizes * np.log(weights.missed)).astype(np.float32)

    def strike_scores(self, chords: np.ndarray | None, onsets: np.ndarray) -> np.ndarray:
        """How well each of these chords, or of all, fits the notes that start."""
        given, own = self._weights, slice(None) if chords is None else chords
        meant = np.maximum(onsets, given.slip * np.convolve(onsets**3, SLIPS, "same"))
        keys = np.flatnonzero(meant > FAINT)
        struck = self._by_key[keys] if chords is None else self._chords.struck[chords].T[keys]
        unexplained = np.minimum(onsets.sum() - onsets[keys] @ struck, MOST_UNEXPLAINED)
        heard = np.log1p(given.heard / given.missed * meant[keys]) @ struck
        return (self._unheard[own] + heard) * self._scales[own] - given.unexplained_cost * unexplained

    def hear(self, frame: int, onsets: np.ndarray, chord: int | None) -> list[Jump]:
        """`chord` is the best path's, before this frame."""
        before, self._loudest = self._loudest, float(onsets.max())
        since = frame - self._strikes[-1][0] if self._strikes else np.inf
        if since < LEAST_GAP_FRAMES or self._loudest < STRIKE or (self._loudest < 3 * STRIKE and before < STRIKE / 2):
            return []
        has_rested = chord is None or since > max(REST_SEC / FRAME_SEC, REST_GAPS * self._gap_frames)
        self._gap_frames += 0.25 * (min(since, 1 / FRAME_SEC) - self._gap_frames)
        arriving, ways = -self._jump_costs(chord, has_rested), np.full(len(self._gains), JUMP, np.int8)
        for step, cost in enumerate((self._weights.extra_cost, 0, self._weights.skip_cost)):
            going_on = self._gains[: len(ways) - step] - cost
            ways[step:][going_on > arriving[step:]] = step
            np.maximum(arriving[step:], going_on, out=arriving[step:])
        self._strikes.append((frame, ways))
        strikes = self.strike_scores(None, onsets)
        here = 0 if chord is None else max(float(strikes[[chord, *self._chords.onward[:2, chord]]].max()), 0)
        self._gains = arriving + strikes - (here + FADING)
        best = np.argpartition(self._gains, -min(MOST_JUMPS, len(strikes)))[-MOST_JUMPS:]
        best = best[self._gains[best] > LEAST_GAIN].tolist()
        self._gains -= max(float(self._gains.max()), 0)  # the follower will have taken that path by the next strike
        return [Jump(one, float(arriving[one]), self._run(one)) for one in best]

    def _jump_costs(self, chord: int | None, has_rested: bool) -> np.ndarray:
        """Players mostly go back a little, to the start of a bar, or else to the beginning."""
        given, chords = self._weights, self._chords
        time_sec, row = (self._start_sec, 0) if chord is None else (chords.times_sec[chord], chords.row[chord])
        ahead_sec = self._times_sec - np.float32(time_sec)
        costs = given.far_cost * np.log1p(np.abs(ahead_sec) / NEAR_SEC)
        costs[self._beginnings] = 0
        for cost, where in (
            (given.ahead_cost, ahead_sec > NEAR_SEC),
            (given.mid_bar_cost, ~chords.opens_bar),
            (given.alone_cost, chords.row != row),
        ):
            costs += np.float32(cost) * where
        return costs + (given.rested_jump_cost if has_rested else given.jump_cost)

    def _run(self, chord: int) -> list[tuple[int, int]]:
        run = []
        for frame, ways in reversed(self._strikes):
            if way := int(ways[chord]):
                run.append((chord, frame))
            if way == JUMP:
                break
            chord -= way
        return [entry for entry in reversed(run) if entry[1] < self._strikes[-1][0]]
