"""Reads a staff as a musician would: which clef, key signature and accidental are in force at each head."""

import numpy as np

from scoregaze.notation.pitches import OCTAVE_SHIFTS
from scoregaze.notation.score import HEAD, UNMARKED, VALUE_QUARTERS
from scoregaze.notation.spelling import ALTO, BASS, TREBLE
from scoregaze.vision.staves import HEADER_SPACES, DetectedStaff
from scoregaze.vision.vocabulary import CLEFS, NO_STEM, Accidental, Kind, Ottava

CLEF_BELIEF = 0.4
C_CLEF_BELIEF = 0.2  # the network doubts the small ones
ONE_CLEF_SPACES = 2
CLEF_EIGHT_BELIEF = 0.6
KEY_SIGN_BELIEF, CLEAR_KEY_SIGN = 0.25, 0.7
KEY_GAP_SPACES = 2.1
KEY_LEAD_SPACES = 4  # after its clef or barline
# The belief that a signature's signs need together: at a staff's start, and further on if there is one or are several.
OPENING_KEY_BELIEF, LONE_SIGN_BELIEF, SEVERAL_SIGNS_BELIEF = 0.4, 0.85, 1.4
CLEAR_OCTAVE_LINE = 0.95
BRACKET_SHARE = 0.48  # of the belief in an octave line under an ending's bracket
BINDING_HEAD = 0.4  # the accidental of a fainter head does not hold for the bar


def read_heads(staff: DetectedStaff, barlines_x: np.ndarray, usual_clef: int) -> np.ndarray:
    """The staff's heads, as HEAD. The usual clef stands in where none is in sight."""
    chosen = np.flatnonzero(staff.marks["kind"] == Kind.HEAD)
    marks, heads = staff.marks.take(chosen), np.zeros(len(chosen), HEAD)
    for shared in ("step", "belief", "beside", "tied", "ties_on", "small", "stroked", "ottava"):
        heads[shared] = marks[shared]
    heads["mark"], heads["staff_x"] = chosen, marks["x"]
    heads["value"], heads["dotted"] = marks["value"].argmax(axis=1), marks["dotted"] > 0.5
    dots = heads["dotted"] * (1 + (marks["double_dotted"] > 0.5))
    heads["quarters"] = VALUE_QUARTERS.take(heads["value"]) * (2 - 0.5**dots)
    heads["stem_up"] = marks["up"][:, NO_STEM] < marks["down"][:, NO_STEM]
    clefs_x, clefs, clef_octaves = _clefs(staff)
    clef = np.searchsorted(clefs_x, marks["x"])
    heads["clef"], heads["clef_was_seen"] = np.array([usual_clef, *clefs])[clef], clef > 0
    keys_x, keys = _keys(staff, [*clefs_x, *barlines_x.tolist()])
    key = np.searchsorted(keys_x, marks["x"])
    has_header = bool(clefs) and clefs_x[0] < staff.left + HEADER_SPACES
    heads["key"], heads["key_was_seen"] = np.array([0, *keys])[key], (key > 0) | has_header
    heads["clef_octave"] = np.array([0, *clef_octaves])[clef]
    heads["octave"] = _octave_lines(heads) + heads["clef_octave"]
    signs = marks["accidental"].argmax(axis=1)
    heads["signed"] = signs != Accidental.NONE
    bars = np.searchsorted(barlines_x, marks["x"])
    heads["accidental"] = _accidentals_in_force(heads, signs, bars)
    key_beliefs = staff.of_kind(Kind.KEY_SHARP, Kind.KEY_FLAT)["belief"]
    may_bind = (heads["step"][:, None] == heads["step"]) & (bars[:, None] == bars) & np.tri(len(heads), dtype=bool)
    heads["sign_doubt"] = may_bind @ (1 - marks["accidental"].max(axis=1)) + ~heads["key_was_seen"]
    heads["sign_doubt"] += np.any(key_beliefs < CLEAR_KEY_SIGN)
    return heads


def doubt_octave_line(heads: np.ndarray, bracketed: np.ndarray) -> None:
    """A first ending's bracket looks like an octave line."""
    mistaken = BRACKET_SHARE * heads["ottava"][:, Ottava.UP] * bracketed
    heads["ottava"][:, Ottava.UP] -= mistaken
    heads["ottava"][:, Ottava.NONE] += mistaken
    heads["octave"] = _octave_lines(heads) + heads["clef_octave"]


def _octave_lines(heads: np.ndarray) -> np.ndarray:
    """The octaves by which each head is moved. A line is clear somewhere, and a long slur only looks a bit like one."""
    ways = heads["ottava"].argmax(axis=1)
    if ways.any():
        runs = np.cumsum(np.diff(ways, prepend=0) != 0)
        ways *= np.bincount(runs, heads["ottava"].max(axis=1) > CLEAR_OCTAVE_LINE)[runs] > 0
    return OCTAVE_SHIFTS[ways]


def _clefs(staff: DetectedStaff) -> tuple[list[float], list[int], list[int]]:
    """Each clef's x, middle line and octave."""
    seen = [
        (x, belief, _clef(kind, step), int(OCTAVE_SHIFTS[ottava.argmax()]) * (ottava.max() > CLEF_EIGHT_BELIEF))
        for kind, x, step, belief, ottava in staff.of_kind(*CLEFS)[["kind", "x", "step", "belief", "ottava"]].tolist()
        if belief >= (C_CLEF_BELIEF if kind == Kind.C_CLEF else CLEF_BELIEF)
    ]
    kept = [
        one for one in seen if not any(abs(one[0] - x) < ONE_CLEF_SPACES and one[1] < other for x, other, *_ in seen)
    ]
    return [one[0] for one in kept], [one[2] for one in kept], [one[3] for one in kept]


def _clef(kind: Kind, step: int) -> int:
    line = min(max(round(step / 2), -2), 2)  # from the middle one
    return {Kind.G_CLEF: TREBLE, Kind.F_CLEF: BASS}.get(kind, ALTO - 2 * line)


def _keys(staff: DetectedStaff, openers_x: list[float]) -> tuple[list[float], list[int]]:
    """Key signatures, which follow a clef or a barline."""
    marks = staff.of_kind(Kind.KEY_SHARP, Kind.KEY_FLAT, Kind.KEY_NATURAL, belief=KEY_SIGN_BELIEF)
    groups: list[list[tuple[Kind, float, float]]] = []
    for sign in marks[["kind", "x", "belief"]].tolist():
        if not groups or sign[1] - groups[-1][-1][1] > KEY_GAP_SPACES:
            groups.append([])
        groups[-1].append(sign)
    keys_x, keys = [], []
    for kinds, (x, *others), beliefs in (zip(*group, strict=True) for group in groups):
        is_first = x < staff.left + HEADER_SPACES + 1
        needed = OPENING_KEY_BELIEF if is_first else SEVERAL_SIGNS_BELIEF if others else LONE_SIGN_BELIEF
        if sum(beliefs) > needed and (is_first or any(0 < x - opener < KEY_LEAD_SPACES for opener in openers_x)):
            sharps, flats = kinds.count(Kind.KEY_SHARP), kinds.count(Kind.KEY_FLAT)
            keys_x.append(x)
            keys.append(min(sharps, 7) if sharps > flats else -min(flats, 7))
    return keys_x, keys


def _accidentals_in_force(heads: np.ndarray, signs: np.ndarray, bars: np.ndarray) -> list[int]:
    """An accidental holds to the end of its bar, and through a tie beyond it."""
    last: dict[int, tuple[int, int]] = {}
    found = []
    written = np.where(signs == Accidental.NONE, UNMARKED, signs - Accidental.NATURAL)
    columns = (heads["clef"] + heads["step"], written, bars, heads["tied"] >= 0.5, heads["belief"] > BINDING_HEAD)
    for degree, sign, bar, is_tied, binds in zip(*(column.tolist() for column in columns), strict=True):
        since, accidental = last.get(degree, (bar, UNMARKED))
        if sign != UNMARKED or (since != bar and not is_tied):
            since, accidental = bar, sign
        if binds:
            last[degree] = (since, accidental)
        found.append(accidental)
    return found
