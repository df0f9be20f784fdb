"""Finds the key in which the file has the tune, follows it, and says which onset and octave each head then has."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from scoregaze.aligning.arrangement.chroma import Chroma
from scoregaze.aligning.arrangement.following import Followed, Follower
from scoregaze.aligning.arrangement.tune import Strike, find_strikes, pitch_classes
from scoregaze.aligning.model.hypothesis import Hypotheses, Hypothesis
from scoregaze.aligning.model.phrases import INSERTED, Phrase, Placement, Placements, phrases_of
from scoregaze.aligning.model.states import States
from scoregaze.notation.bars import solve_bars
from scoregaze.notation.score import PrintedSystem
from scoregaze.reference.onsets import PITCHES

LONGEST_FILE_SEC = 1200
TRIAL_PAGES, TRIAL_STRIKES, KEYS_TRIED = 3, 70, 3
LEAST_TRIAL_SCORE = 15.0
LEAST_RUN_SCORE, LEAST_STRIKE_SCORE = 34.0, 0.22  # one run needs this, since music in one style scores a little too
LEAST_FURTHER_SCORE = 16.0  # and then the others this
LEAST_END_SCORE = 2.0  # for the first and last system of a run
REACH_FRAMES = 3
OCTAVES = 12 * np.array([0, 1, -1, 2, -2, 3, -3])

Strikes = Mapping[Phrase, Sequence[Strike]]
Run = dict[Phrase, Followed]


class Arrangement:
    """One reference, ready for any number of documents."""

    def __init__(self, states: States, transposition: int | None) -> None:
        self._states, self._transposition, onsets = states, transposition, states.onsets
        self._notes = onsets.notes if states.allowed is None else onsets.notes[states.allowed[onsets.of_note]]
        self._chroma: Chroma | None = None

    def locate(self, systems: list[PrintedSystem]) -> tuple[Hypotheses, list[Placements]] | None:
        """The hypotheses of all the systems, and the runs that are believed."""
        legible = [system for system in systems if system.is_legible and not system.is_ossia]
        if not legible or not len(self._notes) or np.ptp(self._notes["start_sec"]) > LONGEST_FILE_SEC:
            return None
        chroma = self._chroma = self._chroma or Chroma(self._states.onsets.reference, self._notes)
        pages = [list(own) for _, own in itertools.groupby(legible, lambda system: system.page)]
        tried = {page[0]: page for page in (pages[len(pages) * at // TRIAL_PAGES] for at in range(TRIAL_PAGES))}
        trials = [_strikes(page) for page in tried.values()]
        best = max((one for trial in trials for one in self._trials(trial, chroma)), key=lambda one: one.score)
        if best.score < LEAST_TRIAL_SCORE:
            return None
        strikes = trials[0] if len(pages) == 1 else _strikes(legible)
        runs = _believed(Follower(strikes, chroma, best.transposition).best())
        placed = [self._placements(run, strikes, chroma, best.transposition) for run in runs]
        placed = [run for run in placed if run]
        return (self._hypotheses(systems, placed, best.transposition), placed) if placed else None

    def _trials(self, strikes: Strikes, chroma: Chroma) -> Iterator[Follower]:
        """A page's opening, in the keys that fit its pitch classes best."""
        counts = itertools.accumulate(map(len, strikes.values()), initial=0)
        opening = {
            phrase: strikes[phrase] for phrase, count in zip(strikes, counts, strict=False) if count < TRIAL_STRIKES
        }
        printed = np.sqrt(pitch_classes(list(itertools.chain(*strikes.values()))))
        shifts = sorted(range(-6, 6), key=lambda shift: -np.roll(printed, shift) @ np.sqrt(chroma.counts))
        for shift in shifts[:KEYS_TRIED] if self._transposition is None else [self._transposition]:
            yield Follower(opening, chroma, shift)

    def _placements(self, run: Run, strikes: Strikes, chroma: Chroma, transposition: int) -> Placements:
        """Each strike takes the nearest onset that has its top note, or else another of its notes."""
        onsets, taken, last = self._states.onsets, {}, -1
        frames = chroma.frames(onsets.starts)
        classes = np.pad(onsets.struck, ((0, -PITCHES % 12), (0, 0))).reshape(-1, 12, len(onsets)).any(axis=0)
        for phrase, followed in run.items():
            own = np.full(len(phrase), INSERTED)
            for strike, frame in zip(strikes[phrase], followed.frames.tolist(), strict=True):
                first, stop = np.searchsorted(frames, (frame - REACH_FRAMES, frame + REACH_FRAMES + 1))
                near = np.arange(max(first, last + 1), stop)
                fits = classes[(np.array(strike.others, int) + transposition) % 12][:, near].any(axis=0) * 1.0
                fits += 0 if strike.top is None else 2 * classes[(strike.top + transposition) % 12, near]
                if fits.any():
                    last = near[np.argmax(fits - 0.1 * np.abs(frames[near] - frame))]
                    own[strike.column - phrase.columns.start] = last
            if len(struck := own[own != INSERTED]):
                own[own != INSERTED] = np.sort(struck)
                taken[phrase] = own
        starts = [int(own[own != INSERTED][0]) for own in taken.values()]
        ends = [int(own.max()) + 1 for own in taken.values()]
        for index, phrase in enumerate(list(taken)[1:]):  # what the file adds between two phrases is the first's
            ends[index] = starts[index + 1] if run[phrase].goes_on else ends[index]
        return {
            phrase: Placement(start, end, own, run[phrase].score)
            for (phrase, own), start, end in zip(taken.items(), starts, ends, strict=True)
        }

    def _hypotheses(self, systems: list[PrintedSystem], runs: list[Placements], transposition: int) -> Hypotheses:
        """Each head is transposed to the nearest octave in which the file strikes it."""
        found = {one: Hypothesis.as_printed(one.heads).assuming(transposition=transposition) for one in systems}
        for phrase, placed in (pair for run in runs for pair in run.items()):
            own, at = found[phrase.system], placed.onsets[phrase.head_columns]
            fits = self._states.fits(own.pitches[phrase.heads] + OCTAVES[:, None], at) > 0.5
            found[phrase.system] = own.assuming(
                phrase.heads, transposition=transposition + OCTAVES[fits.argmax(axis=0)]
            )
        return found


def _strikes(systems: list[PrintedSystem]) -> Strikes:
    return find_strikes(solve_bars(systems), phrases_of(systems))


def _believed(path: Run) -> list[Run]:
    """Phrases that go on from each other, or over a printed repeat, and are too alike for chance."""
    runs: list[Run] = []
    for phrase, followed in path.items():
        before = next(reversed(runs[-1])) if runs else None
        if not (followed.goes_on or (before and (before.barlines[-1].repeat_end or before.system is phrase.system))):
            runs.append({})
        runs[-1][phrase] = followed
    runs = list(map(_trimmed, runs))
    scores = [sum(followed.score for followed in run.values()) for run in runs]
    needed = [LEAST_RUN_SCORE + LEAST_STRIKE_SCORE * sum(len(one.frames) for one in run.values()) for run in runs]
    if not any(np.greater(scores, needed)):
        return []
    return [run for run, score in zip(runs, scores, strict=True) if score >= LEAST_FURTHER_SCORE]


def _trimmed(run: Run) -> Run:
    scores = dict.fromkeys((phrase.system for phrase in run), 0.0)
    for phrase, followed in run.items():
        scores[phrase.system] += followed.score
    firm = np.flatnonzero(np.array(list(scores.values())) >= LEAST_END_SCORE)
    kept = list(scores)[firm[0] : firm[-1] + 1] if len(firm) else []
    return {phrase: followed for phrase, followed in run.items() if phrase.system in kept}
