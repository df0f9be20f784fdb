"""What the user knows and the picture does not say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scoregaze.errors import ScoregazeError
from scoregaze.reference import Reference
from scoregaze.reference.form import first_full_bar, grid_bar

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

    def check(self, reference: Reference) -> None:
        """Refuses bars and tracks that the piece does not have."""
        bars = int(grid_bar(reference, reference.notes["start"][-1])) - first_full_bar(reference) + 1
        if self.bars and self.bars[0] > bars:
            raise ScoregazeError(f"{reference.name}: the file has only {bars} bars")
        playing = sorted(set(reference.notes["track"].tolist())) if self.tracks is not None else []
        if self.tracks is not None and not (self.tracks and set(self.tracks) <= set(playing)):
            choices = (
                f"{track} {name!r}" if (name := reference.track_names[track]) else str(track) for track in playing
            )
            raise ScoregazeError(f"{reference.name}: the tracks with notes are {', '.join(choices)}")
