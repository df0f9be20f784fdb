"""Gives each head of a line its MIDI note, once the columns have their onsets."""

from dataclasses import dataclass

import numpy as np

from scoregaze.decode.bars import Bar
from scoregaze.decode.lattice import INSERTED
from scoregaze.decode.lines import Line
from scoregaze.decode.notation import readings
from scoregaze.piece.onsets import ON_GRID_QUARTERS, Onsets

NO_NOTE = -1
LEAST_CLAIM = 0.0035  # belief in the head, times that in its reading, times the fit in time
LEAST_FAINT_CLAIM = 0.014
LEAST_SHARED_CLAIM = 0.3  # two voices on one key
NEAR_QUARTERS = 1.1
NEAR_FIT = 0.3
NEAR_ONSETS = 3.0
RELEASED_QUARTERS = 0.3  # files shorten notes, so a tie may reach this far past the release
TIE_REACH_QUARTERS = 16
ORNAMENT_SEMITONES = 2
ORNAMENT_GAP_QUARTERS = 0.55


@dataclass(frozen=True)
class Voicing:
    """All by head. Times are in quarters."""

    notes: np.ndarray  # index into the onsets' notes, or NO_NOTE
    degrees: np.ndarray
    pitches: np.ndarray  # as read, for a head without a note
    tied: np.ndarray
    reached: np.ndarray  # when the music gets to the head
    behind: dict[int, list[int]]  # further notes of a head's trill or tremolo


class NoteIndex:
    """Finds the notes of a pitch on either side of a time."""

    def __init__(self, onsets: Onsets) -> None:
        self.onsets = onsets
        self._span = onsets.piece.bar_starts[-1] + 100
        keys = onsets.notes["pitch"] * self._span + onsets.notes["start"]
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def around(self, pitches: np.ndarray, quarters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The last note to start before each time, and the first at or after it; NO_NOTE where there is none."""
        place = np.searchsorted(self._keys, pitches * self._span + quarters - 1e-6)
        before, after = (self._order[np.clip(at, 0, len(self._order) - 1)] for at in (place - 1, place))
        known = self.onsets.notes["pitch"]
        return np.where((known[before] == pitches) & (place > 0), before, NO_NOTE), np.where(
            (known[after] == pitches) & (place < len(known)), after, NO_NOTE
        )


def _column_times(line: Line, bars: list[Bar], onsets: Onsets) -> tuple[np.ndarray, np.ndarray]:
    """Each column's onset and time. One without an onset is timed by its place in the bar; NaN if unplayed."""
    columns, times = np.full(len(line.columns_x), INSERTED), np.full(len(line.columns_x), np.nan)
    for bar in bars:
        if bar.start is None or bar.end is None or not len(bar.onsets):
            continue
        own, struck = bar.columns, bar.onsets != INSERTED
        xs, known = line.columns_x[own], onsets.starts[bar.onsets]
        if not struck.all():
            anchors = [(xs[0], min(bar.start, known[struck].min(initial=np.inf)))] * (not struck[0]) + list(
                zip(xs[struck], known[struck], strict=True)
            )
            guessed = np.interp(xs, *np.array([*anchors, (bar.right.x + 1, max(bar.end, anchors[-1][1]))]).T)
            known = np.where(struck, known, bar.start + np.round((guessed - bar.start) * 4) / 4)
        columns[own], times[own] = bar.onsets, known
    return columns, times


def voice(line: Line, bars: list[Bar], index: NoteIndex) -> Voicing:
    onsets, heads = index.onsets, line.heads
    columns, times = _column_times(line, bars, onsets)
    at, when = columns[heads["column"]][:, None], times[heads["column"]]
    played = ~np.isnan(when) & ~heads["silent"]
    now = np.nan_to_num(when)[:, None]
    degrees, pitches, probabilities = readings(heads)
    before, after = index.around(pitches, now)
    position = np.searchsorted(onsets.starts, now - 1e-6)
    tied, starts = heads["tied"][:, None], onsets.notes["start"]

    def struck_fit(notes: np.ndarray) -> np.ndarray:
        loose = (
            (at == INSERTED)
            | (heads["small"][:, None] > 0.5)
            | onsets.ornamental[notes]
            | (onsets.presence[pitches, at] > 0)
        )
        near = (
            NEAR_FIT
            * np.exp(-np.abs(onsets.of_note[notes] - position) / NEAR_ONSETS)
            * np.where(loose, 1, 0.3)
            * (1 - 0.95 * tied)
        )
        # A head that is neither plainly read nor on its note's onset is a coincidence.
        near *= (
            (np.abs(starts[notes] - now) < NEAR_QUARTERS) & (probabilities > 0.03) & (heads["belief"][:, None] > 0.2)
        )
        return np.where(onsets.of_note[notes] == at, 1 - 0.5 * tied, near) * (notes != NO_NOTE)

    overdue = now - onsets.notes["end"][before]
    held_fit = np.where(
        overdue < -ON_GRID_QUARTERS,
        0.06 + tied,
        np.where(overdue < RELEASED_QUARTERS, 0.01 + 0.8 * tied, 0.3 * tied * (tied > 0.5)),
    )
    held_fit *= (
        (before != NO_NOTE)
        & (now - starts[before] < TIE_REACH_QUARTERS + 99 * (overdue < 0))
        & (heads["belief"][:, None] * (probabilities + tied) > 0.4)
    )
    claims = (
        np.stack([struck_fit(after), struck_fit(before), held_fit])
        * probabilities
        * (heads["belief"] * played)[:, None]
    )
    claims[claims < np.where(heads["belief"] > 0.3, LEAST_CLAIM, LEAST_FAINT_CLAIM)[:, None]] = 0
    way, reading, notes = _grant(
        claims, np.stack([after, before, before]), onsets.of_note * 128 + onsets.notes["pitch"]
    )
    rows, is_tied = np.arange(len(heads)), way == 2
    reached = np.where((notes != NO_NOTE) & ~is_tied, starts[notes], when)
    behind = _ornaments(np.where(is_tied, NO_NOTE, notes), onsets)
    for head, others in behind.items():
        reached[head] = min(reached[head], starts[min(others)])
    return Voicing(notes, degrees[rows, reading], pitches[rows, reading], is_tied, reached, behind)


def _grant(claims: np.ndarray, candidates: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Way, reading and note by head, strongest claim first. A struck key has one head; a held one may have many."""
    granted = [(0, 0, NO_NOTE)] * claims.shape[1]
    ways, heads, options = np.nonzero(claims)
    strengths, notes = claims[ways, heads, options], candidates[ways, heads, options]
    taken = set()
    order = np.argsort(-strengths, kind="stable")
    for way, head, option, note, key, strength in zip(
        *(part[order].tolist() for part in (ways, heads, options, notes, keys[notes], strengths)), strict=True
    ):
        if granted[head][2] == NO_NOTE and (way == 2 or key not in taken or strength > LEAST_SHARED_CLAIM):
            granted[head] = (way, option, note)
            if way != 2:
                taken.add(key)
    way_of, reading_of, note_of = np.array(granted, int).reshape(-1, 3).T
    return way_of, reading_of, note_of


def _ornaments(notes: np.ndarray, onsets: Onsets) -> dict[int, list[int]]:
    """Hands the headless notes of trills and tremolos to the head that they spring from."""
    owners = {note: head for head, note in enumerate(notes.tolist()) if note != NO_NOTE}
    if not owners:
        return {}
    first, stop = max(min(owners) - 4, 0), min(max(owners) + 200, len(onsets.notes))
    pitches, starts, parts = (onsets.notes[name][first:stop].tolist() for name in ("pitch", "start", "part"))
    spare = [
        note
        for note in (np.flatnonzero((onsets.ornamental | onsets.repeated)[first:stop]) + first).tolist()
        if note not in owners
    ]
    last_onset = onsets.of_note[max(owners)]
    behind: dict[int, list[int]] = {}
    for way in (-1, 1):  # a note joins the head before it, or else one just after
        for note in spare[::-way]:
            reach = ORNAMENT_SEMITONES * bool(onsets.ornamental[note])
            if note in owners or (onsets.of_note[note] > last_onset and not reach):
                continue
            for other in range(note + way, first - 1 if way < 0 else stop, way):
                apart = abs(starts[other - first] - starts[note - first])
                if apart > (ORNAMENT_GAP_QUARTERS if way < 0 else ORNAMENT_GAP_QUARTERS / 2):
                    break
                if (
                    other in owners
                    and apart
                    and parts[other - first] == parts[note - first]
                    and abs(pitches[notes[owners[other]] - first] - pitches[note - first]) <= reach
                ):
                    owners[note] = owners[other]
                    behind.setdefault(owners[note], []).append(note)
                    break
    return behind
