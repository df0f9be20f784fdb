"""The pitches that a head may stand for, with the probability of each."""

from typing import NamedTuple

import numpy as np

from scoregaze.aligning.notation import UNMARKED
from scoregaze.notation.spelling import key_alteration, natural_pitch
from scoregaze.reference.onsets import PITCHES

SURE_HEAD = 0.6

# The odds of other readings against the plain one.
SEMITONE_DOUBT = 0.04
KEYLESS_DOUBT = 0.12
DOUBLE_SIGN_SHARE = 0.3
STEP_DOUBT = 0.003
LEDGER_DOUBT = 0.01  # more for each ledger line after the first, since engravers spaced them by eye
FIRST_LEDGER_STEP = 6
OCTAVE_DOUBT = 0.01

# The readings of a head: steps away from where it was seen, semitones from its plain alteration, and octaves.
STEPS = np.array([0, 0, 0, -1, 1, 0, 0, 0, 0])[:, None]
SEMITONES = np.array([0, -1, 1, 0, 0, 0, 0, -2, 2])[:, None]
OCTAVES = np.array([0, 0, 0, 0, 0, -1, 1, 0, 0])[:, None]
BY_SEMITONE, BY_STEP, BY_OCTAVE, BY_TONE = slice(1, 3), slice(3, 5), slice(5, 7), slice(7, 9)


class Readings(NamedTuple):
    """Each is (heads, readings). The plain reading is first."""

    degrees: np.ndarray
    pitches: np.ndarray  # as they sound
    probabilities: np.ndarray


def telling(heads: np.ndarray) -> np.ndarray:
    """Heads that the file should strike."""
    return (heads["belief"] > SURE_HEAD) & (heads["tied"] < 0.5)


def plain_degrees(heads: np.ndarray) -> np.ndarray:
    return heads["clef"] + heads["step"] + 7 * heads["octave"]


def pitches_on(heads: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """The sounding pitch of each head if it stood on these degrees, of shape (..., heads)."""
    alteration = np.where(heads["accidental"] == UNMARKED, key_alteration(degrees, heads["key"]), heads["accidental"])
    return natural_pitch(degrees) + alteration + heads["transposition"]


def plain_pitches(heads: np.ndarray) -> np.ndarray:
    return pitches_on(heads, plain_degrees(heads)).clip(0, PITCHES - 1)


def readings(heads: np.ndarray) -> Readings:
    degrees = plain_degrees(heads) + (STEPS + 7 * OCTAVES)
    pitches = pitches_on(heads, degrees) + SEMITONES
    alterations = np.abs(pitches - heads["transposition"] - natural_pitch(degrees))
    odds = np.ones(degrees.shape)
    odds[BY_SEMITONE] = np.where(heads["clef_was_seen"], SEMITONE_DOUBT, KEYLESS_DOUBT)
    odds[BY_SEMITONE] *= np.where(alterations[BY_SEMITONE] < 2, 1, DOUBLE_SIGN_SHARE)
    ledger_lines = np.maximum(np.abs(heads["step"]) - FIRST_LEDGER_STEP, 0) / 2
    odds[BY_STEP] = heads["beside"].T + STEP_DOUBT + LEDGER_DOUBT * ledger_lines
    shifts = heads["octave"] + OCTAVES[BY_OCTAVE]
    seen = np.where(np.abs(shifts) < 2, heads["ottava"][np.arange(len(heads)), shifts % 3], 0)
    overruled = heads["octave"] % 3 != heads["ottava"].argmax(axis=1)
    odds[BY_OCTAVE] = OCTAVE_DOUBT + seen * ~overruled
    odds[BY_TONE] = DOUBLE_SIGN_SHARE * SEMITONE_DOUBT * heads["signed"]
    odds[(alterations > 2) | (pitches < 0) | (pitches >= PITCHES)] = 1e-9
    return Readings(degrees.T, pitches.T.clip(0, PITCHES - 1), (odds / odds.sum(axis=0)).T)
