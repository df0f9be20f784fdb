"""Whole performances with their truth, to test the followers on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scoregaze.reference import Reference
from training.sound import instruments
from training.sound.playing import Player, pedalled, play
from training.sound.rooms import recorded

# No training sound comes from this one. Debian has it in musescore-general-soundfont-small.
UNHEARD_SOUNDFONT = Path("/usr/share/sounds/sf3/MuseScore_General_Lite.sf3")
PIANO, VIOLIN, CLARINET = 0, 40, 71  # General MIDI programs
VOICE = None
NEAR_SEC, PROMPT_SEC = 0.3, 0.1


@dataclass(frozen=True)
class Take:
    played: np.ndarray  # of PLAYED

    @classmethod
    def of(
        cls,
        reference: Reference,
        player: Player,
        rng: np.random.Generator,
        spans_sec: tuple[tuple[float, float], ...] = ((0, np.inf),),
        stop_sec: float = 1.5,
        notes: np.ndarray | None = None,
    ) -> Take:
        """The spans of the reference are played in turn, each after a stop."""
        notes, stretches, now_sec = reference.notes if notes is None else notes, [], 0.0
        for start, end in spans_sec:
            own = notes[(notes["start_sec"] >= start) & (notes["start_sec"] < end)]
            stretches.append(stretch := play(reference, own, player, rng))
            for edge in ("start", "end"):
                stretch[edge] += now_sec + stop_sec
            now_sec = stretch["start"].max() + (end - stretch["due"].max()) * player.slowness
        return cls(np.concatenate(stretches))

    def sound(self, rng: np.random.Generator, program: int | None = PIANO, pedal_sec: float = 0) -> np.ndarray:
        """At `instruments.RATE_HZ`, as it leaves the instrument."""
        if program is VOICE:
            sound = instruments.sung(self.played, rng)
        else:
            ringing = pedalled(self.played, pedal_sec) if pedal_sec else self.played
            programs = dict.fromkeys(ringing["part"].tolist(), program)
            sound = instruments.with_soundfont(ringing, UNHEARD_SOUNDFONT, programs)
        return 0.5 * sound / np.abs(sound).max()

    def in_room(self, rng: np.random.Generator, program: int | None = PIANO, pedal_sec: float = 0) -> np.ndarray:
        return recorded(self.sound(rng, program, pedal_sec), rng)

    @property
    def chords(self) -> np.ndarray:
        """(chords, 2): when each is played, and when the reference has it."""
        firsts = np.flatnonzero(np.diff(self.played["due"], prepend=-1))
        return np.c_[np.minimum.reduceat(self.played["start"], firsts), self.played["due"][firsts]]


def accuracy(chords: np.ndarray, heard_sec: np.ndarray, places_sec: np.ndarray) -> tuple[float, float]:
    """The share of the time that the place is a chord played within NEAR_SEC, and of chords reached within PROMPT_SEC.

    `chords` is as `Take.chords`. A follower has given each place, or NaN, at each of the times heard.
    """
    (played, due), dues = chords.T, np.unique(chords[:, 1])
    shown = np.searchsorted(dues, np.nan_to_num(places_sec, nan=-1) + 0.005) - 1
    wanted, is_right = np.searchsorted(dues, due), np.zeros(len(shown), bool)
    reached = []
    for start, end, chord in zip(played, np.append(played[1:], np.inf), wanted, strict=True):
        near = slice(*np.searchsorted(heard_sec, (start - NEAR_SEC, end + NEAR_SEC)))
        is_right[near] |= shown[near] == chord
        first, stop = np.searchsorted(heard_sec, (start - PROMPT_SEC, start + PROMPT_SEC + 1e-6))
        own = np.append(-1, shown)[first : stop + 1]
        reached.append(np.any((own[:-1] < chord) & (own[1:] >= chord)))
    return float(is_right[(heard_sec >= played[0]) & (heard_sec < played[-1])].mean()), float(np.mean(reached))
