"""Finds how a document and the file relate: in which key, with which parts and staves, and then where."""

import functools
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scoregaze.decode import latent
from scoregaze.decode.bars import gather
from scoregaze.decode.chain import Chain, Reading
from scoregaze.decode.lattice import INSERTED, States
from scoregaze.decode.lines import Line
from scoregaze.decode.notation import ALTO, BASS, readings
from scoregaze.decode.timing import GRID_AGREEMENT, grid_agreement
from scoregaze.decode.verdict import Verdict, judge, runs
from scoregaze.hints import Hints
from scoregaze.piece.form import bar_times
from scoregaze.piece.onsets import ON_GRID_QUARTERS, PITCHES, Onsets
from scoregaze.piece.piece import Piece

GOOD_HEAD_SHARE = 0.8  # with this much found both ways, nothing else is tried
GOOD_NOTE_SHARE = 0.74
SHIFTS = np.arange(-26, 27)
SHIFT_DOUBT = 0.04  # against any transposition, in the likeness of two pitch histograms
TRIALS = 14
MAX_TRIAL_PARTS = 40
TRIAL_LINES = 12
UNPRINTED_SHARE = 0.3  # a part with less of its notes in print is another player's
REFINED_GUESSES = 2
CONTRIVED_SHARE = 0.1  # of its score that a contrived fit gives up against a guess
ROUNDS = 3


@dataclass(frozen=True)
class Guess:
    parts: tuple[int, ...]
    transposition: int = 0
    staves: tuple[int, ...] | None = None  # those that the file plays; negative ones count from the bottom
    lowered: int | None = None  # a staff that sounds an octave low, as a tenor's or guitar's does
    clef: int | None = None  # for staves whose clef is out of sight


@dataclass(frozen=True)
class Located:
    onsets: Onsets
    verdict: Verdict
    rivals: list[Reading]


class Search:
    def __init__(self, piece: Piece, hints: Hints) -> None:
        self.piece, self.hints = piece, hints
        considered = piece.notes if hints.tracks is None else piece.notes[np.isin(piece.notes["track"], hints.tracks)]
        self.parts = tuple(np.unique(considered["part"]).tolist())
        self.plain = Guess(self.parts, hints.transpose or 0)
        self._states: dict[tuple[int, ...], States] = {}
        self.states(self.parts)

    def states(self, parts: tuple[int, ...]) -> States:
        if parts not in self._states:
            onsets = Onsets.of(self.piece, np.isin(self.piece.notes["part"], parts))
            allowed = None
            if self.hints.bars:
                first, last = (
                    bar_times(self.piece, self.hints.bars[0]).min(),
                    bar_times(self.piece, self.hints.bars[1] + 1).max(),
                )
                allowed = (onsets.starts >= first - ON_GRID_QUARTERS) & (onsets.starts < last - ON_GRID_QUARTERS)
            self._states[parts] = States(onsets, allowed)
        return self._states[parts]

    def locate(self, lines: list[Line]) -> Located:
        """Leaves each line's heads with their latent values settled."""
        seen = {line: line.heads.copy() for line in lines}
        found = self._refine(lines, seen, self.plain)
        total, is_contrived = found.verdict.total, _is_contrived(found.verdict)
        if total.head_share > GOOD_HEAD_SHARE and total.note_share > GOOD_NOTE_SHARE and not is_contrived:
            return found
        settled, best_score = {line: line.heads for line in lines}, total.score * (1 - CONTRIVED_SHARE * is_contrived)
        plain_score = functools.cache(lambda page: self._try(page, seen, self.plain))
        gains = {guess: self._try(page, seen, guess) - plain_score(page) for guess, page in self._guesses(lines, seen)}
        for guess in sorted(gains, key=lambda guess: -gains[guess])[:REFINED_GUESSES]:
            if gains[guess] > 0 and (other := self._refine(lines, seen, guess)).verdict.total.score > best_score:
                found, settled, best_score = other, {line: line.heads for line in lines}, other.verdict.total.score
        for line in lines:
            line.heads = settled[line]
        return found

    def _chain(self, lines: list[Line], states: States, true_grid: bool) -> Chain:
        pins = {}
        for line in lines:
            if (bar := self.hints.pins.get((line.page, line.number))) is not None:
                pins[line] = np.searchsorted(states.onsets.starts, bar_times(self.piece, bar) - ON_GRID_QUARTERS)
        return Chain(lines, states, pins, true_grid)

    def _try(self, lines: Sequence[Line], seen: dict[Line, np.ndarray], guess: Guess) -> float:
        _assume(lines, seen, guess)
        return Chain(lines, self.states(guess.parts)).best_score()

    def _refine(self, lines: list[Line], seen: dict[Line, np.ndarray], guess: Guess) -> Located:
        """Decodes and settles the latent values in turn, until they agree."""
        _assume(lines, seen, guess)
        parts, true_grid = guess.parts, False
        for round_ in range(ROUNDS):
            states = self.states(parts)
            chain = self._chain(lines, states, true_grid)
            best = chain.best()
            if round_ == ROUNDS - 1:
                break
            changed = [latent.settle(line, best.placements, states.onsets) for line in lines]
            _share_staff_roles(lines, best)
            changed += (
                [latent.rescue(line, states, near) for line, near in _stranded(lines, best).items()]
                if round_ == 0
                else []
            )
            before, parts = parts, self._printed_parts(best, states.onsets) if self.hints.tracks is None else parts
            if not true_grid:  # a grid that holds nearly everywhere can put the other places right
                true_grid = GRID_AGREEMENT <= grid_agreement(gather(lines, best.placements, states.onsets)[0]) < 1
                changed.append(true_grid)
            if not any(changed) and parts == before:
                break
        verdict = judge(lines, best.placements, states.onsets, set(chain.pins), guess == self.plain)
        return Located(
            states.onsets, verdict, [rival for run in runs(verdict.placements) for rival in chain.rivals(best, run[-1])]
        )

    def _printed_parts(self, reading: Reading, onsets: Onsets) -> tuple[int, ...]:
        """The parts that the print shows. One that only doubles another is kept."""
        parts = np.unique(onsets.notes["part"])
        if len(parts) == 1:
            return tuple(parts.tolist())
        shown, covered = np.zeros_like(onsets.struck), np.zeros(len(onsets), bool)
        for phrase, placed in reading.placements.items():
            heads = phrase.heads
            at = placed.onsets[heads["column"] - phrase.columns.start]
            shown[readings(heads)[1][at != INSERTED, 0], at[at != INSERTED]] = True
            covered[placed.start : placed.end] = True
        counted = covered[onsets.of_note] & ~onsets.ornamental
        notes = onsets.notes[counted]
        in_print, in_all = (
            np.bincount(notes["part"], weights, parts.max() + 1)[parts]
            for weights in (shown[notes["pitch"], onsets.of_note[counted]], None)
        )
        shares = (in_print + 2) / (in_all + 2)
        return tuple(parts[shares >= min(UNPRINTED_SHARE, shares.max())].tolist())

    def _guesses(self, lines: list[Line], seen: dict[Line, np.ndarray]) -> list[tuple[Guess, tuple[Line, ...]]]:
        """The likeliest other guesses by their pitch histograms, each with the page on which to try it."""
        plain = self.plain
        sizes = np.bincount(self.piece.notes["part"])
        largest = sorted(sorted(self.parts, key=lambda part: -sizes[part])[:MAX_TRIAL_PARTS])
        part_sets = list(dict.fromkeys([self.parts, *((part,) for part in largest), *itertools.pairwise(largest)]))
        played = _unit(
            np.array(
                [
                    np.bincount(self.piece.notes["pitch"][np.isin(self.piece.notes["part"], parts)], minlength=PITCHES)
                    for parts in part_sets
                ]
            )
        )
        shifts = SHIFTS if self.hints.transpose is None else np.array([self.hints.transpose])
        likeness: dict[Guess, tuple[float, tuple[Line, ...]]] = {}
        for _, on_page in itertools.groupby(lines, lambda line: line.page):
            page = tuple(on_page)[:TRIAL_LINES]
            for view in _views(page, seen, replace(plain, transposition=0)):
                _assume(page, seen, view)
                heads = np.concatenate([line.heads for line in page])
                printed = np.bincount(readings(heads)[1][:, 0], heads["belief"] * ~heads["silent"], PITCHES)
                moved = _unit(printed[(np.arange(PITCHES) - shifts[:, None]) % PITCHES])
                # One player's part in an ensemble's file, or one part's file for a score: never a choice of both.
                scores = (
                    played if view.staves is None and view.lowered is None else played[:1]
                ) @ moved.T - SHIFT_DOUBT * (shifts != plain.transposition)
                for parts, row in zip(part_sets, scores, strict=False):
                    for rank, shift in enumerate(np.argsort(-row)[:4]):
                        guess = replace(view, parts=parts, transposition=int(shifts[shift]))
                        # The whole file against the whole print is always worth a few tries.
                        merit = (
                            row[shift] - 0.02 * rank + (parts == self.parts and view == replace(plain, transposition=0))
                        )
                        likeness[guess] = max(likeness.get(guess, (-1, page)), (merit, page), key=lambda pair: pair[0])
        likeness.pop(plain, None)
        return [
            (guess, likeness[guess][1]) for guess in sorted(likeness, key=lambda guess: -likeness[guess][0])[:TRIALS]
        ]


def _unit(histograms: np.ndarray) -> np.ndarray:
    return np.sqrt(histograms / (histograms.sum(axis=1, keepdims=True) + 1e-9))


def _views(lines: Sequence[Line], seen: dict[Line, np.ndarray], plain: Guess) -> list[Guess]:
    """Ways to take the print: whole, one staff, a keyboard's two, or with a clef other than it seems."""
    count = max(len(line.system.staves) for line in lines)
    views = [plain]
    if count > 1:
        views += [replace(plain, staves=(staff,)) for staff in range(count)]
        views += [replace(plain, lowered=staff) for staff in range(count)]
    if count > 2:
        views += [replace(plain, staves=(staff - count, staff - count + 1)) for staff in range(count - 1)]
    if sum(np.sum(~seen[line]["clef_was_seen"]) for line in lines) > sum(
        np.sum(seen[line]["clef_was_seen"]) for line in lines
    ):
        views += [replace(plain, clef=clef) for clef in (BASS, ALTO)]
    return views


def _assume(lines: Sequence[Line], seen: dict[Line, np.ndarray], guess: Guess) -> None:
    for line in lines:
        heads = line.heads = seen[line].copy()
        heads["transposition"] = guess.transposition
        if guess.staves is not None:
            heads["silent"] = ~np.isin(heads["staff"], guess.staves) & ~np.isin(
                heads["staff"] - len(line.system.staves), guess.staves
            )
        heads["octave"] -= heads["staff"] == guess.lowered
        if guess.clef is not None:
            heads["clef"][~heads["clef_was_seen"]] = heads["seen_clef"][~heads["clef_was_seen"]] = guess.clef


def _is_contrived(verdict: Verdict) -> bool:
    """Whether the fit sets many heads aside, or moves most by an octave, so that another guess is likelier."""
    if not verdict.tallies:
        return False
    heads = np.concatenate([line.heads for line in verdict.tallies])
    return bool(np.mean(heads["octave"] != 0) > 0.7 or np.mean(heads["silent"]) > 0.2)


def _stranded(lines: list[Line], reading: Reading) -> dict[Line, int]:
    """Lines that were not placed beside one that was, and where in the file they would be."""
    starts = {phrase.line: placed.start for phrase, placed in reversed(reading.placements.items())}
    ends = {phrase.line: placed.end for phrase, placed in reading.placements.items()}
    found = {}
    for before, after in itertools.pairwise(line for line in lines if not line.is_ossia):
        if before in ends and after not in ends and len(after.heads):
            found[after] = ends[before]
        elif after in starts and before not in starts and len(before.heads) and starts[after]:
            found[before] = starts[after]
    return found


def _share_staff_roles(lines: list[Line], reading: Reading) -> None:
    """What holds for a whole staff in the lines that were placed holds in the like lines that were not."""
    placed = {phrase.line for phrase in reading.placements}
    roles: dict[tuple[int, int], Counter[tuple[int, ...]]] = {}
    for line in sorted(lines, key=lambda line: line not in placed) if len(placed) < len(lines) else []:
        for staff in np.unique(line.heads["staff"]).tolist():
            mine, votes = line.heads["staff"] == staff, roles.setdefault((len(line.system.staves), staff), Counter())
            if line in placed:
                own = line.heads[mine]
                votes[int(own["transposition"][0]), bool(own["silent"][0]), bool(np.all(own["octave"] < 0))] += 1
            elif votes and votes.most_common(1)[0][1] > 1:
                transposition, silent, is_lowered = votes.most_common(1)[0][0]
                line.heads["transposition"][mine], line.heads["silent"][mine] = transposition, silent
                line.heads["octave"][mine] = -1 if is_lowered else line.heads["octave"][mine]
