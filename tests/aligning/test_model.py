"""The lattice and the chain on a few notes, against scores worked out from the formula."""

import itertools
from dataclasses import replace
from math import log

import numpy as np
import pytest

from scoregaze.aligning.model.chain import Chain
from scoregaze.aligning.model.hypothesis import Hypothesis
from scoregaze.aligning.model.lattice import Lattice
from scoregaze.aligning.model.parameters import Parameters
from scoregaze.aligning.model.phrases import INSERTED, phrases_of
from scoregaze.aligning.model.states import States
from scoregaze.notation.reading import read_score
from scoregaze.reference import load_reference
from scoregaze.reference.onsets import Onsets
from scoregaze.vision.vocabulary import Kind, Value
from tests.detections import head, mark, page
from training.music.score import Sound, midi_bytes

# Two pitches of these are never a semitone, a step or an octave apart, so no doubt about a head helps it.
STEPS = {55: -9, 62: -5, 69: -1, 76: 3, 83: 7}
G, D, A, E, B = STEPS
PLAIN = 1 / (1 + 2 * 0.04 + 2 * 0.003 + 2 * 0.01)  # the probability of a head's plain spelling
MISSING = log(0.09)
PITCHES_ONLY = replace(
    Parameters(), spacing_weight=0, barline_bonus=0, least_chance=1 / 2, meterless_opening_bonus=0, lateness_cost=1e-6
)
MATCH = log(0.09 + 0.91 * PLAIN * 2)


def states_of(pitches, parameters=PITCHES_ONLY, starts=None):
    starts = range(len(pitches)) if starts is None else starts
    reference = load_reference(midi_bytes([Sound(at, at + 0.5, p, 0) for at, p in zip(starts, pitches, strict=True)]))
    return States(Onsets.of(reference, reference.notes["pitch"] > 0), parameters)


def staff(pitches, *others, xs=None, **traits):
    xs = xs or range(10, 10 + 4 * len(pitches), 4)
    heads = [head(x, STEPS[pitch], **traits) for x, pitch in zip(xs, pitches, strict=True)]
    return [mark(Kind.G_CLEF, 2), *heads, *others, mark(Kind.BARLINE, 200)]


def as_printed(*staves):
    systems = read_score([[page(*([one] for one in staves))]]).systems()
    return {system: Hypothesis.as_printed(system.heads) for system in systems}


def placed(marks, states, anywhere=False, **assumed):
    """From the first position to the last, or wherever is best."""
    ((system, hypothesis),) = as_printed(marks).items()
    lattice = Lattice(phrases_of([system])[0], hypothesis.assuming(**assumed), states)
    sweep = lattice.sweep(np.where(anywhere | (np.arange(len(states) + 1) == 0), 0, -1e3))
    placement = lattice.place(sweep, int(sweep.exits.argmax()) if anywhere else len(states))
    return placement.onsets.tolist(), placement.score


@pytest.mark.parametrize(
    ("printed", "played", "onsets", "score"),
    [
        ([D, A, E], [D, A, E], [0, 1, 2], 3 * MATCH),
        ([D, E], [D, A, E], [0, 2], 2 * MATCH - 2.3),
        ([D, A, E], [D, E], [0, INSERTED, 1], 2 * MATCH + MISSING),
        ([D, A, E], [D, B, E], [0, 1, 2], 2 * MATCH + MISSING - 0.8),
    ],
)
def test_a_match_a_skip_an_insertion_and_a_wrong_note(printed, played, onsets, score):
    assert placed(staff(printed), states_of(played)) == (onsets, pytest.approx(score, abs=1e-4))


def test_a_tied_head_needs_no_onset():
    marks = staff([D, E], head(14, STEPS[D], tied=1), xs=[10, 18])
    assert placed(marks, states_of([D, E])) == ([0, INSERTED, 1], pytest.approx(2 * MATCH + log(0.909), abs=1e-4))


def test_a_chord_counts_for_less_than_its_heads():
    score = placed(staff([D, A], xs=[10, 10]), states_of([D, A, E], starts=[0, 0, 1]), anywhere=True)[1]
    assert score == pytest.approx(2 * MATCH * 2**-0.4, abs=1e-4)


def test_a_hypothesis_changes_how_heads_sound_and_leaves_them_as_they_are():
    assert placed(staff([D, A]), states_of([D + 3, A + 3]), transposition=3)[1] == pytest.approx(2 * MATCH, abs=1e-4)
    (plain,) = as_printed(staff([D, A])).values()
    lowered = plain.assuming(np.array([False, True]), octave=-1)
    assert (lowered.pitches.tolist(), plain.pitches.tolist()) == ([D, A - 12], [D, A])
    assert lowered.heads is plain.heads


@pytest.mark.parametrize(("xs", "first"), [([10, 13, 18], 0), ([10, 15, 18], 3)])
def test_spacing_tells_rhythms_apart(xs, first):
    states = states_of([D, A, E] * 2, Parameters(), starts=[0, 1, 3, 4, 6, 7])
    assert placed(staff([D, A, E], xs=xs), states, anywhere=True)[0][0] == first


def test_a_printed_bar_opens_with_one_of_the_grid():
    assert placed(staff([D, A]), states_of([E, D, A, B, D, A], Parameters()), anywhere=True)[0] == [4, 5]


def test_a_stroked_head_takes_the_onsets_of_its_length():
    marks = staff([A, E], head(14, STEPS[D], Value.HALF, stroked=1), xs=[10, 18])
    states = states_of([A, D, D, D, D, E, B, B], starts=[0, 1, 1.5, 2, 2.5, 3, 4, 5])
    assert placed(marks, states, anywhere=True) == ([0, 1, 5], pytest.approx(3 * MATCH, abs=1e-4))


def test_the_lattice_finds_the_best_of_all_paths():
    rng = np.random.default_rng(0)
    for _ in range(10):
        printed, played = rng.choice([D, A, E], 4).tolist(), rng.permutation([D, A, E] * 2).tolist()
        best = max(
            sum(
                MATCH if printed[column] == played[onset] else MISSING - 0.8
                for column, onset in zip(*pairs, strict=True)
            )
            + (4 - count) * MISSING
            - (6 - count) * 2.3
            for count in range(5)
            for pairs in itertools.product(*(itertools.combinations(range(size), count) for size in (4, 6)))
            if 5 in pairs[1]
        )
        assert placed(staff(printed), states_of(played))[1] == pytest.approx(best, abs=1e-4)


SURPRISING = replace(PITCHES_ONLY, least_chance=0.045, leap_cost=0)
FIRST, SECOND, OTHER = [D, A, E, A] * 6, [E, D, D, A, A, E] * 4, [40] * 400


def path_of(*staves, played, pins=None, **changes):
    hypotheses = as_printed(*staves)
    pins = {list(hypotheses)[system]: np.array([position]) for system, position in (pins or {}).items()}
    chain = Chain(hypotheses, states_of(played, replace(SURPRISING, **changes)), pins)
    return chain, chain.best()


def spans(path):
    return [(one.start, one.end) for one in path.placements.values()]


def cost_of(path):
    return sum(one.score for one in path.placements.values()) - path.score


@pytest.mark.parametrize(
    ("signs", "played", "expected", "cost"),
    [
        ([], FIRST + SECOND + OTHER, [(0, 24), (24, 48)], 0),
        ([], FIRST + OTHER + SECOND, [(0, 24), (424, 448)], 14),
        ([mark(Kind.BARLINE, 200, double=1)] * 2, FIRST + OTHER + SECOND, [(0, 24), (424, 448)], 7),
        ([mark(Kind.REPEAT_END, 199)], FIRST + FIRST + SECOND + OTHER, [(0, 24), (48, 72)], 0),
        ([], SECOND + OTHER + FIRST, [(424, 448)], 0),  # the lines of one page never go back
    ],
)
def test_a_jump_costs_what_the_sign_before_it_says(signs, played, expected, cost):
    _, path = path_of(staff(FIRST, *signs), staff(SECOND), played=played)
    assert (spans(path), cost_of(path)) == (expected, pytest.approx(cost, abs=1e-3))


def test_a_system_of_other_music_is_left_out_for_nothing():
    _, path = path_of(staff(FIRST), staff([B, G] * 6), staff(SECOND), played=FIRST + SECOND + OTHER)
    assert [phrase.system.number for phrase in path.placements] == [0, 2]
    assert cost_of(path) == pytest.approx(0, abs=1e-3)


def test_the_earlier_of_equal_places_wins_and_the_other_is_its_rival():
    chain, path = path_of(staff(SECOND), played=OTHER + SECOND + OTHER + SECOND)
    rival = chain.rivals(path.placements, chain.phrases[0])[0]
    assert (spans(path), spans(rival), rival.score) == ([(400, 424)], [(824, 848)], pytest.approx(0, abs=1e-3))


def test_a_pin_or_a_closing_double_bar_decides_between_equal_places():
    played, closing = OTHER + SECOND + OTHER + SECOND, [mark(Kind.BARLINE, 200, double=1)] * 2
    assert spans(path_of(staff(SECOND), played=played, pins={0: 824})[1]) == [(824, 848)]
    assert spans(path_of(staff(SECOND, *closing), played=played)[1]) == [(824, 848)]


def test_a_far_jump_in_a_long_file_is_found():
    _, path = path_of(staff(FIRST), *[staff(SECOND)] * 3, played=FIRST + OTHER * 30 + SECOND * 3)
    assert [start for start, _ in spans(path)] == [0, 12024, 12048, 12072]


def test_the_search_grows_with_pages_plus_notes_and_not_their_product(monkeypatch):
    swept, sweep = [], Lattice.sweep
    monkeypatch.setattr(Lattice, "sweep", lambda *given: swept.append(len(given[1])) or sweep(*given))
    pages = [staff(FIRST, mark(Kind.REPEAT_END, 199)), staff(SECOND)] * 10
    chain, path = path_of(*pages, played=((FIRST * 2 + SECOND) * 10 + OTHER) * 50)
    assert len(path.placements) == 20
    assert sum(swept) < 3 * len(chain.states)
