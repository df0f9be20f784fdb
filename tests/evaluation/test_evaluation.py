"""The figures on small pages whose counts are known, and the commands that make and score a labelled set."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from scoregaze import ScoregazeError
from scoregaze.cli import main
from scoregaze.evaluation import Evaluation, read_cases
from scoregaze.evaluation.counts import Count
from scoregaze.reference import load_reference
from scoregaze.result import Alignment, Note, Page, Staff, System
from training import views
from training.music.compose import random_score
from training.music.score import Bar
from training.music.score_mei import mei_of

XS = (100, 200, 300, 400)


def box(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def true_system(index, **changes):
    """One staff at y = 100, 200 and so on, with one bar of four notes that lasts two seconds."""
    y, start = 100 * (index + 1), 2 * index
    return {
        "outline": box(0, y - 45, 500, y + 45),
        "whole": True,
        "space": 10,
        "spans": [[start, start + 2]],
        "slack": 0.5,
        "measures": [index + 1, index + 1],
        "staves": [[[0, y], [250, y], [500, y]]],
        "notes": [{"x": x, "y": y, "pitch": 71} for x in XS],
        "beats": [{"outline": box(90, y - 45, 110, y + 45), "times": [start]}],
    } | changes


def reported(index, bar=None, xs=XS, pitch=71, lower=0, right=500, scale=1):
    y, bar = 100 * (index + 1), bar or index + 1
    start = 2 * (bar - 1)
    notes = [
        Note("", x * scale, y * scale, 10, 0, bar, "treble", pitch, "B4", "quarter", False, False, False, onset, [], [])
        for x, onset in zip(xs, start + np.arange(len(xs)) / 2, strict=True)
    ]
    lines = [[[x * scale, (y + lower + 10 * line) * scale] for x in (0, right)] for line in range(-2, 3)]
    return System([Staff(lines)], start, start + 2, bar, bar, notes=notes)


def truth_file(systems):
    return {
        "source": "a.jpg",
        "midi": "a.mid",
        "ends_at": 40,
        "pages": [{"index": 0, "width": 500, "systems": systems}],
    }


@pytest.fixture
def score(tmp_path):
    def score(true_systems, systems, width=500):
        (tmp_path / "a.json").write_text(json.dumps(truth_file(true_systems)))
        scored = Evaluation()
        scored.add(read_cases(tmp_path)[0], Alignment("a.mid", [Page("a.jpg", "px", width, 500, [], systems, None)]))
        return scored

    return score


def test_percentages():
    count = Count(right=198, reported=230, true=242)  # Chen and Duan's Table 2
    assert (count.precision, count.recall, count.f_score) == (86.1, 81.8, 83.9)
    assert Count().f_score == 0


def test_a_right_answer_in_another_unit_is_perfect(score):
    scored = score([true_system(0), true_system(1)], [reported(0, scale=2), reported(1, scale=2)], width=1000)
    assert [count.f_score for count in scored.end_to_end.values()] == [100] * 7
    assert [count.f_score for count in scored.as_published.values()] == [100] * 4


def test_the_published_count_forgives_staves_not_found_and_subsequences_not_matched(score):
    scored = score([true_system(index) for index in range(3)], [reported(0, xs=XS[:3]), reported(1, bar=9, pitch=72)])
    assert scored.end_to_end == {
        "staves": Count(2, 2, 3),
        "measures": Count(1, 3, 3),
        "noteheads": Count(7, 7, 12),
        "pitches": Count(3, 7, 12),
        "passage": Count(100, 200, 300),
        "systems": Count(1, 2, 3),
        "beats": Count(1, 3, 3),
    }
    assert scored.as_published == {
        "staves": Count(2, 2, 3),
        "measures": Count(1, 2, 2),
        "noteheads": Count(3, 3, 4),
        "pitches": Count(3, 3, 4),
    }


@pytest.mark.parametrize(
    ("changes", "found"), [({"lower": 3.9}, 1), ({"lower": 4.1}, 0), ({"right": 476}, 1), ({"right": 474}, 0)]
)
def test_staff_tolerances(score, changes, found):
    assert score([true_system(0)], [reported(0, **changes)]).end_to_end["staves"].right == found


def test_heads_pair_one_to_one_within_tolerance(score):
    counts = score([true_system(0)], [reported(0, xs=(100, 101, 205.9, 306.1))]).end_to_end
    assert counts["noteheads"] == Count(2, 4, 4)


def test_a_cut_system_counts_neither_way(score):
    true = [true_system(0), true_system(1, whole=False)]
    assert score(true, [reported(0), reported(1, bar=9)]).end_to_end == score(true, [reported(0)]).end_to_end


def test_the_better_reading_of_a_repeated_page_counts(score):
    true = true_system(0, spans=[[0, 2], [16, 18]], beats=[])
    assert score([true], [reported(0, bar=9)]).end_to_end["systems"] == Count(1, 1, 1)


def test_systems_without_outlines_go_by_reading_order(score):
    true = [{key: value for key, value in true_system(index).items() if key != "outline"} for index in range(3)]
    assert score(true, [reported(0), reported(2)]).end_to_end["measures"].right == 2
    assert score(true, [reported(2), reported(1), reported(0)]).end_to_end["measures"].right == 1


def test_whatever_is_reported_on_a_page_without_the_music_is_false(score):
    assert score([], [reported(0)]).end_to_end["systems"] == Count(0, 1, 0)


@pytest.mark.parametrize(
    "content",
    [
        "",
        "[]",
        "{}",
        json.dumps(truth_file([]) | {"format": 2}),
        json.dumps(truth_file([]) | {"ends_at": 1e12}),
        *(
            json.dumps(truth_file([true_system(0, **changes)]))
            for changes in ({"spans": []}, {"spans": [0, 2]}, {"space": 0}, {"outline": [[0, 0]]}, {"notes": [{}]})
        ),
    ],
)
def test_a_bad_truth_file_is_named(tmp_path, content):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(ScoregazeError, match=r"bad\.json: not a truth file"):
        read_cases(tmp_path)


def run(*arguments, command=main):
    return CliRunner().invoke(command, [str(argument) for argument in arguments])


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    waltz = random_score(5, 16, beats=3)
    waltz.bars.insert(0, Bar(["G4:4", "r:4"]))
    (folder / "waltz.mei").write_text(mei_of(waltz))
    assert run(folder / "waltz.mei", "-o", folder / "set", "--views", 2, "--bent", command=views.main).exit_code == 0
    return folder / "set"


def test_views_of_a_score_with_a_pickup_are_labelled_as_a_musician_counts(labelled):
    case = read_cases(labelled)[0]
    systems, piece = case.pages[0].systems, load_reference(case.midi)
    assert [bar for one in systems for bar in range(one.measures[0], one.measures[1] + 1)] == list(range(17))
    assert piece.bar_starts[:3].tolist() == [0, 1, 4]
    assert sorted(pitch for one in systems for pitch in one.notes[:, 2]) == sorted(piece.notes["pitch"])


def test_a_transposing_part_is_labelled_with_the_pitches_that_sound(tmp_path):
    mei = mei_of(random_score(6, 4)).replace('<staffDef n="1"', '<staffDef n="1" trans.semi="-2" trans.diat="-1"')
    views.write_views(mei, tmp_path / "clarinet", views.Camera())
    (case,) = read_cases(tmp_path)
    pitches = [pitch for system in case.pages[0].systems for pitch in system.notes[:, 2]]
    assert sorted(pitches) == sorted(load_reference(case.midi).notes["pitch"])


def test_views_never_overwrite_and_name_what_they_leave_out(labelled, tmp_path):
    assert "is not empty" in run(labelled.parent / "waltz.mei", "-o", labelled, command=views.main).stderr
    (tmp_path / "notes.txt").write_text("not a score")
    outcome = run(tmp_path / "notes.txt", "-o", tmp_path / "set", command=views.main)
    assert outcome.exit_code == 1 and "notes.txt: left out" in outcome.stderr


def test_the_command_scores_the_default_method_on_them(labelled):
    figures = json.loads(run("evaluate", labelled, "--json").stdout)
    assert figures["cases"] == 2
    assert all(figure["f_score"] > 90 for figure in figures["end_to_end"].values()), figures
    table = run("evaluate", labelled, "--limit", 1).stdout
    assert all(words in table for words in ("As published", "MIDI alignment", "1 case,", "s a page"))


def test_a_case_that_cannot_be_read_counts_as_missed(labelled, tmp_path):
    truth = json.loads((labelled / "waltz-p1-1.json").read_text()) | {"midi": str(labelled / "waltz.mid")}
    for name, source in (("here", labelled / truth["source"]), ("gone", "gone.jpg")):
        (tmp_path / f"{name}.json").write_text(json.dumps(truth | {"source": str(source)}))
    outcome = run("evaluate", tmp_path, "--json")
    assert outcome.exit_code == 1 and "gone.jpg: cannot be opened" in outcome.stderr
    assert json.loads(outcome.stdout)["end_to_end"]["staves"]["recall"] == 50


def test_no_truth_files_or_an_unknown_method_get_one_line(labelled, tmp_path):
    for outcome in (run("evaluate", tmp_path), run("evaluate", labelled, "--method", "magic")):
        assert outcome.exit_code == 2 and outcome.stderr.count("\n") == 1
