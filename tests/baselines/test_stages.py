"""Each stage of the published method, on cases with exact answers."""

import itertools

import cv2
import numpy as np
import pytest

from scoregaze.baselines import heads, matching
from scoregaze.baselines.events import note_events
from scoregaze.baselines.ink import score_image
from scoregaze.baselines.region import locate_sheet
from scoregaze.baselines.staves import StraightStaff, find_staves, propose
from scoregaze.hints import Hints
from scoregaze.notation.spelling import BASS, TREBLE, natural_pitch
from scoregaze.reference import load_reference
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import Bar, Part, Score, Sound, midi_bytes
from training.networks import head_svm

WHOLE_PICTURE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], float)


def events_of(*bars):
    sounds, _ = Score([Part()], [Bar([text]) for text in bars]).perform()
    return note_events(load_reference(midi_bytes(sounds)), Hints())[0]


def margins_with(*places, width=100):
    margins = np.full((len(heads.STEPS), width), -3, np.float32)
    for column, step in places:
        margins[step - heads.STEPS[0], column] = 1
    return margins


def test_table_1_the_left_hand_of_the_first_invention():
    left_hand = events_of("r:2 r:16 C3:16 D3:16 E3:16 F3:16 D3:16 E3:16 C3:16", "G3:8 G2:8 r:4 r:2")
    assert left_hand.notes["pitch"][:7].tolist() == [48, 50, 52, 53, 50, 52, 48]
    assert left_hand.onsets[:7].tolist() == [2.25, 2.5, 2.75, 3.0, 3.25, 3.5, 3.75]
    assert left_hand.ends_measure.tolist() == [0, 0, 0, 0, 0, 0, 1, 0, 1]


@pytest.mark.parametrize("transpose", [-48, 0, 48])
def test_every_pitch_is_spelt_within_a_double_accidental(transpose):
    piece = load_reference(midi_bytes([Sound(pitch, pitch + 1, pitch, 0) for pitch in range(128)]))
    (events,) = note_events(piece, Hints(transpose=transpose))
    assert np.abs(natural_pitch(events.degrees) - events.printed_pitches[:, None]).max() <= 2


@pytest.mark.parametrize("seed", range(4))
def test_the_sheet_is_found_beside_a_smaller_bright_thing(seed):
    rng = np.random.default_rng(seed)
    corners = np.array([(500, 200), (1100, 200), (1100, 1000), (500, 1000)]) + rng.integers(-70, 70, (4, 2))
    scene = np.full((1200, 1600, 3), (110, 70, 40), np.uint8)
    scene[100:300, 1350:1550] = 240
    cv2.fillPoly(scene, [corners.astype(np.int32)], (225, 220, 205))
    found = locate_sheet(np.clip(scene + rng.normal(0, 6, scene.shape), 0, 255).astype(np.uint8)).corners * (1600, 1200)
    assert len(found) == 4
    assert np.linalg.norm(corners[:, None] - found, axis=2).min(axis=1).max() < 25


def test_a_triplet_proposes_twelve_models_that_pass_through_it():
    triplet = np.array([(0, 100), (200, 110), (40, 111)], float)
    models = propose(triplet[None])
    assert len(np.unique(models.round(6), axis=0)) == 12
    assert any(np.allclose(model, (0.05, 100 - 2 * 9, 9)) for model in models)
    for slope, intercept, gap in models:
        lines = (triplet[:, 1] - intercept - slope * triplet[:, 0]) / gap
        assert np.allclose(lines, lines.round())
        assert np.ptp(lines.round()) == 1 and 0 <= lines.round().min() <= 3


def ruled(staves):
    grey = np.full((900, 1000), 230, np.uint8)
    for staff, step in itertools.product(staves, (4, 2, 0, -2, -4)):
        ends = [(16 * x, round(16 * float(staff.y_px(x, step)))) for x in (staff.left_px, staff.right_px)]
        cv2.line(grey, *ends, 60, 1, cv2.LINE_AA, shift=4)
    image = score_image(grey, WHOLE_PICTURE)
    return np.array(
        [image.shares(one.point(np.array([one.left_px, one.right_px]))) * (1000, 900) for one in find_staves(image)[0]]
    )


def assert_found(found, staves):
    true = np.array([staff.point(np.array([staff.left_px, staff.right_px])) for staff in staves]) + 0.5
    assert found.shape == true.shape
    assert np.all(np.abs(found - true) < (8, 1.5))


@pytest.mark.parametrize("gap_px", [6, 9, 15])
def test_staves_that_fan_out_are_each_found_once(gap_px):
    staves = [StraightStaff(0.08 - 0.03 * index, 60 + 160 * index, gap_px, 80, 900 - 60 * index) for index in range(5)]
    assert_found(ruled(staves), staves)


def test_a_staff_that_slopes_unlike_its_neighbour_is_suppressed():
    staves = [StraightStaff(0, top, 9, 50, 950) for top in (100, 250)]
    assert_found(ruled([*staves, StraightStaff(0.25, 420, 9, 200, 800)]), staves)


def test_a_staff_ends_at_the_spine_of_a_book():
    staves = [StraightStaff(0, 300, 9, 30, 520), StraightStaff(0, 420, 9, 30, 520), StraightStaff(0, 300, 9, 620, 950)]
    assert all(np.ptp(ends[:, 0]) < 520 for ends in ruled(staves))


def test_the_dense_margins_are_the_svm_on_each_window():
    grey = np.random.default_rng(0).integers(256, size=(200, 300), dtype=np.uint8)
    blocks, model = heads.hog_blocks(grey, StraightStaff(0.05, 70, 10, 20, 280)), heads.shipped_model()
    rows, columns = np.array([0, 13, 26]), np.array([0, 50, 103])
    windows = heads.descriptors(blocks, rows, columns)
    assert np.allclose(model.margins(blocks)[rows, columns], windows @ model.weights.ravel() + model.bias, atol=1e-3)


def test_the_head_model_finds_the_heads_of_music_it_has_not_seen():
    page = engrave(random_score(7))[0].page
    examples = [head_svm.photographed_staff(np.random.default_rng(seed), page) for seed in range(6)]
    assert head_svm.average_precision(heads.shipped_model(), examples) > 0.95


def test_viterbi_picks_whole_measures_and_infers_a_change_of_clef():
    events = events_of("G4:2 G4:2", "B4:4 C5:4 D5:4 F5:4", "E5:2 A4:2", "D3:4 F3:4 C3:4 B2:4", "G2:1")
    steps = [0, 1, 2, 4, 3, -1, 0, 2, -1, -2]
    match = matching.best_match(margins_with(*zip(range(5, 100, 10), steps, strict=True)), [events], "crf-pairwise")
    assert match.indices.tolist() == list(range(2, 12))
    assert match.columns.tolist() == list(range(5, 100, 10))
    assert match.clefs.tolist() == [TREBLE] * 6 + [BASS] * 4


def test_only_the_pairwise_term_keeps_slow_notes_apart_and_it_spares_quick_ones():
    crowded = margins_with((10, 0), (14, 1), (18, 2), (22, 3))
    slow, quick = (events_of(" ".join(f"{name}:{value}" for name in ("B4", "C5", "D5", "E5"))) for value in (4, 32))
    assert matching.best_match(crowded, [slow], "crf").columns.tolist() == [10, 14, 18, 22]
    assert matching.best_match(crowded, [quick], "crf-pairwise").columns.tolist() == [10, 14, 18, 22]
    spaced = matching.crf(matching.unary_scores(crowded, 0), slow, pairwise=True)
    assert np.diff(spaced.columns).min() >= matching.LEAST_GAPS * heads.COLUMNS_PER_GAP


def test_greedy_ignores_order_where_the_crf_does_not():
    events = events_of("E5:4 D5:4 C5:4 B4:4", "B4:4 C5:4 D5:4 G5:4")
    rising = margins_with((10, 0), (30, 1), (50, 2), (70, 3))
    assert matching.best_match(rising, [events], "greedy").columns.tolist() == [70, 50, 30, 10]
    assert matching.best_match(rising, [events], "crf").indices.tolist() == [4, 5, 6, 7]


@pytest.mark.parametrize("seed", range(10))
def test_viterbi_finds_the_best_of_all_paths(seed):
    events = events_of("C4:2 E4:2", "G4:1")
    unary = np.random.default_rng(seed).normal(0, 3, (len(heads.STEPS) + 1, 14)).astype(np.float32)
    least_columns = matching.LEAST_GAPS * heads.COLUMNS_PER_GAP

    def score(indices, columns, clefs):
        rows = events.degrees[indices, 0] - clefs - heads.STEPS[0]
        return unary[rows, columns].sum() - matching.CLEF_CHANGE_COST * np.count_nonzero(np.diff(clefs))

    best = max(
        score(indices, columns, clefs)
        for indices in ([0, 1], [2], [0, 1, 2])
        for columns in itertools.combinations(range(14), len(indices))
        if np.all(np.diff(columns) >= least_columns)
        for clefs in itertools.product(matching.CLEFS, repeat=len(indices))
    )
    match = matching.crf(unary, events, pairwise=True)
    assert match.score == pytest.approx(best, abs=1e-4)
    assert score(match.indices, match.columns, match.clefs) == pytest.approx(best, abs=1e-4)
