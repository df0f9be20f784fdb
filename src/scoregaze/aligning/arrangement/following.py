"""The best path of a document's strikes through the file's frames and tempos, by Viterbi's algorithm."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from scoregaze.aligning.arrangement.chroma import FRAME_SEC, Chroma
from scoregaze.aligning.arrangement.tune import Strike
from scoregaze.aligning.model.phrases import Phrase

QUARTER_FRAMES = np.geomspace(0.2, 2.2, 25) / FRAME_SEC  # the tempos
TEMPO_COST = 0.9  # for a step among them
SLIP_FRAMES, SLIP_COST = 4, 2.5  # either way: an even rhythm played dotted
PAUSE_FRAMES, PAUSE_COST = 70, 7.0  # a fermata or a fill, after which the tempo may be any
DISTINCT_FRAMES = 4  # strikes nearer than this may be leaning on one note of the file
OTHERS_WEIGHT = 0.6
NEW_TEMPO_COST = 4.0  # at most, between phrases
REPEAT_COST, DOUBLE_BAR_COST, FORWARD_COST = 3.0, 8.0, 14.0
LATENESS_COST = 0.004  # for each frame before the first phrase: of several verses, the first
NEVER = np.float32(-1e6)
_APART = np.abs(np.arange(len(QUARTER_FRAMES))[:, None] - np.arange(len(QUARTER_FRAMES)))
_NEW_TEMPO_COSTS = np.minimum(TEMPO_COST * _APART, NEW_TEMPO_COST).astype(np.float32)


class Followed(NamedTuple):
    frames: np.ndarray  # of each strike
    score: float
    goes_on: bool  # from the last phrase that was followed, with no jump


class _Exits(NamedTuple):
    """By frame, after a phrase."""

    scores: np.ndarray
    tempos: np.ndarray
    played: np.ndarray


class Follower:
    def __init__(self, strikes: Mapping[Phrase, Sequence[Strike]], chroma: Chroma, transposition: int) -> None:
        self._strikes, self._chroma, self.transposition = strikes, chroma, transposition
        self._phrases = [phrase for phrase, own in strikes.items() if own]
        self._lateness = (LATENESS_COST * np.arange(chroma.size)).astype(np.float32)
        self._exits = [_Exits(np.full(chroma.size, NEVER), np.zeros(chroma.size, np.int8), np.zeros(chroma.size, bool))]
        for index in range(len(self._phrases)):
            *_, table = self._sweep(index, slice(None))
            tempos, scores = table.argmax(axis=0).astype(np.int8), table.max(axis=0)
            skipping = self._exits[-1].scores - self._jump_cost(index) * self._exits[-1].played
            self._exits.append(_Exits(np.maximum(scores, skipping), tempos, scores > skipping))

    @property
    def score(self) -> float:
        return float(self._exits[-1].scores.max())

    def _jump_cost(self, index: int) -> float:
        before = self._phrases[index - 1]
        is_cut = before.system.cut_right or self._phrases[index].system.cut_left
        if before.barlines[-1].repeat_end or is_cut:
            return REPEAT_COST
        may_be_ending = any(barline.repeat_end for barline in self._phrases[index].barlines[1:])
        return REPEAT_COST if may_be_ending else DOUBLE_BAR_COST if before.barlines[-1].double else FORWARD_COST

    def _jumping(self, index: int) -> np.ndarray:
        """The score, at each frame, of having come forward from any earlier exit."""
        scores, _, played = self._exits[index]
        return scores - self._jump_cost(index) * played + self._lateness / 4

    def _evidence(self, strike: Strike, frames: slice) -> np.ndarray:
        top, other = self._chroma.top[:, frames], self._chroma.other[:, frames]
        others = other[(np.array(strike.others, int) + self.transposition) % 12].sum(axis=0)
        others *= OTHERS_WEIGHT / max(len(strike.others), 1) ** 0.5
        return others if strike.top is None else others + top[(strike.top + self.transposition) % 12]

    def _sweep(self, index: int, frames: slice) -> Iterator[np.ndarray]:
        """(tempos, frames) before the phrase and after each strike. It is one array, which changes."""
        scores, tempos, played = (part[frames] for part in self._exits[index])
        yield (table := np.ascontiguousarray(np.where(played, scores, NEVER) - _NEW_TEMPO_COSTS[:, tempos]))
        spare = np.empty_like(table)
        for place, strike in enumerate(self._strikes[self._phrases[index]]):
            _step(table, spare, strike.wait)
            if not place:
                jumped = np.maximum.accumulate(self._jumping(index)) - self._lateness / 4
                np.maximum(table, np.maximum(jumped, -self._lateness)[frames], out=table)
            evidence, shares = self._evidence(strike, frames), _shares(strike.wait)
            quick = np.count_nonzero(shares < 1)
            table[quick:] += evidence
            table[:quick] += np.minimum(
                evidence, np.multiply(shares[:quick, None], evidence, spare[:quick]), out=spare[:quick]
            )
            yield table

    def best(self) -> dict[Phrase, Followed]:
        found, frame = {}, int(self._exits[-1].scores.argmax())
        for index in reversed(range(len(self._phrases))):
            if frame >= 0 and self._exits[index + 1].played[frame]:
                found[self._phrases[index]], frame = self._traced(index, frame)
        return dict(reversed(found.items()))

    def _traced(self, index: int, end: int) -> tuple[Followed, int]:
        """The phrase's path to this frame, and the exit that it came from, or -1."""
        strikes, tempo = self._strikes[self._phrases[index]], int(self._exits[index + 1].tempos[end])
        longest = sum(strike.wait * QUARTER_FRAMES[-1] + SLIP_FRAMES for strike in strikes) + 4 * PAUSE_FRAMES
        first = max(end - int(longest), 0)
        tables = [table.copy() for table in self._sweep(index, slice(first, end + 1))]
        frame, frames = end - first, []
        for strike, before, table in zip(strikes[::-1], tables[-2::-1], tables[::-1], strict=False):
            frames.append(first + frame)
            evidence = self._evidence(strike, slice(frames[-1], frames[-1] + 1))[0]
            reached = table[tempo, frame] - min(evidence, evidence * _shares(strike.wait)[tempo])
            tempo, frame, score = _step_back(before, strike.wait, tempo, frame)
        gained = float(self._exits[index + 1].scores[end] - reached)
        if score >= reached - 1e-2:
            return Followed(np.array(frames[::-1]), gained, True), first + frame
        is_first = -self._lateness[frames[-1]] >= reached - 1e-2
        origin = -1 if is_first else int(self._jumping(index)[: frames[-1] + 1].argmax())
        return Followed(np.array(frames[::-1]), gained, False), origin


def _shifts(wait: float) -> np.ndarray:
    return np.rint(wait * QUARTER_FRAMES).astype(int)


def _shares(wait: float) -> np.ndarray:
    """Of the evidence for a strike, by tempo."""
    return np.minimum((wait or 1) * QUARTER_FRAMES / DISTINCT_FRAMES, 1).astype(np.float32)


def _step(table: np.ndarray, moved: np.ndarray, wait: float) -> None:
    """Makes the table that of one strike later."""
    shifts, paused = _shifts(wait), table.max(axis=0, keepdims=True) - PAUSE_COST
    paused = cv2.dilate(paused, np.ones((1, PAUSE_FRAMES + 1), np.uint8), anchor=(PAUSE_FRAMES, 0))[0]
    cv2.dilate(table, np.ones((3, 1), np.uint8), moved)
    np.maximum(np.subtract(moved, TEMPO_COST, moved), table, out=moved)
    if len(slow := table[np.searchsorted(shifts, 2 * SLIP_FRAMES) :]):
        cv2.dilate(slow, np.ones((1, 2 * SLIP_FRAMES + 1), np.uint8), slow)
        np.maximum(moved[-len(slow) :], np.subtract(slow, SLIP_COST, slow), out=moved[-len(slow) :])
    for row, own, shift in zip(table, moved, np.minimum(shifts, len(paused)).tolist(), strict=True):
        row[:shift] = NEVER
        np.maximum(own[: len(own) - shift], paused[: len(own) - shift], out=row[shift:])


def _step_back(before: np.ndarray, wait: float, tempo: int, frame: int) -> tuple[int, int, float]:
    """The tempo and frame from which `_step` came here, and the score on arriving."""
    shift, late, apart = _shifts(wait)[tempo], np.arange(-SLIP_FRAMES, PAUSE_FRAMES + 1), _APART[tempo, :, None]
    frames = frame - shift - late
    ways = [(late == 0) & (apart <= 1), (late <= SLIP_FRAMES) & (apart == 0) & (shift >= 2 * SLIP_FRAMES), late >= 0]
    costs = np.select(np.broadcast_arrays(*ways), [TEMPO_COST * apart, SLIP_COST, PAUSE_COST], np.inf)
    scores = np.where((frames >= 0) & (frames < before.shape[1]), before.take(frames, 1, mode="clip") - costs, NEVER)
    row, place = np.unravel_index(scores.argmax(), scores.shape)
    return int(row), int(np.clip(frames[place], 0, before.shape[1] - 1)), float(scores[row, place])
