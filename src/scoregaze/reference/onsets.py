"""The notes of a reference as a row of chords."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoregaze.reference.model import ON_GRID_QUARTERS, Reference

PITCHES = 128
NO_NOTE = -1

TOGETHER_SEC = 0.035  # a player's chord is not struck at one instant
TOGETHER_QUARTERS = 0.075
ROLLED_SEC = 0.11
ROLLED_QUARTERS = 0.2
SPREAD_QUARTERS = 0.15
QUICK_QUARTERS = 0.18  # faster than a sixteenth: mostly an ornament played out
QUICK_SEC = 0.095
TRILL_QUARTERS = 0.34
REPEATED_QUARTERS = 0.51
HELD_GAPS = 3  # a spread chord is held for this many times the gap between its notes
LEAST_LAST_QUARTERS = 0.25


@dataclass(frozen=True)
class Onsets:
    reference: Reference
    notes: np.ndarray  # those of the reference's notes that are considered
    first_note: np.ndarray  # (onsets + 1,): onset j is notes[first_note[j]:first_note[j + 1]]

    @classmethod
    def of(cls, reference: Reference, chosen: np.ndarray) -> Onsets:
        notes = reference.notes.compress(chosen)
        firsts: list[int] = []
        limit_sec = limit = -1.0
        for index, (start, start_sec) in enumerate(notes[["start", "start_sec"]].tolist()):
            if start_sec > limit_sec or start > limit:
                firsts.append(index)
                limit_sec, limit = start_sec + TOGETHER_SEC, start + TOGETHER_QUARTERS
        return cls(reference, notes, np.array([*firsts, len(notes)]))

    def __len__(self) -> int:
        return len(self.first_note) - 1

    @cached_property
    def starts(self) -> np.ndarray:
        return self.notes["start"][self.first_note[:-1]]

    @cached_property
    def position_times(self) -> np.ndarray:
        """The starts, and after them the reference's end."""
        return np.append(self.starts, self.reference.end)

    @cached_property
    def starts_sec(self) -> np.ndarray:
        return self.notes["start_sec"][self.first_note[:-1]]

    @cached_property
    def of_note(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), np.diff(self.first_note))

    @cached_property
    def struck(self) -> np.ndarray:
        """(pitches, onsets)"""
        struck = np.zeros((PITCHES, len(self)), bool)
        struck[self.notes["pitch"], self.of_note] = True
        return struck

    @cached_property
    def doubled(self) -> np.ndarray:
        """Notes whose key is struck more than once in their onset."""
        _, places, counts = np.unique(
            self.of_note * PITCHES + self.notes["pitch"], return_inverse=True, return_counts=True
        )
        return counts[places] > 1

    def unison_of(self, note: int) -> np.ndarray:
        """The notes of its onset that have its pitch."""
        own = np.arange(*self.first_note[self.of_note[note] :][:2])
        return own[self.notes["pitch"][own] == self.notes["pitch"][note]]

    @cached_property
    def gaps(self) -> np.ndarray:
        """Quarters from each onset to the next."""
        return np.diff(self.starts, append=max(self.reference.end, self.starts[-1] + LEAST_LAST_QUARTERS))

    def notes_around(self, pitches: np.ndarray, quarters: np.ndarray) -> np.ndarray:
        """(2, ...): the last note of each pitch to start before each time, and the first at or after it, or NO_NOTE."""
        order, keys = self._by_pitch
        place = np.searchsorted(keys, self._keys(pitches, quarters) - 1e-6)
        notes = order[[place, place + 1]]
        return np.where(self.notes["pitch"][notes] == pitches, notes, NO_NOTE)

    def _keys(self, pitches: np.ndarray, quarters: np.ndarray) -> np.ndarray:
        return pitches * self.reference.tempo_map[0, -1] + quarters

    @cached_property
    def _by_pitch(self) -> tuple[np.ndarray, np.ndarray]:
        """The notes by pitch and then time, with NO_NOTE at either end, and their keys in that order."""
        keys = self._keys(self.notes["pitch"], self.notes["start"])
        order = np.argsort(keys, kind="stable")
        return np.pad(order, 1, constant_values=NO_NOTE), keys[order]

    def _has(self, semitones: int, onsets_on: int) -> np.ndarray:
        """For each note, whether the note that far from it in pitch is struck that many onsets later."""
        onset, pitch = self.of_note + onsets_on, self.notes["pitch"] + semitones
        inside = (onset >= 0) & (onset < len(self)) & (pitch >= 0) & (pitch < PITCHES)
        return inside & self.struck[pitch * inside, onset * inside]

    def _apart(self, onsets_on: int, starts: np.ndarray) -> np.ndarray:
        return np.abs(starts[np.clip(self.of_note + onsets_on, 0, len(self) - 1)] - starts[self.of_note])

    @cached_property
    def ornamental(self) -> np.ndarray:
        """Notes that may be a trill, turn or mordent played out, and so have no head of their own."""
        found = np.zeros(len(self.notes), bool)
        for way in (-1, 1):
            by_step = np.any([self._has(semitones, way) for semitones in (-2, -1, 1, 2)], axis=0)
            quick = (self._apart(way, self.starts) < QUICK_QUARTERS) | (self._apart(way, self.starts_sec) < QUICK_SEC)
            shaken = self._has(0, 2 * way) & self._has(0, 4 * way) & (self._apart(way, self.starts) < TRILL_QUARTERS)
            found |= by_step & (quick | shaken)
        return found

    @cached_property
    def repeated(self) -> np.ndarray:
        """Notes that quickly strike again what one of the last two onsets struck."""
        return (self._has(0, -1) | self._has(0, -2)) & (self._apart(-1, self.starts) < REPEATED_QUARTERS)

    @cached_property
    def spread(self) -> np.ndarray:
        """Onsets that quickly add to a chord which is still held."""
        released = np.minimum.reduceat(self.notes["end"], self.first_note[:-1])
        gaps = np.diff(self.starts)
        return np.append(False, (gaps < SPREAD_QUARTERS) & (released[:-1] - self.starts[1:] > HELD_GAPS * gaps))

    @cached_property
    def rolls(self) -> np.ndarray:
        """For each onset, a number that those of one spread chord share."""
        return np.cumsum(~self.spread)

    @cached_property
    def rolled(self) -> np.ndarray:
        """Onsets that follow the one before so closely that both may be one printed chord."""
        is_quick = (np.diff(self.starts_sec) < ROLLED_SEC) & (np.diff(self.starts) < ROLLED_QUARTERS)
        return self.spread | np.append(False, is_quick)

    def has_only(self, notes: np.ndarray) -> np.ndarray:
        """The onsets that have no other notes than these."""
        return np.bincount(self.of_note, ~notes) == 0

    @cached_property
    def opens_bar(self) -> np.ndarray:
        """Onsets that are the first in a bar of the file's grid."""
        return np.diff(np.searchsorted(self.reference.bar_starts, self.starts + ON_GRID_QUARTERS), prepend=-1) > 0
