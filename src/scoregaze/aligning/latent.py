"""Lets the file settle what the print left in doubt: clefs, octave lines, and staves that transpose."""

import numpy as np

from scoregaze.aligning.lattice import INSERTED, Placement
from scoregaze.aligning.lines import Line, Phrase
from scoregaze.aligning.notation import OCTAVES
from scoregaze.aligning.readings import pitches_on, plain_degrees, telling
from scoregaze.notation.spelling import ALTO, BASS, TENOR, TREBLE
from scoregaze.reference.onsets import PITCHES, Onsets
from scoregaze.vision.vocabulary import Ottava

LATENT = ("clef", "octave", "transposition", "silent")
USUAL_CLEFS = (TREBLE, BASS, ALTO, TENOR)
LEAST_MISFITS = 2  # a staff with fewer is left as it was seen
MISFIT = 0.04
SEMITONE_FIT = 0.3

CLEF_CHANGE_COST = 5.5
OCTAVE_CHANGE_COST = 3.5
# For each head
AGAINST_SEEN_CLEF_COST = 0.5
AGAINST_USUAL_CLEF_COST = 0.05
AGAINST_SEEN_OCTAVE_COST = 0.25

# Of instruments, beyond one octave either way
TRANSPOSITIONS = np.array([0, -2, -3, -5, -7, -9, -10, -14, -19, -21, -24, 2, 3, 5, 24])
TRANSPOSITION_COST = 7.0
TRANSPOSED_MISFIT_SHARE = 0.25
SILENT_SHARE = 0.3  # a staff with less of its heads in the file is another player's
OTHER_CLEF_SHARE = 0.25  # and so much more must be, if it takes other clefs than were seen


def fits(
    heads: np.ndarray, degrees: np.ndarray, at: np.ndarray, onsets: Onsets, semitones: np.ndarray | int = 0
) -> np.ndarray:
    """How well the heads fit the onsets `at`, from 0 to 1, if they stood on these degrees (..., heads)."""
    pitches = (pitches_on(heads, degrees) + semitones).clip(1, PITCHES - 2)
    near = np.maximum(onsets.presence[pitches - 1, at], onsets.presence[pitches + 1, at])
    return np.maximum(onsets.presence[pitches, at], SEMITONE_FIT * near)


def current_fits(heads: np.ndarray, at: np.ndarray, onsets: Onsets) -> np.ndarray:
    return fits(heads, plain_degrees(heads), at, onsets) * (at != INSERTED)


def settle(line: Line, placements: dict[Phrase, Placement], onsets: Onsets) -> bool:
    """Revises the line's heads in place, and says whether anything changed."""
    columns, placed = np.full(len(line.columns_x), INSERTED), np.zeros(len(line.columns_x), bool)
    for phrase in placements.keys() & line.phrases:
        columns[phrase.columns], placed[phrase.columns] = placements[phrase].onsets, True
    heads, matched = line.heads, np.flatnonzero(columns != INSERTED)
    if len(matched) < 2:
        return False
    # A column that a wrong clef left without an onset is probably on one between its neighbours'.
    at = np.rint(np.interp(heads["column"], matched, columns[matched])).astype(int)
    counted = telling(heads) & placed[heads["column"]]
    misfit = counted & (current_fits(heads, at, onsets) < 0.5)
    before = np.array([heads[name] for name in LATENT])
    for staff in range(len(line.system.staves)):
        mine = heads["staff"] == staff
        if np.count_nonzero(misfit & mine) >= LEAST_MISFITS:
            own = heads.compress(mine)
            _settle_staff(own, own.compress(counted[mine]), at[mine & counted], onsets, len(line.system.staves) > 1)
            heads[mine] = own
        elif np.any(counted & mine):
            heads["silent"][mine] = False
    return not np.array_equal(before, [heads[name] for name in LATENT])


def _settle_staff(heads: np.ndarray, told: np.ndarray, at: np.ndarray, onsets: Onsets, has_others: bool) -> None:
    """`told` are the telling ones of the staff's heads, and `at` their onsets."""
    score, clefs, octaves = _best_clefs(told, at, onsets)
    if has_others and (semitones := _transposition(told, at, onsets, score)):
        heads["transposition"] += semitones
        heads["clef"], heads["octave"], heads["silent"] = heads["seen_clef"], 0, False
        return
    found_share = np.mean(fits(told, clefs + told["step"] + 7 * octaves, at, onsets) > 0.5)
    is_played = found_share > SILENT_SHARE + OTHER_CLEF_SHARE * np.mean(clefs != told["seen_clef"])
    heads["silent"] = has_others and not is_played
    if is_played:
        nearest = np.abs(heads["x"][:, None] - told["x"]).argmin(axis=1)
        heads["clef"] = np.where((clefs == told["seen_clef"])[nearest], heads["seen_clef"], clefs[nearest])
        heads["octave"] = octaves[nearest]
        is_double_bass = np.all((octaves == -1) & (clefs == BASS) & (told["ottava"][:, Ottava.DOWN] < 0.5))
        if has_others and is_double_bass:
            heads["transposition"], heads["octave"] = heads["transposition"] - 12, 0


def _transposition(heads: np.ndarray, at: np.ndarray, onsets: Onsets, score_to_beat: float) -> int:
    """Semitones by which the staff's instrument transposes, or 0."""
    by_shift = fits(heads, heads["seen_clef"] + heads["step"], at, onsets, TRANSPOSITIONS[:, None])
    scores = np.log(MISFIT + by_shift).sum(axis=1)
    least = max(score_to_beat + TRANSPOSITION_COST, TRANSPOSED_MISFIT_SHARE * len(heads) * np.log(MISFIT))
    return int(TRANSPOSITIONS[scores.argmax()]) if scores.max() > least else 0


def _best_clefs(heads: np.ndarray, at: np.ndarray, onsets: Onsets) -> tuple[float, np.ndarray, np.ndarray]:
    """Viterbi along a staff's heads, over clefs and octave shifts, with what was seen as evidence."""
    candidates = sorted({*USUAL_CLEFS, *heads["seen_clef"].tolist()})
    clefs, octaves = np.tile(candidates, len(OCTAVES)), np.repeat(OCTAVES, len(candidates))
    unseen = clefs[:, None] != heads["seen_clef"]
    scores = np.log(MISFIT + fits(heads, (clefs + 7 * octaves)[:, None] + heads["step"], at, onsets))
    scores -= unseen * np.where(heads["clef_was_seen"], AGAINST_SEEN_CLEF_COST, AGAINST_USUAL_CLEF_COST)
    scores -= AGAINST_SEEN_OCTAVE_COST * (1 - heads["ottava"][:, octaves].T)
    at_seen_clef = OCTAVE_CHANGE_COST * (octaves[:, None] != octaves)
    elsewhere = at_seen_clef + CLEF_CHANGE_COST * (clefs[:, None] != clefs)
    changes = [at_seen_clef if change else elsewhere for change in np.diff(heads["seen_clef"]).tolist()]
    totals = scores.T.copy()
    totals[0] -= CLEF_CHANGE_COST * unseen[:, 0] * heads["clef_was_seen"][0] + OCTAVE_CHANGE_COST / 2 * (octaves != 0)
    for head, costs in enumerate(changes):
        totals[head + 1] += (totals[head] - costs).max(axis=1)
    path = [totals[-1].argmax()]
    for total, costs in zip(totals[-2::-1], reversed(changes), strict=True):
        path.append((total - costs[path[-1]]).argmax())
    return float(totals[-1].max()), clefs[path[::-1]], octaves[path[::-1]]
