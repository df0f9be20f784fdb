"""From marks to a printed score, with no picture and no file."""

import dataclasses
import pickle

import numpy as np
import pytest

from scoregaze.notation.pitches import printed_names, spellings
from scoregaze.notation.reading import read_score
from scoregaze.notation.score import PrintedScore
from scoregaze.vision.vocabulary import Accidental, Kind, Ottava
from tests.detections import head, mark, page

TREBLE, BASS, END = mark(Kind.G_CLEF, 2), mark(Kind.F_CLEF, 2), mark(Kind.BARLINE, 60)


def barline(x, **traits):
    return mark(Kind.BARLINE, x, **traits)


def read(*systems, **options):
    return list(read_score([[page(*systems, **options)]]).systems())


def one_staff(*marks):
    return read([[*marks, END]])[0]


def names(*marks):
    return printed_names(one_staff(*marks).heads)


def bounds(system):
    return [one.x for one in system.barlines]


@pytest.mark.parametrize(
    ("kind", "step", "name"),
    [(Kind.G_CLEF, 0, "B4"), (Kind.F_CLEF, 0, "D3"), (Kind.C_CLEF, 0, "C4"), (Kind.C_CLEF, 2, "A3")],
)
def test_a_clef_names_the_middle_line(kind, step, name):
    assert names(mark(kind, 2, step), head(10, 0)) == [name]


def test_a_clef_holds_until_the_next_and_the_clearer_of_two_counts():
    changes = mark(Kind.F_CLEF, 14), mark(Kind.C_CLEF, 15, belief=0.6)
    assert names(TREBLE, head(10, 0), *changes, head(20, 0)) == ["B4", "D3"]


def test_a_key_signature_holds_in_every_octave_until_the_next():
    sharps, flat = [mark(Kind.KEY_SHARP, x) for x in (4, 5)], mark(Kind.KEY_FLAT, 32)
    first, second = [head(10, 4), head(14, -3), head(18, 1), head(22, 0)], [head(36, 4), head(40, 0)]
    assert names(TREBLE, *sharps, *first, barline(30), flat, *second) == ["F#5", "F#4", "C#5", "B4", "F5", "Bb4"]


def test_a_key_sign_that_follows_no_clef_or_barline_is_none():
    assert names(TREBLE, head(10, 0), mark(Kind.KEY_FLAT, 20), head(24, 0)) == ["B4", "B4"]


def test_an_accidental_holds_on_its_step_to_the_barline_and_through_a_tie():
    bar = head(10, 4, accidental=Accidental.SHARP), head(14, -3), head(18, 4), barline(22)
    assert names(TREBLE, *bar, head(25, 4, tied=1), head(30, 4)) == ["F#5", "F4", "F#5", "F#5", "F5"]


def test_a_faint_heads_accidental_does_not_hold():
    assert names(TREBLE, head(10, 0, belief=0.3, accidental=Accidental.FLAT), head(14, 0)) == ["Bb4", "B4"]


def test_an_octave_line_moves_its_heads_unless_it_may_be_a_first_endings_bracket():
    lined = [head(x, 0, ottava=[0.04, 0.96, 0]) for x in (10, 34)]
    ending = barline(30), mark(Kind.ENDING, 31), mark(Kind.REPEAT_END, 59)
    assert names(TREBLE, *lined, head(20, 0, ottava=Ottava.DOWN), *ending) == ["B5", "B3", "B4"]


def test_staves_without_their_start_take_the_usual_clefs_and_the_pages_key():
    whole = [[clef, mark(Kind.KEY_FLAT, 4), head(10, 0), END] for clef in (TREBLE, BASS)]
    heads = read(whole, [[head(10, 0), END], [head(14, -2), END]])[1].heads
    assert printed_names(heads) == ["Bb4", "Bb2"]
    assert not heads["clef_was_seen"].any() and not heads["key_was_seen"].any()


def test_a_heads_spellings_share_its_doubt():
    heads = one_staff(TREBLE, head(10, 0)).heads.copy()
    heads["beside"] = 0, 0.497
    _, (pitches,), (probabilities,) = spellings(heads)
    odds = np.bincount(pitches, probabilities / probabilities[0])
    assert probabilities.sum() == pytest.approx(1)
    assert odds[[59, 69, 70, 71, 72, 83]] == pytest.approx([0.01, 0.003, 0.04, 1, 0.54, 0.01])


def test_columns_join_staves_and_seconds_and_drop_stray_faint_heads():
    upper = [TREBLE, head(10, 0), head(11.2, 1), head(20, 0), head(21.2, 4), head(30, 0, belief=0.05), END]
    (system,) = read([upper, [BASS, head(10.2, 0), head(20.3, 2, belief=0.05), END]])
    assert system.heads[["column", "staff", "step"]].tolist() == [
        (0, 0, 0), (0, 1, 0), (0, 0, 1), (1, 0, 0), (1, 1, 2), (2, 0, 4)
    ]  # fmt: skip


def test_each_head_keeps_its_mark_and_its_place():
    (system,) = read([[TREBLE, head(20, 2), END], [BASS, head(10, -1, belief=0.75), END]])
    assert system.head_marks()[["x", "step", "belief"]].tolist() == [(10, -1, 0.75), (20, 2, 1)]
    assert system.head_places().tolist() == [[100, 245, 10], [200, 110, 10]]


def test_a_repeat_sign_after_the_clef_closes_no_bar():
    system = one_staff(TREBLE, barline(8), mark(Kind.REPEAT_START, 9), head(12, 0))
    assert (bounds(system), system.barlines[0].repeat_start) == ([0, 60], True)


def test_signs_for_the_next_system_and_a_sliver_are_no_bars():
    marks = TREBLE, head(10, 0), barline(50), barline(52, belief=0.6), mark(Kind.METER, 55)
    assert bounds(read([list(marks)])[0]) == [0, 50]


@pytest.mark.parametrize(
    ("signs_x", "expected"), [((22, 23, 24), [0, 27, 60]), ((25,), [0, 20, 27, 60]), ((), [0, 20, 27, 60])]
)
def test_signs_before_a_repeat_sign_are_no_bar_unless_they_leave_room_for_a_rest(signs_x, expected):
    signs = [mark(Kind.KEY_SHARP, x) for x in signs_x]
    marks = TREBLE, head(10, 0), barline(20), *signs, barline(27), mark(Kind.REPEAT_START, 28), head(32, 0)
    assert bounds(one_staff(*marks)) == expected


def test_a_clef_that_stands_apart_is_no_part_of_the_opening():
    system = one_staff(TREBLE, mark(Kind.METER, 5), mark(Kind.F_CLEF, 12), head(16, 0))
    assert (system.music_x, system.opens_with_meter) == (5, True)


def test_a_small_system_between_others_is_an_ossia():
    systems = read(*[[[TREBLE, head(10, 0), END]]] * 3, sizes=[10, 7, 10])
    assert [system.is_ossia for system in systems] == [False, True, False]


def test_a_score_cannot_be_changed():
    system = one_staff(TREBLE, head(10, 0))
    for array in (system.heads, system.columns_x, system.staves[0].marks, system.staves[0].curve.middle):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = array[0]
    with pytest.raises(dataclasses.FrozenInstanceError):
        system.heads = system.heads


@pytest.mark.parametrize(
    "copy", [lambda score: PrintedScore.from_json(score.to_json()), lambda score: pickle.loads(pickle.dumps(score))]
)
def test_a_score_is_the_same_when_read_back(copy):
    marks = [TREBLE, head(10, 3, accidental=Accidental.FLAT), barline(30, double=1), mark(Kind.ENDING, 31), END]
    score = read_score([[page([marks])], [page([marks], [marks])]])
    again = copy(score)
    assert [len(document) for document in again.documents()] == [1, 2]
    for before, after in zip(score.systems(), again.systems(), strict=True):
        assert (after.page, after.barlines, after.endings) == (before.page, before.barlines, (1,))
        assert np.array_equal(after.heads, before.heads) and not after.heads.flags.writeable
        assert np.array_equal(after.head_marks(), before.head_marks())
        assert np.array_equal(after.head_places(), before.head_places())


@pytest.mark.parametrize(("last_barline", "names"), [({}, "F#5 F#5 F#5"), ({"double": True}, "F#5 F5 F#5")])
def test_a_signature_that_both_neighbours_contradict_was_misread_unless_the_lines_are_apart(last_barline, names):
    line = [TREBLE, head(10, 4), barline(60, **last_barline)]
    keyed = [*line, mark(Kind.KEY_SHARP, 4)]
    assert [printed_names(system.heads)[0] for system in read([keyed], [line], [keyed])] == names.split()


def test_an_octave_line_that_is_clear_nowhere_is_a_slur():
    faint, clear = ([1 - belief, belief, 0] for belief in (0.7, 0.99))
    assert names(TREBLE, head(10, 0, ottava=faint), head(14, 0, ottava=faint)) == ["B4", "B4"]
    assert names(TREBLE, head(10, 0, ottava=faint), head(14, 0, ottava=clear)) == ["B5", "B5"]
