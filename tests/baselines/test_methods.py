"""The published method and its baselines, through the interface that every method shares."""

import json
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import scoregaze
from scoregaze.baselines.events import MAX_EVENTS
from scoregaze.cli import main
from scoregaze.evaluation import evaluate, read_cases
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import Sound, midi_bytes
from training.music.score_mei import mei_of
from training.views import Camera, write_views

METHODS = ("greedy", "crf", "crf-pairwise")


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("views")
    for seed in (200, 201, 202):
        write_views(mei_of(random_score(seed, 40)), folder / f"piece{seed}", Camera(), most_pages=1)
    return read_cases(folder)


@pytest.fixture(scope="module")
def scan():
    """A clean page, its sounds, and the truth about its heads."""
    score = random_score(203, 9)
    return engrave(score)[0], *score.perform()


def test_it_reaches_the_published_figures_on_flat_pages_and_both_crfs_beat_greedy(cases):
    figures = {}
    for method in METHODS:
        scored = evaluate(cases, lambda case, method=method: scoregaze.align(case.source, case.midi, method))
        figures[method] = {name: count.f_score for name, count in scored.as_published.items()}
    printed = {"staves": 83.9, "measures": 54.0, "noteheads": 79.7, "pitches": 66.9}
    assert all(figures["crf-pairwise"][name] >= printed[name] for name in printed), figures
    assert all(figures[method]["pitches"] > figures["greedy"]["pitches"] for method in METHODS[1:]), figures


def test_notes_carry_their_bar_clef_name_and_time(scan):
    sheet, sounds, heads = scan
    alignment = scoregaze.align(sheet.pixels, midi_bytes(sounds), "crf-pairwise")
    right = [
        (note.measure, note.staff, note.clef, note.pitch, [note.onset])
        == (heads[name].bar, heads[name].staff, heads[name].clef, heads[name].pitch, heads[name].onsets_sec)
        and abs(note.size - sheet.space_px) < 1
        for name, note in sheet.pair(alignment.pages[0]).items()
    ]
    assert sum(right) > 0.9 * len(heads)
    assert [one.start for one in alignment.order] == [2.0 * bar for bar in range(9)]
    assert json.loads(json.dumps(alignment.to_dict())) == alignment.to_dict()


def test_transposition_tracks_and_bars_are_honoured(scan):
    sheet, sounds, heads = scan
    higher = midi_bytes([Sound(one.start, one.end, one.pitch + 5, one.staff) for one in sounds])
    (page,) = scoregaze.align(sheet.pixels, higher, "crf-pairwise", transpose=5).pages
    assert sum(note.name == heads[name].name for name, note in sheet.pair(page).items()) > 0.85 * len(heads)
    (page,) = scoregaze.align(sheet.pixels, midi_bytes(sounds), "crf-pairwise", tracks=[1], bars=(1, 7)).pages
    notes = [note for system in page.systems for note in system.notes]
    assert {note.midi[0][0] for note in notes} == {1}
    assert {note.measure for note in notes} == set(range(1, 8))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pins": {(0, 0): 1}}, "no systems to pin"),
        ({"tracks": [7]}, "tracks with notes"),
        ({"bars": (0, 0)}, "no notes"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(scan, options, cause):
    with pytest.raises(scoregaze.ScoregazeError, match=cause):
        scoregaze.align(scan[0].pixels, midi_bytes(scan[1]), "crf", **options)


def test_a_file_past_the_limit_is_refused(scan):
    endless = midi_bytes([Sound(beat, beat + 1, 60, 0) for beat in range(MAX_EVENTS + 1)])
    with pytest.raises(scoregaze.ScoregazeError, match="limit of 20,000"):
        scoregaze.align(scan[0].pixels, endless, "crf")


def test_other_music_is_not_matched(cases):
    (page,) = scoregaze.align(cases[0].source, cases[1].midi, "crf-pairwise").pages
    assert page.problem == "other-music"
    assert page.systems and all(system.start is None for system in page.systems)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 2), (40, 30), (400, 600)])
@pytest.mark.parametrize("levels", [1, 256])
def test_blank_and_noisy_pictures_of_any_shape_match_nothing(scan, shape, levels):
    pixels = np.random.default_rng(0).integers(levels, size=(*shape, 3), dtype=np.uint8)
    assert not scoregaze.align(pixels, midi_bytes(scan[1]), "crf-pairwise").matched


def test_without_scikit_learn_the_error_names_the_extra(scan, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.mixture", None)
    with pytest.raises(scoregaze.ScoregazeError, match="`paper` extra"):
        scoregaze.align(scan[0].pixels, midi_bytes(scan[1]), "greedy")


def test_debug_draws_the_published_stages(cases, tmp_path):
    arguments = ["align", cases[0].source, cases[0].midi, "--method", "crf-pairwise", "--debug", tmp_path]
    assert CliRunner().invoke(main, map(str, arguments)).exit_code == 0
    names = [path.stem.removeprefix("page1-") for path in sorted(tmp_path.iterdir())]
    assert names == ["1-candidate-region", "2-heat-map", "3-staff-hypotheses", "4-notes"]
