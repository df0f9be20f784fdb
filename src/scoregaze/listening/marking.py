"""Says which notes of each followed chord were played. What is unsure gets no mark."""

from collections import deque
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np

from scoregaze.listening.following import Entry, Follower
from scoregaze.listening.hearing import ONSET, SOUNDING
from scoregaze.listening.relocating import SLIPS
from scoregaze.listening.spectrum import KEYS, pitches_of

EVERY_FRAMES = 4
SETTLING_FRAMES = 14  # after which the follower seldom changes its mind
REMEMBERED_FRAMES = 150
EARLY_FRAMES, LATE_FRAMES = 3, 4  # around a chord's entry, in which its notes start
FUMBLING_FRAMES = 50  # before a chord, in which a key beside one of its own was meant for it
HELD_FRAMES = 10  # in which they show as sounding
MOST_LEFT_OUT = 24  # chords; a player who goes further has chosen to
NEAR_CHORDS = 2  # a note of one this near is early or late, and not wrong
RIGHT, MISSED, WRONG_ONSET, WRONG_SOUNDING = 0.25, 0.02, 0.6, 0.8  # bounds on a note's probabilities
LOWEST_CLEAR_KEY = 15  # small microphones lose what is under a cello's C
OVERTONE_KEYS = (12, 19, 24, 28, 31, 36)


@dataclass(frozen=True)
class Mark:
    """How one chord was played. Pitches are MIDI numbers, and one that was not clearly heard is in no list.

    Attributes:
        time: The chord's onset in the reference's seconds, or None for the chord that was given as `due`.
        right: Its pitches that were played.
        missed: Those that were not.
        wrong: The pitches that were played and are not in it.
    """

    time: float | None
    right: list[int]
    missed: list[int]
    wrong: list[int]


def overtones_of(keys: np.ndarray) -> np.ndarray:
    found = np.zeros_like(keys)
    for interval in OVERTONE_KEYS:
        found[interval:] |= keys[:-interval]
    return found


def wrong_keys(onsets: np.ndarray, sounding: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Those that were surely played, and are neither allowed nor easily confused with a key that is."""
    is_sure = (onsets > WRONG_ONSET) & (sounding > WRONG_SOUNDING)
    heard = allowed & (onsets > RIGHT)  # a quarter tone off, one note may count for two keys
    return is_sure & ~(allowed | overtones_of(allowed) | np.roll(allowed, -12) | np.roll(heard, 1) | np.roll(heard, -1))


class Marker:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._chords = follower, follower.chords
        self._frames = deque[np.ndarray](maxlen=REMEMBERED_FRAMES)
        self._last = Entry(-1, 0, None)  # that was marked

    def hear(self, keys: np.ndarray) -> list[Mark]:
        """Takes the frame that the follower has just taken. Returns the marks of the chords that have settled."""
        self._frames.append(keys)
        if self._follower.frame % EVERY_FRAMES or not (shown := self._follower.shown):
            return []
        marks = []
        for entry in reversed([*takewhile(lambda entry: entry.frame > self._last.frame, shown.back())]):
            if entry.frame <= self._follower.frame - SETTLING_FRAMES:
                if entry.chord != self._last.chord and entry.frame > self._follower.frame - REMEMBERED_FRAMES:
                    marks += [*self._left_out(entry), self._mark(entry)]
                self._last, entry.before = entry, None  # its past would fill the memory in time
        return marks

    def _mark(self, entry: Entry) -> Mark:
        chords, struck = self._chords, self._chords.struck[entry.chord]
        onsets = self._peaks(entry.frame - EARLY_FRAMES, entry.frame + LATE_FRAMES)[ONSET]
        sounding = self._peaks(entry.frame, entry.frame + HELD_FRAMES)[SOUNDING]
        before = self._peaks(entry.frame - 2 * EARLY_FRAMES, entry.frame - EARLY_FRAMES)[SOUNDING]
        near = chords.sounding[max(entry.chord - NEAR_CHORDS, 0) : entry.chord + NEAR_CHORDS + 1].any(axis=0)
        is_right = struck & (np.maximum(onsets, sounding - before) > RIGHT)
        tried = self._peaks(entry.frame - 1, entry.frame + HELD_FRAMES)
        tried[ONSET] = self._peaks(entry.frame - 1, entry.frame + 2)[ONSET]
        fumbled = self._peaks(max(self._last.frame + 2, entry.frame - FUMBLING_FRAMES), entry.frame + 2)
        tried = np.maximum(tried, fumbled * (np.convolve(struck, SLIPS, "same") > 0))
        is_wrong = wrong_keys(tried[ONSET], tried[SOUNDING], struck | chords.struck[self._last.chord]) & ~near
        is_missed = self._missed(entry.chord, np.maximum(onsets, sounding)) & (is_right | is_wrong).any()
        return Mark(float(chords.times_sec[entry.chord]), *map(pitches_of, (is_right, is_missed, is_wrong)))

    def _left_out(self, entry: Entry) -> list[Mark]:
        """For the chords between the last one marked and this."""
        chords, last = self._chords, self._last
        if (
            last.chord < 0
            or entry.chord - last.chord > MOST_LEFT_OUT
            or chords.row[entry.chord] != chords.row[last.chord]
        ):
            return []
        evidence = self._peaks(last.frame, entry.frame + HELD_FRAMES).max(axis=0)
        return [
            Mark(float(chords.times_sec[chord]), [], missed, [])
            for chord in range(last.chord + 1, entry.chord)
            if (missed := pitches_of(self._missed(chord, evidence)))
        ]

    def _missed(self, chord: int, evidence: np.ndarray) -> np.ndarray:
        is_audible = ~overtones_of(self._chords.sounding[chord]) & (np.arange(KEYS) >= LOWEST_CLEAR_KEY)
        return self._chords.struck[chord] & is_audible & (evidence < MISSED)

    def _peaks(self, first: int, stop: int) -> np.ndarray:
        """(ONSET and SOUNDING, keys): the most in some of the follower's frames."""
        forgotten = self._follower.frame - len(self._frames) + 1
        return np.max([*islice(self._frames, max(first - forgotten, 0), max(stop - forgotten, 1))], axis=0)
