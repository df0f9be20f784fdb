"""What is assumed of printed heads so that they sound as the reference does."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scoregaze.immutable import Immutable
from scoregaze.notation.pitches import Spellings, pitches_on, plain_degrees, spellings
from scoregaze.notation.score import HEAD, PrintedSystem
from scoregaze.reference.onsets import PITCHES

# A transposition is in semitones above the print. A silent head is on a staff that the reference does not play.
ASSUMED = np.dtype([("clef", "i8"), ("key", "i8"), ("octave", "i8"), ("transposition", "i8"), ("silent", "?")])


@dataclass(frozen=True, eq=False)
class Hypothesis(Immutable):
    heads: np.ndarray  # as printed
    assumed: np.ndarray  # of ASSUMED, one beside each head

    @classmethod
    def as_printed(cls, heads: np.ndarray) -> Hypothesis:
        assumed = np.zeros(len(heads), ASSUMED)
        for name in ("clef", "key", "octave"):
            assumed[name] = heads[name]
        return cls(heads, assumed)

    @classmethod
    def joined(cls, several: Iterable[Hypothesis]) -> Hypothesis:
        heads, assumed = zip(*((one.heads, one.assumed) for one in several), strict=True)
        return cls(np.concatenate(heads, dtype=HEAD), np.concatenate(assumed, dtype=ASSUMED))

    def __getitem__(self, chosen: slice | np.ndarray) -> Hypothesis:
        """For a slice or a mask of the heads."""
        if isinstance(chosen, slice):
            return Hypothesis(self.heads[chosen], self.assumed[chosen])
        return Hypothesis(self.heads.compress(chosen), self.assumed.compress(chosen))

    def assuming(self, where: slice | np.ndarray = np.s_[:], **values: np.ndarray | int) -> Hypothesis:
        """Another hypothesis, with these values for the chosen heads."""
        assumed = self.assumed.copy()
        for name, value in values.items():
            assumed[name][where] = value
        return Hypothesis(self.heads, assumed)

    @property
    def is_plain(self) -> np.ndarray:
        """For each head, whether it is played, and in the octave in which it was seen."""
        return ~self.assumed["silent"] & (self.assumed["octave"] == self.heads["octave"])

    def sounding(self, degrees: np.ndarray) -> np.ndarray:
        """The pitch that each head would sound if it stood on these degrees, of shape (..., heads)."""
        return pitches_on(degrees, self.heads, self.assumed) + self.assumed["transposition"]

    @cached_property
    def pitches(self) -> np.ndarray:
        """As each head plainly sounds."""
        return self.sounding(plain_degrees(self.heads, self.assumed)).clip(0, PITCHES - 1)

    def spellings(self) -> Spellings:
        """With their pitches as they sound."""
        written = spellings(self.heads, self.assumed)
        return written._replace(pitches=(written.pitches + self.assumed["transposition"][:, None]).clip(0, PITCHES - 1))


Hypotheses = Mapping[PrintedSystem, Hypothesis]
