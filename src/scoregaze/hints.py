"""What the user knows and the picture does not say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scoregaze.errors import ScoregazeError

MAX_TRANSPOSITION = 48


@dataclass(frozen=True)
class Hints:
    bars: tuple[int, int] | None = None  # first and last bar to consider
    tracks: Sequence[int] | None = None  # of the MIDI file, from 0
    transpose: int | None = None  # semitones by which the file sounds above the print
    pins: Mapping[tuple[int, int], int] = field(default_factory=dict)  # (page, system), each from 0, to its first bar

    def __post_init__(self) -> None:
        if self.bars and not 0 <= self.bars[0] <= self.bars[1]:
            raise ScoregazeError(
                f"bars {self.bars[0]} to {self.bars[1]}: the first must be 0 or more, and not after the last"
            )
        if self.transpose and abs(self.transpose) > MAX_TRANSPOSITION:
            raise ScoregazeError(
                f"transposition {self.transpose}: the limit is {MAX_TRANSPOSITION} semitones either way"
            )
        if any(bar < 0 for bar in self.pins.values()):
            raise ScoregazeError("a system cannot be pinned to a bar before 0")
