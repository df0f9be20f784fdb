"""The written pitches that a head may stand for, with the probability of each.

A head's context is the `clef`, `key` and `octave` in force at it. The heads carry their own, so each function takes
the heads for their context unless it is given another array with those fields.
"""

from typing import NamedTuple

import numpy as np

from scoregaze.notation.score import UNMARKED
from scoregaze.notation.spelling import key_alteration, natural_pitch, note_name

SURE_HEAD = 0.6
OCTAVE_SHIFTS = np.array([0, 1, -1])  # in the order of a head's `ottava` beliefs, so a shift indexes them too

# The odds of other readings against the plain one.
SEMITONE_DOUBT = 0.04
KEYLESS_DOUBT, FAINT_DOUBT = 0.12, 0.15
DOUBLE_SIGN_SHARE = 0.3
STEP_DOUBT = 0.003
LEDGER_DOUBT = 0.01  # more for each ledger line after the first, since engravers spaced them by eye
FIRST_LEDGER_STEP = 6
OCTAVE_DOUBT = 0.01
IMPOSSIBLE = 1e-9

# The readings of a head: steps away from where it was seen, semitones from its plain alteration, and octaves.
_STEPS, _SEMITONES, _OCTAVES = np.array(
    [[0, 0, 0, -1, 1, 0, 0, 0, 0], [0, -1, 1, 0, 0, 0, 0, -2, 2], [0, 0, 0, 0, 0, -1, 1, 0, 0]]
)[..., None]
BY_SEMITONE, BY_STEP, BY_OCTAVE, BY_TONE = slice(1, 3), slice(3, 5), slice(5, 7), slice(7, 9)


class Spellings(NamedTuple):
    """Each is (heads, readings). The plain reading is first."""

    degrees: np.ndarray
    pitches: np.ndarray
    probabilities: np.ndarray


def is_struck(heads: np.ndarray) -> np.ndarray:
    """Heads that surely start a note."""
    return (heads["belief"] > SURE_HEAD) & (heads["tied"] < 0.5)


def plain_degrees(heads: np.ndarray, context: np.ndarray | None = None) -> np.ndarray:
    context = heads if context is None else context
    return context["clef"] + heads["step"] + 7 * context["octave"]


def pitches_on(degrees: np.ndarray, heads: np.ndarray, context: np.ndarray | None = None) -> np.ndarray:
    """The written pitch of each head if it stood on these degrees, of shape (..., heads)."""
    in_key = key_alteration(degrees, (heads if context is None else context)["key"])
    return natural_pitch(degrees) + np.where(heads["accidental"] == UNMARKED, in_key, heads["accidental"])


def plain_pitches(heads: np.ndarray, context: np.ndarray | None = None) -> np.ndarray:
    return pitches_on(plain_degrees(heads, context), heads, context)


def names(degrees: np.ndarray, pitches: np.ndarray) -> list[str]:
    """Such as F#4."""
    return list(
        map(note_name, degrees.tolist(), np.clip(pitches - natural_pitch(degrees), -2, 2).tolist(), strict=True)
    )


def printed_names(heads: np.ndarray) -> list[str]:
    """Each head's likeliest name, by the page alone."""
    return names(plain_degrees(heads), plain_pitches(heads))


def spellings(heads: np.ndarray, context: np.ndarray | None = None) -> Spellings:
    context = heads if context is None else context
    degrees = plain_degrees(heads, context) + (_STEPS + 7 * _OCTAVES)
    pitches = pitches_on(degrees, heads, context) + _SEMITONES
    alterations = np.abs(pitches - natural_pitch(degrees))
    odds = np.ones(degrees.shape)
    odds[BY_SEMITONE] = np.where(
        heads["is_faint"], FAINT_DOUBT, np.where(heads["clef_was_seen"], SEMITONE_DOUBT, KEYLESS_DOUBT)
    )
    odds[BY_SEMITONE] *= np.where(alterations[BY_SEMITONE] < 2, 1, DOUBLE_SIGN_SHARE)
    ledger_lines = np.maximum(np.abs(heads["step"]) - FIRST_LEDGER_STEP, 0) / 2
    odds[BY_STEP] = heads["beside"].T + STEP_DOUBT + LEDGER_DOUBT * ledger_lines
    shifts = context["octave"] - heads["clef_octave"] + _OCTAVES[BY_OCTAVE]
    seen = np.where(np.abs(shifts) < 2, heads["ottava"][np.arange(len(heads)), shifts % 3], 0)
    odds[BY_OCTAVE] = OCTAVE_DOUBT + seen * (context["octave"] % 3 == heads["octave"] % 3)
    odds[BY_TONE] = DOUBLE_SIGN_SHARE * SEMITONE_DOUBT * heads["signed"]
    odds[alterations > 2] = IMPOSSIBLE
    return Spellings(degrees.T, pitches.T, (odds / odds.sum(axis=0)).T)
