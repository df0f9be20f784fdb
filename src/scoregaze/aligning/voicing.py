"""Gives each head its MIDI note, once the columns have their onsets.

A head claims notes with a strength: the belief in the head, times that in a reading of it, times the fit in time.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from scoregaze.aligning.bars import Bar
from scoregaze.aligning.lattice import INSERTED
from scoregaze.aligning.lines import Line
from scoregaze.aligning.notation import HEAD
from scoregaze.aligning.ornaments import notes_behind
from scoregaze.aligning.readings import Readings, readings
from scoregaze.reference.model import ON_GRID_QUARTERS
from scoregaze.reference.onsets import NO_NOTE, PITCHES, Onsets

GUESSED_TIME_QUARTERS = 0.25  # a column without an onset is timed to this
FAINT_HEAD = 0.3
LEAST_CLAIM, LEAST_FAINT_CLAIM = 0.0035, 0.014
LEAST_SHARED_CLAIM = 0.3  # two voices on one key

# The fit of a note that is struck on the column's onset is 1, less this for a head that looks tied.
TIED_STRUCK_LOSS = 0.5
# That of a note struck near it. A head that is not plainly read must be on its note's onset, or it is a coincidence.
NEAR_FIT, NEAR_LOOSE_FIT = 0.09, 0.3
ROLLED_FIT = 0.3  # anywhere in the same rolled chord
NEAR_ONSETS, NEAR_QUARTERS = 3.0, 1.1
TIED_NEAR_LOSS = 0.95
NEAR_READING, NEAR_HEAD = 0.03, 0.2
# That of a note struck before: without a tie in sight, and what a tie adds.
HELD_FIT = (0.06, 1)
RELEASED_FIT = (0.01, 0.8)
LONG_RELEASED_FIT = 0.3
RELEASED_QUARTERS = 0.3  # files shorten notes, so a tie may reach this far past the release
TIE_REACH_QUARTERS = 16
HELD_HEAD = 0.4

HELD = 2  # the last way of claiming a note, after striking the next one of that pitch or the one before


@dataclass(frozen=True)
class Voicing:
    """One line's. All is by head."""

    behind: dict[int, list[int]]  # further notes of a head's trill or tremolo
    notes: np.ndarray  # index into the onsets' notes, or NO_NOTE
    degrees: np.ndarray
    pitches: np.ndarray  # as read, for a head without a note
    tied: np.ndarray
    reached: np.ndarray  # when the music gets to the head
    bar_ends: np.ndarray


def voice(bars: dict[Line, list[Bar]], onsets: Onsets) -> dict[Line, Voicing]:
    """For the lines of one document. They are taken a page at a time, which is quicker and keeps the arrays small."""
    voicings: dict[Line, Voicing] = {}
    for _, on_page in itertools.groupby(bars, lambda line: line.page):
        voicings |= _voice_page({line: bars[line] for line in on_page}, onsets)
    owners = {
        note: (voicing, head)
        for voicing in voicings.values()
        for head, note in enumerate(np.where(voicing.tied, NO_NOTE, voicing.notes).tolist())
        if note != NO_NOTE
    }
    bar_ends = {note: voicing.bar_ends[head] for note, (voicing, head) in owners.items()}
    for note, others in notes_behind(bar_ends, onsets).items():
        voicing, head = owners[note]
        voicing.behind[head] = others
        voicing.reached[head] = onsets.notes["start"][min(note, *others)]
    return voicings


def _voice_page(bars: dict[Line, list[Bar]], onsets: Onsets) -> dict[Line, Voicing]:
    heads = np.concatenate([line.heads for line in bars], dtype=HEAD)
    timed = [_column_times(line, own, onsets)[:, line.heads["column"]] for line, own in bars.items()]
    at, when, bar_ends = np.concatenate(timed, axis=1)
    read, played = readings(heads), ~np.isnan(when) & ~heads["silent"]
    now = np.where(played, when, 0)[:, None]
    before, after = onsets.notes_around(read.pitches, now)
    candidates = np.array([after, before, before])
    struck = _struck_fits(heads[:, None], read, candidates[:HELD], at.astype(int)[:, None], now, onsets)
    fits = np.array([*struck, _held_fits(heads[:, None], read, before, now, onsets)])
    claims = fits * (candidates != NO_NOTE) * (read.probabilities * (heads["belief"] * played)[:, None])
    claims *= claims >= np.where(heads["belief"] > FAINT_HEAD, LEAST_CLAIM, LEAST_FAINT_CLAIM)[:, None]
    ways, chosen, notes = _grant(claims, candidates, onsets)
    rows, is_tied = np.arange(len(heads)), ways == HELD
    reached = np.where((notes != NO_NOTE) & ~is_tied, onsets.notes["start"][notes], when)
    by_head = (notes, read.degrees[rows, chosen], read.pitches[rows, chosen], is_tied, reached, bar_ends)
    edges = itertools.pairwise(itertools.accumulate((len(line.heads) for line in bars), initial=0))
    return {
        line: Voicing({}, *(array[slice(*own)] for array in by_head)) for line, own in zip(bars, edges, strict=True)
    }


def _column_times(line: Line, bars: list[Bar], onsets: Onsets) -> np.ndarray:
    """(3, columns): onset, time and bar's end. Without an onset, the place in the bar gives a time; NaN if unplayed."""
    found = np.tile([[INSERTED], [np.nan], [np.nan]], len(line.columns_x))
    for bar in bars:
        if bar.start is None or bar.end is None:
            continue
        xs, known, struck = line.columns_x[bar.columns], onsets.starts[bar.onsets], bar.onsets != INSERTED
        if not struck.all():
            anchors = list(zip(xs[struck], known[struck], strict=True))
            if not struck[0]:
                anchors.insert(0, (xs[0], known[struck].min(initial=bar.start)))
            anchors.append((bar.right.x + 1, max(bar.end, anchors[-1][1])))
            guessed = np.rint((np.interp(xs, *np.array(anchors).T) - bar.start) / GUESSED_TIME_QUARTERS)
            known = np.where(struck, known, bar.start + guessed * GUESSED_TIME_QUARTERS)
        found[:2, bar.columns], found[2, bar.columns] = (bar.onsets, known), bar.end
    return found


def _struck_fits(
    heads: np.ndarray, read: Readings, notes: np.ndarray, at: np.ndarray, now: np.ndarray, onsets: Onsets
) -> np.ndarray:
    theirs, position = onsets.of_note[notes], np.searchsorted(onsets.starts, now - 1e-6)
    is_loose = (at == INSERTED) | (heads["small"] > 0.5) | (onsets.presence[read.pitches, at] > 0)
    near = np.where(is_loose | onsets.ornamental[notes], NEAR_LOOSE_FIT, NEAR_FIT)
    near *= np.exp(-np.abs(theirs - position) / NEAR_ONSETS) * (1 - TIED_NEAR_LOSS * heads["tied"])
    near *= np.abs(onsets.notes["start"][notes] - now) < NEAR_QUARTERS
    in_roll = (onsets.rolls[theirs] == onsets.rolls[at]) & (at != INSERTED)
    near = np.where(in_roll, np.maximum(near, ROLLED_FIT * (1 - TIED_NEAR_LOSS * heads["tied"])), near)
    near *= (read.probabilities > NEAR_READING) & (heads["belief"] > NEAR_HEAD)
    return np.where(theirs == at, 1 - TIED_STRUCK_LOSS * heads["tied"], near)


def _held_fits(heads: np.ndarray, read: Readings, notes: np.ndarray, now: np.ndarray, onsets: Onsets) -> np.ndarray:
    tied, overdue = heads["tied"], now - onsets.notes["end"][notes]
    fits = LONG_RELEASED_FIT * tied * (tied > 0.5)
    fits = np.where(overdue < RELEASED_QUARTERS, RELEASED_FIT[0] + RELEASED_FIT[1] * tied, fits)
    fits = np.where(overdue < -ON_GRID_QUARTERS, HELD_FIT[0] + HELD_FIT[1] * tied, fits)
    is_in_reach = (overdue < 0) | (now - onsets.notes["start"][notes] < TIE_REACH_QUARTERS)
    return fits * (is_in_reach & (heads["belief"] * (read.probabilities + tied) > HELD_HEAD))


def _grant(claims: np.ndarray, candidates: np.ndarray, onsets: Onsets) -> np.ndarray:
    """Way, reading and note by head, strongest claim first. A struck key has one head; a held one may have many."""
    granted, taken = [(0, 0, NO_NOTE)] * claims.shape[1], set()
    made = np.flatnonzero(claims)
    made = made[np.argsort(-claims.take(made), kind="stable")]
    notes = candidates.take(made)
    keys = onsets.of_note[notes] * PITCHES + onsets.notes["pitch"][notes]
    columns = (*np.unravel_index(made, claims.shape), notes, keys, claims.take(made) > LEAST_SHARED_CLAIM)
    for way, head, reading, note, key, may_share in zip(*(column.tolist() for column in columns), strict=True):
        if granted[head][2] == NO_NOTE and (way == HELD or may_share or key not in taken):
            granted[head] = (way, reading, note)
            if way != HELD:
                taken.add(key)
    return np.array(granted, int).reshape(-1, 3).T
