"""Whether the sound is the reference's music: does the follower's score grow faster than it would by chance?"""

import array

import numpy as np

from scoregaze.listening.following import QUIET, Entry, Follower

# What the best path gains in a frame of other music. One note alone is soon found somewhere.
CHANCE_SOUND, CHANCE_LOUDEST = 0.39, 0.61
LIVE_SHARE, LENIENT_SHARE = 0.85, 0.7  # of that, which playing must beat
MOST_LEAD, FOUND_LEAD = 30.0, 12.0  # that is kept in hand, and that ends being lost
SWITCH_COST = 30.0


class _Gains:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._score = follower, 0.0

    def _gains(self, sounding: np.ndarray) -> tuple[float, float]:
        """The follower's in the frame that it has just taken, and what chance would give."""
        gain, self._score, loudness = self._follower.score - self._score, self._follower.score, float(sounding.sum())
        return gain, (CHANCE_SOUND * loudness + CHANCE_LOUDEST * float(sounding.max())) / (loudness + QUIET)


class Trust(_Gains):
    """As it goes."""

    is_lost, _lead = False, FOUND_LEAD

    def hear(self, sounding: np.ndarray) -> None:
        gain, chance = self._gains(sounding)
        lead = self._lead + gain - LIVE_SHARE * chance
        self._lead = min(max(lead, 0), MOST_LEAD) if self._follower.best else FOUND_LEAD
        self.is_lost = self._lead < FOUND_LEAD if self.is_lost else self._lead == 0


class Hindsight(_Gains):
    def __init__(self, follower: Follower) -> None:
        super().__init__(follower)
        self._all, self._lead = array.array("f"), 0.0
        self.last: Entry | None = None  # the best path when it last led; what follows the music may lead it astray

    def hear(self, sounding: np.ndarray) -> None:
        self._all.extend(gains := self._gains(sounding))
        self._lead = min(max(self._lead + gains[0] - LENIENT_SHARE * gains[1], -2 * SWITCH_COST), 0)
        if self._lead == 0:
            self.last = self._follower.best

    def trusted_frames(self) -> np.ndarray:
        """The runs that come near to beating chance, if some part of them does."""
        gains, chances = np.frombuffer(self._all, np.float32).reshape(-1, 2).T
        is_likely, is_sure = (_leading(gains - share * chances) for share in (LENIENT_SHARE, 1))
        runs = np.cumsum(np.diff(is_likely, prepend=False))
        return is_likely & np.isin(runs, runs[is_sure])


def _leading(leads: np.ndarray) -> np.ndarray:
    """The frames to choose so that their leads, less a cost for each run, are greatest."""
    margins, margin = np.empty(len(leads), np.float32), -SWITCH_COST  # of choosing a frame over leaving it
    for frame, lead in enumerate(leads):
        margins[frame] = margin = min(max(margin, -SWITCH_COST), SWITCH_COST) + float(lead)
    # A margin past the cost decides for its frame. Any other frame is as the next.
    margins[-1:] = np.where(margins[-1:] > 0, np.inf, -np.inf)
    decided = np.flatnonzero(np.abs(margins) > SWITCH_COST)
    return margins[decided[np.searchsorted(decided, np.arange(len(leads)))]] > 0
