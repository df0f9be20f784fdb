"""Lets the file settle what the print left in doubt: clefs, octave lines, and staves that transpose."""

import itertools

import numpy as np

from scoregaze.decode.lattice import INSERTED, Lattice, Placement, States
from scoregaze.decode.lines import Line, Phrase
from scoregaze.decode.notation import ALTO, BASS, TENOR, TREBLE, plain_pitches
from scoregaze.piece.onsets import Onsets
from scoregaze.vision.vocabulary import Ottava

SURE_HEAD = 0.6
LEAST_MISFITS = 2  # a staff with fewer is left as it was seen
MISFIT = 0.04
SEMITONE_FIT = 0.3
CLEF_CHANGE_COST = 5.5
OCTAVE_CHANGE_COST = 3.5
AGAINST_SEEN_CLEF_COST = 0.5  # for each head
AGAINST_SEEN_OCTAVE_COST = 0.25
TRANSPOSITIONS = np.array(
    [0, -2, -3, -5, -7, -9, -10, -14, -19, -21, -24, 2, 3, 5, 24]
)  # of instruments, beyond one octave either way
TRANSPOSITION_COST = 7.0
RESCUE_REACH = 2  # onsets for each column
MAX_RESCUED_STAVES = 4
LEAST_RESCUE_SCORE = 15.0
SILENT_SHARE = 0.3  # a staff with less of its heads in the file is another player's


def column_onsets(line: Line, placements: dict[Phrase, Placement]) -> np.ndarray:
    onsets = np.full(len(line.columns_x), INSERTED)
    for phrase in line.phrases:
        if phrase in placements:
            onsets[phrase.columns] = placements[phrase].onsets
    return onsets


def telling(heads: np.ndarray) -> np.ndarray:
    """Heads that the file should strike."""
    return (heads["belief"] > SURE_HEAD) & (heads["tied"] < 0.5)


def fits(
    heads: np.ndarray, degrees: np.ndarray, at: np.ndarray, onsets: Onsets, semitones: np.ndarray | int = 0
) -> np.ndarray:
    """How well the heads fit the onsets `at`, if they stood on these degrees (..., heads)."""
    pitches = np.clip(plain_pitches(heads, degrees) + semitones, 1, 126)
    near = np.maximum(onsets.presence[pitches - 1, at], onsets.presence[pitches + 1, at])
    return np.maximum(onsets.presence[pitches, at], SEMITONE_FIT * near)


def current_fits(heads: np.ndarray, at: np.ndarray, onsets: Onsets) -> np.ndarray:
    return fits(heads, heads["clef"] + heads["step"] + 7 * heads["octave"], at, onsets) * (at != INSERTED)


def settle(line: Line, placements: dict[Phrase, Placement], onsets: Onsets) -> bool:
    """Revises the line's heads in place, and says whether anything changed."""
    columns = column_onsets(line, placements)
    matched = np.flatnonzero(columns != INSERTED)
    if len(matched) < 2:
        return False
    heads = line.heads
    placed = np.concatenate([np.full(len(phrase), phrase in placements) for phrase in line.phrases])[heads["column"]]
    # A column that a wrong clef left without an onset is probably on one between its neighbours'.
    at = np.rint(np.interp(heads["column"], matched, columns[matched])).astype(int)
    counted = telling(heads) & placed
    misfit = counted & (current_fits(heads, at, onsets) < 0.5)
    before = heads.copy()
    for staff in range(len(line.system.staves)):
        mine = heads["staff"] == staff
        if np.sum(misfit & mine) >= LEAST_MISFITS:
            heads[mine] = _settle_staff(heads[mine], counted[mine], at[mine], onsets, len(line.system.staves) > 1)
        elif np.any(counted & mine):
            heads["silent"][mine] = False
    return any(np.any(before[name] != heads[name]) for name in ("clef", "octave", "transposition", "silent"))


def rescue(line: Line, states: States, near: int) -> bool:
    """Tries other clefs for a line that was not placed, though its neighbour was, at position `near`."""
    phrase = max(line.phrases, key=len)
    first = max(near - RESCUE_REACH * len(line.columns_x), 0)
    entry = np.zeros(min(near + RESCUE_REACH * len(line.columns_x), len(states)) + 1 - first)
    seen = best = line.heads
    best_score = LEAST_RESCUE_SCORE
    options = [*((clef, 0) for clef in (TREBLE, BASS, ALTO, TENOR)), (TREBLE, -1)]
    for staff, (clef, octave) in itertools.product(np.unique(seen["staff"])[:MAX_RESCUED_STAVES], options):
        opening = (seen["staff"] == staff) & (seen["clef"] == seen["clef"][seen["staff"] == staff][0])
        if octave or clef != seen["clef"][opening][0]:
            line.heads = seen.copy()
            line.heads["clef"][opening] = line.heads["seen_clef"][opening] = clef
            line.heads["octave"][opening] += octave
            if (score := Lattice(phrase, states, true_grid=False).exits(entry, first).max()) > max(
                best_score, len(phrase)
            ):
                best, best_score = line.heads, score
    line.heads = best
    return best is not seen


def _settle_staff(
    heads: np.ndarray, counted: np.ndarray, at: np.ndarray, onsets: Onsets, has_others: bool
) -> np.ndarray:
    told, at = heads[counted], at[counted]
    score, clefs, octaves = _best_clefs(told, at, onsets)
    if has_others:
        by_shift = np.log(
            MISFIT + fits(told, told["seen_clef"] + told["step"], at, onsets, TRANSPOSITIONS[:, None])
        ).sum(axis=1)
        if (
            by_shift.argmax()
            and by_shift.max() - TRANSPOSITION_COST > score
            and by_shift.max() > 0.25 * len(told) * np.log(MISFIT)
        ):
            heads["transposition"] += TRANSPOSITIONS[by_shift.argmax()]
            heads["clef"], heads["octave"], heads["silent"] = heads["seen_clef"], 0, False
            return heads
    is_played = np.mean(
        fits(told, clefs + told["step"] + 7 * octaves, at, onsets) > 0.5
    ) > SILENT_SHARE + 0.25 * np.mean(clefs != told["seen_clef"])
    heads["silent"] = has_others and not is_played
    if is_played:
        nearest = np.abs(heads["x"][:, None] - told["x"]).argmin(axis=1)
        heads["clef"] = np.where((clefs == told["seen_clef"])[nearest], heads["seen_clef"], clefs[nearest])
        heads["octave"] = octaves[nearest]
        is_double_bass = np.all((octaves == -1) & (clefs == BASS) & (told["ottava"][:, Ottava.DOWN] < 0.5))
        if has_others and is_double_bass:
            heads["transposition"], heads["octave"] = heads["transposition"] - 12, 0
    return heads


def _best_clefs(heads: np.ndarray, at: np.ndarray, onsets: Onsets) -> tuple[float, np.ndarray, np.ndarray]:
    """Viterbi along a staff's heads, over clefs and octave shifts, with what was seen as evidence."""
    clefs, octaves = (
        axis.ravel() for axis in np.meshgrid(np.union1d([TREBLE, BASS, ALTO, TENOR], heads["seen_clef"]), [0, 1, -1])
    )
    unseen = clefs[:, None] != heads["seen_clef"]
    scores = np.log(MISFIT + fits(heads, (clefs + 7 * octaves)[:, None] + heads["step"], at, onsets))
    scores -= AGAINST_SEEN_CLEF_COST * unseen * np.where(heads["clef_was_seen"], 1, 0.1)
    scores -= AGAINST_SEEN_OCTAVE_COST * (1 - heads["ottava"][:, octaves].T)
    other_clef = clefs[:, None] != clefs
    octave_changes = OCTAVE_CHANGE_COST * (octaves[:, None] != octaves)
    changes = {False: CLEF_CHANGE_COST * other_clef + octave_changes, True: octave_changes}
    at_seen_clef = np.r_[False, np.diff(heads["seen_clef"]) != 0].tolist()
    totals = scores.T.copy()
    totals[0] -= CLEF_CHANGE_COST * unseen[:, 0] * heads["clef_was_seen"][0] + OCTAVE_CHANGE_COST / 2 * (octaves != 0)
    for head in range(1, len(totals)):
        totals[head] += (totals[head - 1] - changes[at_seen_clef[head]]).max(axis=1)
    path = [totals[-1].argmax()]
    for head in range(len(totals) - 1, 0, -1):
        path.append((totals[head - 1] - changes[at_seen_clef[head]][path[-1]]).argmax())
    return float(totals[-1].max()), clefs[path[::-1]], octaves[path[::-1]]
