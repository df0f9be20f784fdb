"""Follows live sound."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from scoregaze.errors import ScoregazeError
from scoregaze.io.inputs import FileLike
from scoregaze.listening.chords import Chords
from scoregaze.listening.ear import Ear
from scoregaze.listening.hearing import SOUNDING
from scoregaze.listening.intonation import Intonation
from scoregaze.listening.marking import Mark, Marker
from scoregaze.listening.parts import chords_of
from scoregaze.listening.spectrum import keys_of
from scoregaze.listening.trust import Trust
from scoregaze.listening.waiting import Waiter
from scoregaze.result import Alignment

RATES_HZ = (8_000, 384_000)
SILENCE_DB = -100.0


@dataclass(frozen=True)
class Heard:
    """What a `Listener` knows after a block of sound.

    Attributes:
        time: The onset of the chord being played, in the reference's seconds. None before the playing starts.
        lost: Whether the latest playing fits nowhere. `time` then stays at the last place that did.
        level: The block's loudness in decibels, where 0 is full scale and -100 is silence.
        pitch: The MIDI number of the one note that is being held, or None if there is none or there are several.
        cents: How far that note is sharp (above 0) or flat, with A at 440 Hz.
        marks: The chords that have been judged in this block, about 0.3 s after they were played.
        accepted: Whether the chord that was `due` has been completed in this block.
    """

    time: float | None
    lost: bool
    level: float
    pitch: int | None
    cents: float | None
    marks: list[Mark]
    accepted: bool


class Listener:
    """Follows a player through a piece by ear, from silence, from any bar and at any tempo.

    Args:
        reference: The piece's MIDI or score file, as a path or bytes; or an `Alignment`, from `align` or `read`.
        sample_rate: Of the sound, in hertz.
        start: Where the player is expected to begin, in the reference's seconds. Other places take a few notes more.
        loop: A start and an end, likewise, if the player is expected to go round them.

    Raises:
        ScoregazeError: The reference cannot be read, or the rate is not from 8,000 to 384,000.

    See Also:
        sync: For a recording, where hindsight gives exact times.

    Examples:
        >>> import numpy as np
        >>> import scoregaze
        >>> from scoregaze.example import MIDI
        >>> listener = scoregaze.Listener(MIDI, 48_000)
        >>> listener.update(np.zeros(480, np.float32)).time is None
        True
    """

    def __init__(
        self,
        reference: FileLike | Alignment | Chords,
        sample_rate: float,
        *,
        start: float = 0,
        loop: tuple[float, float] | None = None,
    ) -> None:
        if not RATES_HZ[0] <= sample_rate <= RATES_HZ[1]:
            raise ScoregazeError(f"sample rate {sample_rate}: not from {RATES_HZ[0]:,} to {RATES_HZ[1]:,} Hz")
        self._chords = reference if isinstance(reference, Chords) else chords_of(reference)
        self._chords.link(loop)
        self._ear = Ear(self._chords, sample_rate, start)
        self._marker, self._waiter = Marker(self._ear.follower), Waiter()
        self._trust, self._intonation = Trust(self._ear.follower), Intonation()
        self._time: float | None = None

    def update(
        self,
        block: np.ndarray,
        *,
        due: Collection[int] = (),
        allowed: Collection[int] = (),
        ignore: Collection[int] = (),
    ) -> Heard:
        """Takes the next sound, which may have any length.

        Args:
            block: Mono samples from -1 to 1, as floats of shape (samples,).
            due: The MIDI pitches of a chord to wait for. While it is given, `time` stays where it is.
            allowed: Pitches that are no mistake beside those, such as an ornament's.
            ignore: Pitches that your own program has begun to sound in the last third of a second.

        Raises:
            ScoregazeError: The block is not a row of floats.
        """
        block, due, ignore = _checked(block), [*due], [*ignore]
        follower, marks, is_accepted = self._ear.follower, [], False
        for keys in self._ear.frames(block, due, ignore):
            self._intonation.hear(self._ear.bins[SOUNDING], keys[SOUNDING])
            if not due:
                settled = self._marker.hear(keys)
                self._trust.hear(keys[SOUNDING])
                if follower.shown and not self._trust.is_lost:
                    self._time = float(self._chords.times_sec[follower.shown.chord])
                    marks += settled
            elif not is_accepted:
                is_accepted, judged = self._waiter.hear(keys, keys_of(due), keys_of([*allowed, *ignore]))
                marks += judged
        level_db = max(10 * np.log10(float(block @ block) / max(len(block), 1) + 1e-12), SILENCE_DB)
        is_lost = self._trust.is_lost and not due
        return Heard(self._time, is_lost, float(level_db), *self._intonation.held, marks, is_accepted)


def _checked(block: np.ndarray) -> np.ndarray:
    block = np.asarray(block)
    if block.ndim == 2 and block.shape[1] == 1:  # as sound libraries give one channel
        block = block[:, 0]
    if block.ndim != 1 or block.dtype.kind != "f":
        raise ScoregazeError(f"a block must be mono floats of shape (samples,), not {block.dtype} {block.shape}")
    block = block.astype(np.float32, copy=False)
    return block if np.isfinite(block.sum()) else np.nan_to_num(block, posinf=0, neginf=0)
