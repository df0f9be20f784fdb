"""Sections 3.3 and 4: the run of whole measures that best fits one staff, by the CRF or by the greedy baseline."""

from dataclasses import dataclass

import numpy as np

from scoregaze.baselines.events import Events
from scoregaze.baselines.heads import COLUMNS_PER_GAP, STEPS, peaks
from scoregaze.notation.spelling import ALTO, BASS, TREBLE

CLEFS = np.array([TREBLE, BASS, ALTO])
HEAD_BONUS = 0.5  # added to the SVM's margin; white space scores 0
GREEDY_HEAD_BONUS = -0.2  # the baseline is tuned by itself
MISSING_HEAD = -0.9  # the least that a note scores, so that one faint head does not lose a measure
CLEF_CHANGE_COST = 4.0
LEAST_GAPS = 1.5  # the article's C
QUICK_QUARTERS = 0.13  # the article's epsilon
CHORD_QUARTERS = 0.02
ORDER_COLUMNS = 3  # order alone: the SVM answers to one head over so many columns
GREEDY_MEASURES = 16
OUT_OF_REACH = len(STEPS)  # the row of notes that a clef puts too far from the staff


@dataclass(frozen=True)
class StaffMatch:
    """The states of one staff: each array has an entry for each note."""

    score: float
    events: Events
    indices: np.ndarray
    columns: np.ndarray
    clefs: np.ndarray
    degrees: np.ndarray

    @property
    def steps(self) -> np.ndarray:
        return self.degrees - self.clefs


def unary_scores(margins: np.ndarray, bonus: float) -> np.ndarray:
    """(steps + 1, columns)"""
    scores = np.maximum(margins + bonus, MISSING_HEAD)
    return np.pad(scores, ((0, 1), (0, 0)), constant_values=MISSING_HEAD).astype(np.float32)


def _rows(steps: np.ndarray) -> np.ndarray:
    rows = steps - STEPS[0]
    return np.where((rows >= 0) & (rows < len(STEPS)), rows, OUT_OF_REACH)


def crf(unary: np.ndarray, events: Events, pairwise: bool) -> StaffMatch:
    """Equation 4, by Viterbi over (event, clef, column). A path enters and leaves only between measures."""
    width = unary.shape[1]
    rows, starts_measure = _rows(events.degrees[..., None] - CLEFS), events.starts_measure.tolist()
    intervals = np.diff(events.onsets, prepend=-np.inf)
    least_columns = round(LEAST_GAPS * COLUMNS_PER_GAP) if pairwise else ORDER_COLUMNS
    advances = np.select([intervals > QUICK_QUARTERS, intervals > CHORD_QUARTERS], [least_columns, 1], 0).tolist()
    totals = np.full((len(events), len(CLEFS), width), -np.inf, np.float32)
    for event, (total, advance) in enumerate(zip(totals, advances, strict=True)):
        if event:
            # White space is free, so the way in is the best state anywhere far enough to the left.
            before = np.maximum.accumulate(totals[event - 1, :, : width - advance], axis=1)
            np.maximum(before, before.max(axis=0) - CLEF_CHANGE_COST, out=total[:, advance:])
        if starts_measure[event]:
            np.maximum(total, 0, out=total)
        total += unary[rows[event]].max(axis=0)
    endings = np.where(events.ends_measure, totals.max(axis=(1, 2)), -np.inf)
    event = int(endings.argmax())
    path = [(event, *divmod(int(totals[event].argmax()), width))]
    while event:
        _, clef, column = path[-1]
        before = totals[event - 1] - CLEF_CHANGE_COST * (np.arange(len(CLEFS)) != clef)[:, None]
        before[:, max(column - advances[event] + 1, 0) :] = -np.inf
        if before.max() <= (0 if starts_measure[event] else -np.inf):
            break
        event -= 1
        path.append((event, *divmod(int(before.argmax()), width)))
    indices, clefs, columns = np.array(path[::-1]).T
    spellings = unary[rows[indices, :, clefs], columns[:, None]].argmax(axis=1)
    return StaffMatch(float(endings.max()), events, indices, columns, CLEFS[clefs], events.degrees[indices, spellings])


def greedy(unary: np.ndarray, events: Events) -> StaffMatch:
    """Each note takes the best head left at its height, in any order and at any distance, under one clef."""
    unary = np.where(peaks(unary), unary, MISSING_HEAD)
    ranked_columns = np.argsort(-unary, axis=1, kind="stable")
    gains = np.pad(np.take_along_axis(unary, ranked_columns, axis=1).cumsum(axis=1), ((0, 0), (1, 0)))
    rows, bounds = _rows(events.degrees[:, :1] - CLEFS), np.r_[np.flatnonzero(events.starts_measure), len(events)]
    # How many notes each clef puts on each row, before each barline.
    counts = np.zeros((len(bounds), len(CLEFS), len(unary)), int)
    np.add.at(counts, (events.starts_measure.cumsum()[:, None], np.arange(len(CLEFS)), rows), 1)
    counts = counts.cumsum(axis=0)
    choices = []
    for length in range(1, min(GREEDY_MEASURES + 1, len(bounds))):
        wanted = np.minimum(counts[length:] - counts[:-length], unary.shape[1])
        scores = gains[np.arange(len(unary)), wanted].sum(axis=2)
        first, clef = divmod(int(scores.argmax()), len(CLEFS))
        choices.append((float(scores.max()), bounds[first], bounds[first + length], clef))
    score, start, stop, clef = max(choices)
    indices = np.arange(start, stop)
    # The notes of one height take its heads from left to right.
    columns = np.zeros(len(indices), int)
    for row in np.unique(rows[indices, clef]):
        mine = rows[indices, clef] == row
        columns[mine] = np.sort(np.resize(ranked_columns[row], mine.sum()))
    return StaffMatch(score, events, indices, columns, np.full(len(indices), CLEFS[clef]), events.degrees[indices, 0])


def best_match(margins: np.ndarray, sequences: list[Events], method: str) -> StaffMatch | None:
    """None if white space explains the staff better than any measure does."""
    unary = unary_scores(margins, GREEDY_HEAD_BONUS if method == "greedy" else HEAD_BONUS)
    matches = (
        greedy(unary, events) if method == "greedy" else crf(unary, events, pairwise=method == "crf-pairwise")
        for events in sequences
    )
    best = max(matches, key=lambda match: match.score)
    return best if best.score > 0 else None


def agreement(margins: np.ndarray, match: StaffMatch) -> float:
    """The F-score between the match's notes and the heads that the SVM finds by itself."""
    unary, rows = unary_scores(margins, 0), _rows(match.steps)
    on_heads = np.sum(unary[rows, match.columns] > 0)
    heads = np.sum(peaks(unary) & (unary > 0))
    return float(2 * min(on_heads, heads) / (len(rows) + heads))
