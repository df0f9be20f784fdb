"""Reads a staff as a musician would: clefs, key signatures and accidentals give each head its likely pitches."""

import numpy as np

from scoregaze.piece.spelling import key_alteration, natural_pitch
from scoregaze.vision.staves import HEADER_SPACES, Staff
from scoregaze.vision.vocabulary import CLEFS, Accidental, Kind, Ottava

# A clef is the degree of the middle line.
TREBLE, BASS, ALTO, TENOR = 41, 29, 35, 33
CLEF_NAMES = {
    TREBLE: "treble",
    BASS: "bass",
    ALTO: "alto",
    TENOR: "tenor",
    39: "soprano",
    37: "mezzo-soprano",
    31: "baritone",
}
UNMARKED = 9  # no accidental is in force

CLEF_BELIEF = 0.4
C_CLEF_BELIEF = 0.2  # small ones are rare in training, so the network doubts them
KEY_GAP_SPACES = 2.1

# Shares of a head's probability that go to other readings than the plain one.
SEMITONE_DOUBT = 0.04
KEYLESS_DOUBT = 0.12
STEP_DOUBT = 0.003
LEDGER_DOUBT = 0.01  # more for each ledger line, since engravers spaced them by eye
OCTAVE_DOUBT = 0.01

HEAD = np.dtype(
    [
        ("staff", "i8"), ("x", "f8"), ("own_x", "f8"), ("step", "i8"), ("column", "i8"),
        ("belief", "f8"), ("beside", "f8", 2), ("tied", "f8"), ("small", "f8"), ("value", "i8"), ("dotted", "?"),
        ("ottava", "f8", len(Ottava)), ("signed", "?"), ("accidental", "i8"),
        ("key", "i8"), ("seen_clef", "i8"), ("clef_was_seen", "?"),
        # Latent: first as they were seen, and then as the MIDI file settles them.
        ("clef", "i8"), ("octave", "i8"), ("transposition", "i8"), ("silent", "?"),
    ],
    align=True,
)  # fmt: skip

# The readings of a head: steps away from where it was seen, semitones from its plain alteration, and octaves.
READING_STEPS = np.array([0, 0, 0, -1, 1, 0, 0, 0, 0])
READING_SEMITONES = np.array([0, -1, 1, 0, 0, 0, 0, -2, 2])
READING_OCTAVES = np.array([0, 0, 0, 0, 0, -1, 1, 0, 0])


def read_heads(staff: Staff, barlines_x: np.ndarray, usual_clef: int, usual_key: int) -> np.ndarray:
    """The staff's heads. The usual clef and key stand in where the staff's start is not to be seen."""
    marks = staff.of_kind(Kind.HEAD)
    heads = np.zeros(len(marks), HEAD)
    for shared in ("step", "belief", "beside", "tied", "small", "ottava"):
        heads[shared] = marks[shared]
    heads["own_x"], heads["value"], heads["dotted"] = marks["x"], marks["value"].argmax(axis=1), marks["dotted"] > 0.5
    clefs_x, clefs = _clefs(staff)
    has_header = bool(len(clefs)) and clefs_x[0] < staff.left + HEADER_SPACES
    in_force = np.searchsorted(clefs_x, marks["x"])
    heads["clef"] = heads["seen_clef"] = np.array([usual_clef, *clefs])[in_force]
    heads["clef_was_seen"] = in_force > 0
    keys_x, keys = _keys(staff, np.r_[clefs_x, barlines_x])
    heads["key"] = np.array([0 if has_header else usual_key, *keys])[np.searchsorted(keys_x, marks["x"])]
    heads["octave"] = np.array([0, 1, -1])[marks["ottava"].argmax(axis=1)]
    signs = marks["accidental"].argmax(axis=1)
    heads["signed"] = signs != Accidental.NONE
    heads["accidental"] = _accidentals_in_force(heads, signs, np.searchsorted(barlines_x, marks["x"]))
    return heads


def _clefs(staff: Staff) -> tuple[np.ndarray, list[int]]:
    marks = staff.of_kind(*CLEFS)
    marks = marks[marks["belief"] >= np.where(marks["kind"] == Kind.C_CLEF, C_CLEF_BELIEF, CLEF_BELIEF)]
    outshone = (np.abs(marks["x"][:, None] - marks["x"]) < 2) & (marks["belief"][:, None] < marks["belief"])
    marks = marks[~outshone.any(axis=1)]
    return marks["x"], [
        TREBLE if kind == Kind.G_CLEF else BASS if kind == Kind.F_CLEF else ALTO - 2 * min(max(round(step / 2), -2), 2)
        for kind, step in zip(marks["kind"].tolist(), marks["step"].tolist(), strict=True)
    ]


def _keys(staff: Staff, openers_x: np.ndarray) -> tuple[list[float], list[int]]:
    """Key signatures, which follow a clef or a barline."""
    marks = staff.of_kind(Kind.KEY_SHARP, Kind.KEY_FLAT, Kind.KEY_NATURAL, belief=0.25)
    xs, keys = [], []
    for group in np.split(marks, np.flatnonzero(np.diff(marks["x"]) > KEY_GAP_SPACES) + 1) if len(marks) else []:
        after = group["x"][0] - openers_x
        is_first = group["x"][0] < staff.left + HEADER_SPACES + 1
        if group["belief"].sum() > (0.4 if is_first else 1.4 if len(group) > 1 else 0.85) and (
            is_first or np.any((after > 0) & (after < 4))
        ):
            sharps, flats = (int(np.sum(group["kind"] == kind)) for kind in (Kind.KEY_SHARP, Kind.KEY_FLAT))
            xs.append(float(group["x"][0]))
            keys.append(min(sharps, 7) if sharps > flats else -min(flats, 7))
    return xs, keys


def _accidentals_in_force(heads: np.ndarray, signs: np.ndarray, bars: np.ndarray) -> list[int]:
    """An accidental holds to the end of its bar, and through a tie beyond it."""
    last: dict[int, tuple[int, int]] = {}
    found = []
    degrees = (heads["clef"] + heads["step"]).tolist()
    for degree, sign, bar, tied, belief in zip(
        degrees, signs.tolist(), bars.tolist(), heads["tied"].tolist(), heads["belief"].tolist(), strict=True
    ):
        since, accidental = last.get(degree, (bar, UNMARKED))
        if sign != Accidental.NONE:
            accidental = sign - Accidental.NATURAL
        elif since != bar and tied < 0.5:
            accidental = UNMARKED
        elif since != bar:
            bar = since
        if belief > 0.4:
            last[degree] = (bar, accidental)
        found.append(accidental)
    return found


def plain_pitches(heads: np.ndarray, degrees: np.ndarray) -> np.ndarray:
    """The sounding pitch of each head if it stood on these degrees, of shape (..., heads)."""
    alteration = np.where(heads["accidental"] == UNMARKED, key_alteration(degrees, heads["key"]), heads["accidental"])
    return natural_pitch(degrees) + alteration + heads["transposition"]


def readings(heads: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Degrees, sounding pitches and probabilities, each (heads, readings). The plain reading is first."""
    degrees = heads["clef"] + heads["step"] + 7 * heads["octave"] + (READING_STEPS + 7 * READING_OCTAVES)[:, None]
    pitches = plain_pitches(heads, degrees) + READING_SEMITONES[:, None]
    alterations = pitches - heads["transposition"] - natural_pitch(degrees)
    odds = np.empty(degrees.shape)
    odds[0] = 1
    odds[1:3] = np.where(heads["clef_was_seen"], SEMITONE_DOUBT, KEYLESS_DOUBT) * np.where(
        np.abs(alterations[1:3]) < 2, 1, 0.3
    )
    odds[3:5] = heads["beside"].T + STEP_DOUBT + LEDGER_DOUBT * np.maximum(np.abs(heads["step"]) - 6, 0) / 2
    shifts = heads["octave"] + READING_OCTAVES[5:7, None]
    seen = np.where(np.abs(shifts) < 2, heads["ottava"][np.arange(len(heads)), shifts % 3], 0)
    overruled = heads["octave"] % 3 != heads["ottava"].argmax(axis=1)
    odds[5:7] = OCTAVE_DOUBT + seen * ~overruled
    odds[7:] = 0.3 * SEMITONE_DOUBT * heads["signed"]
    odds[(np.abs(alterations) > 2) | (pitches < 0) | (pitches > 127)] = 1e-9
    return degrees.T, pitches.T.clip(0, 127), (odds / odds.sum(axis=0)).T
