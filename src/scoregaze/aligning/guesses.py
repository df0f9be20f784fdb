"""Other ways in which the print and the file may relate, for when the plain one fits badly."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scoregaze.aligning.lines import Line
from scoregaze.aligning.readings import plain_pitches
from scoregaze.notation.spelling import ALTO, BASS
from scoregaze.reference import Reference
from scoregaze.reference.onsets import PITCHES

SHIFTS = np.arange(-26, 27)
SHIFTS_TRIED = 4  # for each view and set of parts
TRIALS = 14
MAX_TRIAL_PARTS = 40
TRIAL_LINES = 12
# In the likeness of two pitch histograms, which is 1 at best.
SHIFT_DOUBT = 0.04
RANK_DOUBT = 0.02
WHOLE_BONUS = 1  # the whole file against the whole print is always worth a few tries

SeenHeads = Mapping[Line, np.ndarray]  # before anything was assumed of them
Page = tuple[Line, ...]


@dataclass(frozen=True)
class Guess:
    parts: tuple[int, ...]
    transposition: int = 0
    staves: tuple[int, ...] | None = None  # those that the file plays; negative ones count from the bottom
    lowered: int | None = None  # a staff that sounds an octave low, as a tenor's or guitar's does
    clef: int | None = None  # for staves whose clef is out of sight

    def assume(self, lines: Sequence[Line], seen: SeenHeads) -> None:
        """Gives the lines new heads, with latent values that follow from this guess."""
        for line in lines:
            heads = line.heads = seen[line].copy()
            heads["transposition"] = self.transposition
            if self.staves is not None:
                played = [staff + len(line.system.staves) * (staff < 0) for staff in self.staves]
                heads["silent"] = ~np.isin(heads["staff"], played)
            if self.lowered is not None:
                heads["octave"] -= heads["staff"] == self.lowered
            if self.clef is not None:
                heads["clef"][~heads["clef_was_seen"]] = heads["seen_clef"][~heads["clef_was_seen"]] = self.clef


def other_guesses(
    lines: list[Line], seen: SeenHeads, reference: Reference, plain: Guess, may_shift: bool
) -> dict[Guess, Page]:
    """The likeliest by their pitch histograms, each with the page on which to try it."""
    played = _histograms_by_parts(reference, plain.parts)
    shifts = SHIFTS if may_shift else np.array([plain.transposition])
    merits: dict[Guess, float] = {}
    pages: dict[Guess, Page] = {}
    for _, on_page in itertools.groupby(lines, lambda line: line.page):
        page = tuple(on_page)[:TRIAL_LINES]
        for guess, merit in _rated(page, seen, plain, played, shifts):
            if guess != plain and merit > merits.get(guess, -np.inf):
                merits[guess], pages[guess] = merit, page
    return {guess: pages[guess] for guess in sorted(merits, key=merits.__getitem__, reverse=True)[:TRIALS]}


def _histograms_by_parts(reference: Reference, parts: tuple[int, ...]) -> dict[tuple[int, ...], np.ndarray]:
    """Of all parts together, of each alone, and of each two neighbours, which may be a keyboard's hands."""
    counts = np.zeros((max(reference.notes["part"]) + 1, PITCHES))
    np.add.at(counts, (reference.notes["part"], reference.notes["pitch"]), 1)
    largest = sorted(sorted(parts, key=lambda part: -counts[part].sum())[:MAX_TRIAL_PARTS])
    part_sets = [parts, *((part,) for part in largest), *itertools.pairwise(largest)]
    return {chosen: _unit(counts[list(chosen)].sum(axis=0)) for chosen in part_sets}


def _rated(
    page: Page, seen: SeenHeads, plain: Guess, played: dict[tuple[int, ...], np.ndarray], shifts: np.ndarray
) -> Iterator[tuple[Guess, float]]:
    whole = replace(plain, transposition=0)
    for view in _views(page, seen, whole):
        view.assume(page, seen)
        heads = np.concatenate([line.heads for line in page])
        printed = np.bincount(plain_pitches(heads), heads["belief"] * ~heads["silent"], PITCHES)
        moved = _unit(printed[(np.arange(PITCHES) - shifts[:, None]) % PITCHES])
        # One player's part in an ensemble's file, or one part's file for a score: never a choice of both.
        for parts in played if view.staves is None and view.lowered is None else [plain.parts]:
            likeness = moved @ played[parts] - SHIFT_DOUBT * (shifts != plain.transposition)
            likeness += WHOLE_BONUS * (parts == plain.parts and view == whole)
            for rank, shift in enumerate(np.argsort(-likeness)[:SHIFTS_TRIED]):
                yield replace(view, parts=parts, transposition=int(shifts[shift])), likeness[shift] - RANK_DOUBT * rank


def _unit(histograms: np.ndarray) -> np.ndarray:
    return np.sqrt(histograms / (histograms.sum(axis=-1, keepdims=True) + 1e-9))


def _views(page: Page, seen: SeenHeads, whole: Guess) -> list[Guess]:
    """Ways to take the print: whole, one staff, a keyboard's two, or with a clef other than it seems."""
    count = max(len(line.system.staves) for line in page)
    views = [whole]
    if count > 1:
        views += [replace(whole, staves=(staff,)) for staff in range(count)]
        views += [replace(whole, lowered=staff) for staff in range(count)]
    if count > 2:
        views += [replace(whole, staves=(staff, staff + 1)) for staff in range(-count, -1)]
    has_clef = np.concatenate([seen[line]["clef_was_seen"] for line in page])
    if has_clef.sum() < len(has_clef) / 2:
        views += [replace(whole, clef=clef) for clef in (BASS, ALTO)]
    return views
