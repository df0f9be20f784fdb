"""Given a path, finds the clefs, octaves and transposition of each staff that fit its onsets best."""

import numpy as np

from scoregaze.aligning.model.hypothesis import Hypotheses, Hypothesis
from scoregaze.aligning.model.phrases import INSERTED, Phrase, Placements
from scoregaze.aligning.model.states import States
from scoregaze.notation.pitches import OCTAVE_SHIFTS, is_struck, pitches_on, plain_degrees
from scoregaze.notation.score import PrintedSystem
from scoregaze.notation.spelling import ALTO, BASS, TENOR, TREBLE

USUAL_CLEFS = (TREBLE, BASS, ALTO, TENOR)
KEYS = np.array(sorted(range(-7, 8), key=abs))
LEAST_MISFITS = 2  # a staff with fewer is left as it is
# Of instruments, beyond one octave either way
TRANSPOSITIONS = np.array([0, -2, -3, -5, -7, -9, -10, -14, -19, -21, -24, 2, 3, 5, 24])
TRANSPOSED_MISFIT_SHARE = 0.25
SILENT_SHARE = 0.3  # a staff with less of its heads in the reference is another player's
OTHER_CLEF_SHARE = 0.25  # and so much more must be, if it takes other clefs than were seen
REVIVING_SHARE = 0.45  # or if it was silent and takes other clefs or octaves, since those can fit half of any tune


def settled(hypotheses: Hypotheses, placements: Placements, states: States) -> Hypotheses:
    """A hypothesis that needs no change is returned itself."""
    by_system: dict[PrintedSystem, list[Phrase]] = {}
    for phrase in placements:
        by_system.setdefault(phrase.system, []).append(phrase)
    found = dict(hypotheses)
    for system, phrases in by_system.items():
        onsets, counted = np.full(len(system.columns_x), INSERTED), np.zeros(len(system.heads), bool)
        for phrase in phrases:
            onsets[phrase.columns], counted[phrase.heads] = placements[phrase].onsets, True
        if len(matched := np.flatnonzero(onsets != INSERTED)) > 1:
            # A column that a wrong clef left without an onset is probably on one between its neighbours'.
            at = np.rint(np.interp(system.heads["column"], matched, onsets[matched])).astype(int)
            assumed = _settle(found[system], at, counted & is_struck(system.heads), len(system.staves), states)
            if assumed.tobytes() != found[system].assumed.tobytes():
                found[system] = Hypothesis(system.heads, assumed)
    return found


def _settle(hypothesis: Hypothesis, at: np.ndarray, counted: np.ndarray, staves: int, states: States) -> np.ndarray:
    """`at` has each head's onset, and the `counted` heads are the evidence."""
    if hypothesis.heads["is_faint"].any():
        hypothesis = _with_best_key(hypothesis, at, counted, states)
    misfit, assumed = counted & (states.fits(hypothesis.pitches, at) < 0.5), hypothesis.assumed.copy()
    for staff in range(staves):
        mine = hypothesis.heads["staff"] == staff
        if np.count_nonzero(misfit & mine) >= LEAST_MISFITS:
            evidence = hypothesis[mine & counted]
            assumed[mine] = _settle_staff(hypothesis[mine], evidence, at[mine & counted], staves > 1, states).assumed
        elif np.any(counted & mine):
            assumed["silent"][mine] = False
    return assumed


def _with_best_key(hypothesis: Hypothesis, at: np.ndarray, counted: np.ndarray, states: States) -> Hypothesis:
    """One key for all the staves of a system, if that fits better than those that were seen."""
    told, context = hypothesis[counted], {"key": KEYS[:, None]}
    pitches = pitches_on(plain_degrees(told.heads, told.assumed), told.heads, context) + told.assumed["transposition"]
    fits = states.fits(pitches, at[counted]).sum(axis=1)
    is_better = fits.max() > states.fits(told.pitches, at[counted]).sum() + LEAST_MISFITS / 2
    return hypothesis.assuming(key=int(KEYS[fits.argmax()])) if is_better else hypothesis


def _settle_staff(staff: Hypothesis, told: Hypothesis, at: np.ndarray, has_others: bool, states: States) -> Hypothesis:
    score, clefs, octaves = _best_clefs(told, at, states)
    if has_others and (semitones := _transposition(told, at, states, score)):
        transposition = staff.assumed["transposition"] + semitones
        return staff.assuming(clef=staff.heads["clef"], octave=0, transposition=transposition, silent=False)
    found_share = np.mean(states.fits(told.sounding(clefs + told.heads["step"] + 7 * octaves), at) > 0.5)
    as_seen = clefs == told.heads["clef"]
    is_contrived = (~as_seen | (octaves != told.heads["octave"])) & told.assumed["silent"]
    if found_share <= SILENT_SHARE + np.where(is_contrived, REVIVING_SHARE, OTHER_CLEF_SHARE * ~as_seen).mean():
        return staff.assuming(silent=has_others)
    nearest = np.abs(staff.heads["x"][:, None] - told.heads["x"]).argmin(axis=1)
    clefs = np.where(as_seen[nearest], staff.heads["clef"], clefs[nearest])
    return staff.assuming(clef=clefs, octave=octaves[nearest], silent=False)


def _transposition(told: Hypothesis, at: np.ndarray, states: States, score_to_beat: float) -> int:
    """Semitones by which the staff's instrument transposes, or 0."""
    pitches, given = told.sounding(told.heads["clef"] + told.heads["step"]), states.parameters
    scores = np.log(given.misfit + states.fits(pitches + TRANSPOSITIONS[:, None], at)).sum(axis=1)
    least = max(score_to_beat + given.transposition_cost, TRANSPOSED_MISFIT_SHARE * len(at) * np.log(given.misfit))
    return int(TRANSPOSITIONS[scores.argmax()]) if scores.max() > least else 0


def _best_clefs(told: Hypothesis, at: np.ndarray, states: States) -> tuple[float, np.ndarray, np.ndarray]:
    """Viterbi along a staff's heads, over clefs and octave shifts, with what was seen as evidence."""
    heads, given = told.heads, states.parameters
    candidates = sorted({*USUAL_CLEFS, *heads["clef"].tolist()})
    clefs, octaves = np.tile(candidates, len(OCTAVE_SHIFTS)), np.repeat(OCTAVE_SHIFTS, len(candidates))
    unseen = clefs[:, None] != heads["clef"]
    scores = np.log(given.misfit + states.fits(told.sounding((clefs + 7 * octaves)[:, None] + heads["step"]), at))
    scores -= unseen * np.where(heads["clef_was_seen"], given.against_seen_clef_cost, given.against_usual_clef_cost)
    lines = (octaves[:, None] - heads["clef_octave"]) % len(OCTAVE_SHIFTS)
    scores -= given.against_seen_octave_cost * (1 - heads["ottava"][np.arange(len(heads)), lines])
    at_seen_clef = given.octave_change_cost * (octaves[:, None] != octaves)
    elsewhere = at_seen_clef + given.clef_change_cost * (clefs[:, None] != clefs)
    changes = [at_seen_clef if change else elsewhere for change in np.diff(heads["clef"]).tolist()]
    totals = scores.T.copy()
    totals[0] -= given.clef_change_cost * unseen[:, 0] * heads["clef_was_seen"][0]
    totals[0] -= given.octave_change_cost / 2 * (octaves != heads["clef_octave"][0])
    for head, costs in enumerate(changes):
        totals[head + 1] += (totals[head] - costs).max(axis=1)
    path = [totals[-1].argmax()]
    for total, costs in zip(totals[-2::-1], reversed(changes), strict=True):
        path.append((total - costs[path[-1]]).argmax())
    return float(totals[-1].max()), clefs[path[::-1]], octaves[path[::-1]]
