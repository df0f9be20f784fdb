import itertools

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from scoregaze.result import Measure, Note, Staff, System
from scoregaze.tracking.evidence import add_reading
from scoregaze.tracking.warp import SPACE, Warp, project

BAR = 60  # paper units; a bar has four notes and lasts four seconds


def reading(first=0, last=3, late_sec=0, top=0, pitches=None, missing=()):
    """Bars `first` to `last` of one line."""
    xs = np.linspace(first * BAR, (last + 1) * BAR, 24)
    staff = Staff([[[x, top + line * SPACE] for x in xs] for line in range(5)])
    measures = []
    for bar in range(first, last + 1):
        outline = [[(bar + x) * BAR, top + y] for x, y in [(0, 0), (0.5, 0), (1, 0), (1, 12), (0.5, 12), (0, 12)]]
        span = [4 * bar + late_sec, 4 * bar + 4 + late_sec]
        measures.append(Measure(bar + 1, 1, outline, *span, [span]))
    notes = []
    for beat in sorted(set(range(4 * first, 4 * last + 4)) - set(missing)):
        place, pitch = ((beat + 0.5) * BAR / 4, top + 6, SPACE, 0, beat // 4 + 1), (pitches or {}).get(beat, 60)
        notes.append(Note("", *place, "treble", pitch, "C4", "quarter", False, False, False, beat + late_sec, [], []))
    span = measures[0].start, measures[-1].end
    return System([staff], *span, first + 1, last + 1, "inferred", 1.0, measures=measures, notes=notes)


def after_each(*readings):
    lines, serials, states = [], itertools.count(), []
    for system in readings:
        lines = add_reading(lines, [system], "p0", serials)
        states.append([line.system for line in lines])
    return states


def test_one_contrary_reading_changes_nothing_and_two_do():
    states = after_each(reading(pitches={5: 61}), reading(), reading(), reading(pitches={5: 61}))
    assert [system.notes[5].pitch for (system,) in states] == [61, 61, 60, 60]
    assert len({system.notes[5].id for (system,) in states}) == 1


def test_readings_that_alternate_never_flicker():
    states = after_each(*[reading(), reading(late_sec=32), reading(), reading(pitches={5: 61})] * 4)
    assert {(system.start, system.notes[5].pitch) for (system,) in states} == {(0, 60)}


def test_a_line_placed_wrongly_at_first_is_moved_and_keeps_its_ids():
    (wrong,), _, (right,) = after_each(reading(late_sec=32), reading(), reading())
    assert (wrong.start, right.start) == (32, 0)
    assert [note.id for note in wrong.notes] == [note.id for note in right.notes]


def test_glimpses_never_overturn_a_whole_line():
    assert after_each(reading(), *[reading(1, 1, late_sec=32)] * 9)[-1][0].start == 0


def test_lines_are_ordered_from_the_top():
    systems = after_each(reading(top=60, late_sec=16), reading(top=120, late_sec=32), reading())[-1]
    assert [system.start for system in systems] == [0, 16, 32]


@given(st.permutations([(0, 1), (1, 2), (2, 4), (4, 5), (3, 3)]), st.sets(st.integers(0, 23), max_size=2))
def test_parts_of_a_line_add_up_in_any_order(parts, missing):
    states = after_each(*(reading(*part, missing=missing) for part in parts), reading(0, 5))
    for (system,), absent in zip(states[-2:], (missing, set()), strict=True):
        assert [note.onset for note in system.notes] == sorted(set(range(24)) - absent)
        assert [measure.number for measure in system.measures] == [1, 2, 3, 4, 5, 6]
        assert (system.start, system.end, system.first_measure, system.last_measure) == (0, 24, 1, 6)
        assert len({note.id for note in system.notes}) == len(system.notes)
    ids = {}
    for note in (note for systems in states for system in systems for note in system.notes):
        assert ids.setdefault(note.onset, note.id) == note.id


@given(st.integers(0, 999))
@example(86)  # plain RANSAC settles on a plane that leaves out a part of this page
def test_a_bent_page_is_fitted_through_false_matches(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(0, 400, (300, 2))
    homography = np.eye(3) + rng.normal(0, [[0.01, 0.01, 2], [0.01, 0.01, 2], [2e-5, 2e-5, 0]])
    true = project(homography, points + np.array([0, 0.8 * SPACE]) * np.sin(points[:, :1] / 60 + rng.uniform(0, 6)))
    found = true.copy()
    found[:45] += rng.choice((-1, 1), (45, 2)) * rng.uniform(SPACE, 4 * SPACE, (45, 2))
    warp, agrees = Warp(np.eye(3)).refit(points, found)
    assert agrees[45:].mean() > 0.97 and agrees[:45].mean() < 0.05
    assert np.hypot(*(warp.to_frame(points) - true).T).mean() < 0.05 * SPACE
    np.testing.assert_allclose(warp.to_paper(warp.to_frame(points)), points, atol=0.02)
