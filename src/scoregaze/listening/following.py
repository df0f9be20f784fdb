"""Finds the chord that is being played: a beam search over chords and tempos, frame by frame.

A path's score is the sum of

    strike    for each chord that it enters: how well that chord's notes fit those that start then
    sound     for each frame: how well the notes that sound are its chord's
    timing    for each chord that it leaves: how likely its length is, at the tempo that the path has kept
    jump      for going elsewhere, which costs less after a silence

`relocating` proposes the jumps. The tempo is a Kalman estimate of log(played time / the reference's time).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from scoregaze.listening.chords import STEPS, Chords
from scoregaze.listening.relocating import Relocator
from scoregaze.listening.spectrum import FRAME_SEC, KEYS
from scoregaze.listening.weights import Weights

CHORD, ENTERED, SCORE, TEMPO, DOUBT = range(5)  # the rows of an array of paths; DOUBT is the tempo's variance
QUIET = 0.3  # notes' worth of sound that is always unexplained, so that silence fits nothing
CALM, CALM_FRAMES = 0.03, 3  # while no onset is likelier, a step takes so many frames as one, to save time
NEAR_SEC = 2.0
PATHS_PER_CHORD, MOST_PATHS, BEAM = 2, 40, 25.0


@dataclass(slots=True)
class Entry:
    """A path's entering a chord. Paths share their past, and what no path leads back to is freed."""

    chord: int
    frame: int
    before: Entry | None

    def back(self) -> Iterator[Entry]:
        """This one and all before it, without those that a jump had been made by."""
        entry: Entry | None = self
        later = np.inf
        while entry:
            if entry.frame < later:
                later = entry.frame
                yield entry
            entry = entry.before


class Follower:
    def __init__(self, chords: Chords, start_sec: float = 0, weights: Weights | None = None) -> None:
        self.chords, self.frame, self.weights = chords, 0, weights or Weights()
        self.best: Entry | None = None  # until something has been played
        self.shown: Entry | None = None  # the best, unless that is far away and not yet sure
        self.score = 0.0  # of the best path
        self._relocator, self._starts = Relocator(chords, self.weights, start_sec), chords.first_from(start_sec)
        self._paths, self._totals = np.zeros((5, 0)), np.zeros(0)  # best first
        self._entries: list[Entry] = []  # the last of each
        self._rival: Entry | None = None  # where a far place first took the lead
        self._stepped = 0  # a frame
        self._idle_score = 0.0  # of the path on which nothing has been played
        self._onsets = np.zeros(KEYS, np.float32)
        self._log_gaps = np.log(chords.gaps_sec)
        self._skip_costs = self.weights.skip_cost * np.arange(STEPS)[:, None]
        self._shares = 1 / np.maximum(chords.sizes, 1)

    def step(self, onsets: np.ndarray, sounding: np.ndarray) -> None:
        """Takes a frame's probabilities, by key."""
        self.frame += 1
        given, count = self.weights, len(self._entries)
        self._onsets = np.maximum(onsets, given.onset_decay * self._onsets)  # a chord's notes do not start as one
        frames = self.frame - self._stepped
        if frames < CALM_FRAMES and self._onsets.max() < CALM:
            return
        self._stepped = self.frame
        lingering, onward = self._timed()
        befores: list[Entry | None] = [*self._entries] * STEPS
        if begun := self._beginning(onsets):
            onward, befores = np.concatenate([onward, begun[0]], axis=1), befores + begun[1]
        # Of the ways into a chord, only the best matters.
        chosen = _best_by_chord(onward[CHORD], onward[SCORE], 1)
        entering = onward.take(chosen, axis=1)
        entering[SCORE] += self._relocator.strike_scores(entering[CHORD].astype(int), self._onsets)
        entering[ENTERED] = self.frame
        paths = np.concatenate([self._paths, entering], axis=1)
        chords, loudness = paths[CHORD].astype(int), float(sounding.sum())
        fits = self.chords.sounding.take(chords, axis=0) @ sounding / (loudness + QUIET)
        recalls = self.chords.struck.take(chords, axis=0) @ sounding * self._shares.take(chords)
        paths[SCORE] += frames * given.fit * fits + frames * given.recall * recalls
        self._idle_score += frames * given.idle * loudness / (loudness + QUIET)
        totals = paths[SCORE].copy()
        totals[:count] += lingering
        kept = _best_by_chord(chords, totals, PATHS_PER_CHORD)
        kept = kept.take(np.argsort(-totals.take(kept))[:MOST_PATHS])
        top = float(totals[kept[0]]) if len(kept) else -np.inf
        kept = kept[totals.take(kept) > max(top, self._idle_score) - BEAM]
        self._paths, self._totals = paths.take(kept, axis=1), totals.take(kept)
        sources, chord_list = chosen.tolist(), chords.tolist()
        self._entries = [
            self._entries[path] if path < count else Entry(chord_list[path], self.frame, befores[sources[path - count]])
            for path in kept.tolist()
        ]
        self.best, self.score = (self._entries[0], top) if top > self._idle_score else (None, self._idle_score)
        self.shown = self._steadiest(self.best, self.shown) if self.best and self.shown else self.best
        if top > self._idle_score + BEAM:
            self._idle_score = -np.inf

    def _steadiest(self, best: Entry, shown: Entry) -> Entry:
        """A far place is shown once it is clearly better, and has stayed so into its next chord."""
        for entry, total in zip(self._entries, self._totals, strict=True):
            if total < self.score - self.weights.steadiness:
                break
            if self._is_near(entry, shown):
                self._rival = None
                return entry
        if not (self._rival and self._is_near(best, self._rival)):
            self._rival = best
        return best if best.frame > self._rival.frame and best.chord != self._rival.chord else shown

    def _is_near(self, entry: Entry, other: Entry) -> bool:
        times_sec = self.chords.times_sec
        return abs(times_sec[entry.chord] - times_sec[other.chord]) < NEAR_SEC or (
            entry.chord in self.chords.onward[:, other.chord]
        )

    def _timed(self) -> tuple[np.ndarray, np.ndarray]:
        """For each path, the log of the chance that it is still in its chord; and the paths if they went on now."""
        given, paths = self.weights, self._paths
        chords, elapsed_sec = paths[CHORD].astype(int), (self.frame - paths[ENTERED]) * FRAME_SEC
        due = self._log_gaps.take(chords, axis=1) + paths[TEMPO]
        late = np.log(elapsed_sec) - due
        variance = paths[DOUBT] + given.spread**2 + given.jitter_sec**2 * np.exp(-2 * due)
        deviations = late / (spread := np.sqrt(variance))
        usual = (1 - given.odd_share) * np.exp(-0.5 * deviations**2) / spread
        # A player may stop for any time, but cannot hurry as much.
        density = usual + given.odd_share * np.exp(-0.5 * np.minimum(late, given.longest_late) ** 2)
        gain = paths[DOUBT] / variance * usual / density
        onward = np.empty((5, STEPS, len(chords)))
        onward[CHORD] = self.chords.onward.take(chords, axis=1)
        onward[SCORE] = np.log(density) - self._skip_costs
        onward[SCORE] += paths[SCORE] + np.log(given.entry_sec / np.minimum(np.maximum(elapsed_sec, 0.1), 1))
        onward[TEMPO] = paths[TEMPO] + gain * late
        onward[DOUBT] = np.minimum(paths[DOUBT] * (1 - gain) + given.drift**2, given.first_doubt**2)
        return np.log(0.5 + given.odd_share / 2 - 0.5 * np.tanh(0.85 * deviations[0])), onward.reshape(5, -1)

    def _beginning(self, onsets: np.ndarray) -> tuple[np.ndarray, list[Entry | None]] | None:
        """Paths that start now: from silence, or where the last notes fit better than here. And their pasts."""
        given, best = self.weights, self.best
        is_idle, jumps = (
            self._idle_score > -np.inf,
            self._relocator.hear(self.frame, onsets, best.chord if best else None),
        )
        if not (jumps or is_idle):
            return None
        tempo = self._paths[TEMPO, 0] if best else 0
        doubt, fresh, befores = given.first_doubt**2, [], list[Entry | None]()
        for chord in self._starts.tolist() if is_idle else ():
            cost = given.start_cost + given.alone_cost * bool(self.chords.row[chord])
            fresh.append((chord, 0, self._idle_score - cost, 0, doubt))
            befores.append(None)
        for jump in jumps:
            fresh.append((jump.chord, 0, self.score + jump.gain, tempo, doubt / 4 if best else doubt))
            before = best
            for chord, frame in jump.run:
                before = Entry(chord, frame, before)
            befores.append(before)
        return np.array(fresh).T, befores


def _best_by_chord(chords: np.ndarray, scores: np.ndarray, most: int) -> np.ndarray:
    order = np.lexsort((-scores, chords))
    ordered, is_kept = chords.take(order), np.ones(len(order), bool)
    is_kept[most:] = ordered[most:] != ordered[:-most]
    return order[is_kept]
