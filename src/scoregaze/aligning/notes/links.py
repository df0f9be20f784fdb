"""Gives each head its note, once the columns have their onsets.

A head claims notes with a strength: the belief in the head, times that in a reading of it, times the fit in time.
"""

import itertools
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from scoregaze.aligning.bars.stretches import AlignedBar
from scoregaze.aligning.bars.timing import BarsBySystem
from scoregaze.aligning.model.hypothesis import Hypotheses, Hypothesis
from scoregaze.aligning.model.phrases import INSERTED
from scoregaze.aligning.model.states import States
from scoregaze.aligning.notes.ornaments import notes_behind
from scoregaze.notation.pitches import Spellings
from scoregaze.notation.score import PrintedSystem
from scoregaze.reference.model import ON_GRID_QUARTERS
from scoregaze.reference.onsets import NO_NOTE, PITCHES, Onsets

GUESSED_TIME_QUARTERS = 0.25  # a column without an onset is timed to this
FAINT_HEAD = 0.3
LEAST_CLAIM, LEAST_FAINT_CLAIM = 0.0035, 0.014
OTHER_SPELLING_FIT = 0.1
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
class Links:
    """From one system's heads to the notes. All is by head."""

    hypothesis: Hypothesis
    behind: dict[int, list[int]]  # further notes of a head's trill or tremolo
    notes: np.ndarray  # index into the onsets' notes, or NO_NOTE
    degrees: np.ndarray
    pitches: np.ndarray  # as they sound; the plain one, for a head without a note
    tied: np.ndarray
    reached: np.ndarray  # when the music gets to the head
    bar_ends: np.ndarray


def link_heads(bars: BarsBySystem, hypotheses: Hypotheses, states: States) -> dict[PrintedSystem, Links]:
    """For the systems of one document. They are taken a page at a time, which is quick and keeps the arrays small."""
    found: dict[PrintedSystem, Links] = {}
    onsets = states.onsets
    played = (system for system, own in bars.items() if any(bar.start is not None for bar in own))
    for _, on_page in itertools.groupby(played, lambda system: system.page):
        found |= _link_page({system: bars[system] for system in on_page}, hypotheses, states)
    owners = {
        note: (links, head)
        for links in found.values()
        for head, note in enumerate(np.where(links.tied, NO_NOTE, links.notes).tolist())
        if note != NO_NOTE
    }
    bar_ends = {note: links.bar_ends[head] for note, (links, head) in owners.items()}
    for note, others in notes_behind(bar_ends, onsets).items():
        links, head = owners[note]
        links.behind[head] = others
        links.reached[head] = onsets.notes["start"][min(note, *others)]
    return found


def _link_page(bars: BarsBySystem, hypotheses: Hypotheses, states: States) -> dict[PrintedSystem, Links]:
    page, onsets = Hypothesis.joined(hypotheses[system] for system in bars), states.onsets
    timed = [_column_times(system, own, onsets)[:, system.heads["column"]] for system, own in bars.items()]
    at, when, bar_ends = np.concatenate(timed, axis=1)
    heads, read, played = page.heads, page.spellings(), ~np.isnan(when) & ~page.assumed["silent"]
    now = np.where(played, when, 0)[:, None]
    before, after = onsets.notes_around(read.pitches, now)
    candidates = np.array([after, before, before])
    struck = _struck_fits(heads[:, None], read, candidates[:HELD], at.astype(int)[:, None], now, states)
    fits = np.array([*struck, _held_fits(heads[:, None], read, before, now, onsets)])
    claims = fits * (candidates != NO_NOTE) * (read.probabilities * (heads["belief"] * played)[:, None])
    if len(onsets.reference.written):  # a score says which of two spellings it means
        letters = onsets.reference.written_at(onsets.notes[candidates], onsets.notes["start"][candidates])["letter"]
        is_plain = (letters >= 0) & (page.assumed["transposition"] % 12 == 0)[:, None]
        claims *= np.where(is_plain & (letters != read.degrees % 7), OTHER_SPELLING_FIT, 1)
    claims *= claims >= np.where(heads["belief"] > FAINT_HEAD, LEAST_CLAIM, LEAST_FAINT_CLAIM)[:, None]
    ways, chosen, notes = _grant(claims, candidates, onsets)
    staves = [(system, staff) for system in bars for staff in system.heads["staff"].tolist()]
    notes = _in_own_tracks(notes, staves, onsets)
    rows, is_tied = np.arange(len(heads)), ways == HELD
    reached = np.where((notes != NO_NOTE) & ~is_tied, onsets.notes["start"][notes], when)
    by_head = (notes, read.degrees[rows, chosen], read.pitches[rows, chosen], is_tied, reached, bar_ends)
    edges = itertools.pairwise(itertools.accumulate((len(system.heads) for system in bars), initial=0))
    return {
        system: Links(hypotheses[system], {}, *(array[slice(*own)] for array in by_head))
        for system, own in zip(bars, edges, strict=True)
    }


def _column_times(system: PrintedSystem, bars: list[AlignedBar], onsets: Onsets) -> np.ndarray:
    """(3, columns): onset, time and bar's end. Without an onset, the place in the bar gives a time; NaN if unplayed."""
    found = np.tile([[INSERTED], [np.nan], [np.nan]], len(system.columns_x))
    for bar in bars:
        if bar.start is None or bar.end is None:
            continue
        xs, known, struck = system.columns_x[bar.columns], onsets.starts[bar.onsets], bar.onsets != INSERTED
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
    heads: np.ndarray, read: Spellings, notes: np.ndarray, at: np.ndarray, now: np.ndarray, states: States
) -> np.ndarray:
    onsets = states.onsets
    theirs, position = onsets.of_note[notes], np.searchsorted(onsets.starts, now - 1e-6)
    is_loose = (at == INSERTED) | (heads["small"] > 0.5) | (states.presence[read.pitches, at] > 0)
    near = np.where(is_loose | onsets.ornamental[notes], NEAR_LOOSE_FIT, NEAR_FIT)
    near *= np.exp(-np.abs(theirs - position) / NEAR_ONSETS) * (1 - TIED_NEAR_LOSS * heads["tied"])
    near *= np.abs(onsets.notes["start"][notes] - now) < NEAR_QUARTERS
    in_roll = (onsets.rolls[theirs] == onsets.rolls[at]) & (at != INSERTED)
    near = np.where(in_roll, np.maximum(near, ROLLED_FIT * (1 - TIED_NEAR_LOSS * heads["tied"])), near)
    near *= (read.probabilities > NEAR_READING) & (heads["belief"] > NEAR_HEAD)
    return np.where(theirs == at, 1 - TIED_STRUCK_LOSS * heads["tied"], near)


def _held_fits(heads: np.ndarray, read: Spellings, notes: np.ndarray, now: np.ndarray, onsets: Onsets) -> np.ndarray:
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


def _in_own_tracks(notes: np.ndarray, staves: Sequence[Hashable], onsets: Onsets) -> np.ndarray:
    """Where several tracks strike a head's key, it takes the note of the one that its staff otherwise has."""
    tracks, is_linked, notes = onsets.notes["track"], notes != NO_NOTE, notes.copy()
    alone = np.flatnonzero(is_linked & ~onsets.doubled[notes]).tolist()
    usual = Counter(zip(map(staves.__getitem__, alone), tracks[notes[alone]].tolist(), strict=True))
    for head in np.flatnonzero(is_linked & onsets.doubled[notes]).tolist():
        unison = [notes[head], *onsets.unison_of(notes[head])]
        notes[head] = unison[np.argmax([usual[staves[head], track] for track in tracks[unison].tolist()])]
    return notes
