"""Section 3.3, Table 1: the MIDI file as sequences of note events, one for each track and channel."""

from dataclasses import dataclass

import numpy as np

from scoregaze.errors import ScoregazeError
from scoregaze.hints import Hints
from scoregaze.notation.spelling import key_alteration, likeliest_key, natural_pitch
from scoregaze.reference import Reference
from scoregaze.reference.form import first_full_bar, grid_bar

MAX_EVENTS = 20_000  # every staff is searched against them all
DEGREES = np.arange(-42, 119)  # reaches past every pitch under every transposition


@dataclass(frozen=True, eq=False)
class Events:
    notes: np.ndarray  # of the piece's NOTE, in order of time
    bars: np.ndarray  # of the file's grid
    printed_pitches: np.ndarray
    degrees: np.ndarray  # (events, 2): the likelier spelling and the other, which differ only outside the key

    def __len__(self) -> int:
        return len(self.notes)

    @property
    def onsets(self) -> np.ndarray:
        """In quarter notes."""
        return self.notes["start"]

    @property
    def ends_measure(self) -> np.ndarray:
        return np.diff(self.bars, append=np.inf) > 0

    @property
    def starts_measure(self) -> np.ndarray:
        return np.roll(self.ends_measure, 1)


def note_events(reference: Reference, hints: Hints) -> list[Events]:
    notes, bars = reference.notes, grid_bar(reference, reference.notes["start"])
    chosen = np.ones(len(notes), bool) if hints.tracks is None else np.isin(notes["track"], hints.tracks)
    if hints.bars:
        numbers = bars - first_full_bar(reference) + 1
        chosen &= (numbers >= hints.bars[0]) & (numbers <= hints.bars[1])
    if not chosen.any():
        raise ScoregazeError(f"{reference.name}: there are no notes in the chosen bars and tracks")
    if chosen.sum() > MAX_EVENTS:
        raise ScoregazeError(
            f"{reference.name}: {chosen.sum():,} notes is over the published method's limit of {MAX_EVENTS:,}; "
            "choose bars or tracks"
        )
    pitches = notes["pitch"] - (hints.transpose or 0)
    degrees = _spellings(pitches, likeliest_key(pitches))
    parts = (chosen & (notes["part"] == part) for part in np.unique(notes["part"][chosen]))
    return [Events(notes[mine], bars[mine], pitches[mine], degrees[mine]) for mine in parts]


def _spellings(pitches: np.ndarray, sharps: int) -> np.ndarray:
    """A pitch outside the key is the note below it raised, or the note above it lowered."""
    scale = natural_pitch(DEGREES) + key_alteration(DEGREES, sharps)
    raised, lowered = DEGREES[np.searchsorted(scale, pitches, "right") - 1], DEGREES[np.searchsorted(scale, pitches)]
    is_flat = np.isin((pitches - 7 * sharps) % 12, (3, 10))  # the major scale's third and seventh
    return np.c_[np.where(is_flat, lowered, raised), np.where(is_flat, raised, lowered)]
