"""Onsets, lengths and meters, on bars with exact answers."""

import itertools
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoregaze.notation.performance import TICKS_PER_QUARTER, Performance
from scoregaze.vision.vocabulary import Kind, Value
from tests.detections import mark
from tests.notation.writing import number, read, staff, times, voice

THIRD = Fraction(1, 3)
BEATS = {
    "4": [1],
    "[8 8]": [0.5, 0.5],
    "[8. 16]": [0.75, 0.25],
    "[16 8 16]": [0.25, 0.5, 0.25],
    "[8.. 32]": [0.875, 0.125],
    "[8 16 32 64 64]": [0.5, 0.25, 0.125, 0.0625, 0.0625],
}


def one_after_another(*lengths):
    return list(zip(itertools.accumulate(lengths, initial=0), lengths, strict=False))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(*[st.lists(st.sampled_from(list(BEATS)[:5]), min_size=3, max_size=3)] * 2)
def test_any_two_voices_keep_their_lengths(upper, lower):
    both = voice(" ".join(upper), step=3) + voice(" ".join(lower), "down", -3)
    (bar,) = read([staff(both, meter=(3, 4), quarters=3)]).bars
    for stem, beats in ((1, upper), (-1, lower)):
        assert times(bar, stem=stem) == one_after_another(*(length for beat in beats for length in BEATS[beat]))
    assert len(bar.voices) == 2 and not bar.is_flagged


def test_a_missed_dot_does_not_move_the_rest_of_the_bar():
    upper = voice("4. 8 4 4")
    upper[0]["dotted"] = 0.01
    (bar,) = read([staff(upper, meter=(4, 4)), staff("[8 8 8 8] 2")]).bars
    assert times(bar) == one_after_another(1.5, 0.5, 1, 1)


def test_a_missed_rest_is_made_up_for_by_the_other_staff():
    (bar,) = read([staff(voice("4") + voice("4 4", start=2), meter=(4, 4)), staff("4 4 4 4")]).bars
    assert times(bar) == [(0, 1), (2, 1), (3, 1)]


def test_unmarked_triplets_do_not_change_the_printed_meter():
    triplets = voice("[8 8 8] [8 8 8]", scale=2 * THIRD)
    bars = read([staff(*[triplets] * 30, meter=(2, 4), quarters=2)]).bars
    assert all(times(bar) == one_after_another(*[THIRD] * 6) and bar.meter[:2] == (2, 4) for bar in bars)


def test_three_against_two():
    (bar,) = read(
        [
            staff(voice("[8 8 8]", scale=2 * THIRD) + voice("4", start=1), meter=(2, 4), quarters=2),
            staff("[8 8] 4", quarters=2),
        ]
    ).bars
    assert times(bar, 0) == one_after_another(THIRD, THIRD, THIRD, 1)
    assert times(bar, 1) == one_after_another(0.5, 0.5, 1)


def test_a_number_makes_a_quintuplet():
    five = voice("[16 16 16 16 16]", scale=Fraction(4, 5))
    for one in five:
        one["tuplet"] = (0.7, 0.1, 0.2)
    marks = [*five, number(Kind.TUPLET, 14, 5), *voice("4", start=1)]
    (bar,) = read([staff(marks, meter=(2, 4), quarters=2)]).bars
    assert times(bar) == one_after_another(*[Fraction(1, 5)] * 5, 1)


def test_a_run_passes_from_hand_to_hand_without_rests():
    lower = voice("[16 16 16 16]") + voice("[16 16 16 16]", start=2)
    upper = voice("[16 16 16 16]", start=1) + voice("[16 16 16 16]", start=3)
    (bar,) = read([staff(upper, meter=(4, 4)), staff(lower)]).bars
    assert sorted(times(bar, 0) + times(bar, 1)) == one_after_another(*[0.25] * 16)
    assert not bar.is_flagged


def test_a_long_note_in_the_middle_of_its_bar_starts_the_bar():
    whole = [mark(Kind.HEAD, 27, value=Value.WHOLE)]
    (bar,) = read([staff("4 4 4 4", meter=(4, 4)), staff(whole)]).bars
    assert times(bar, 1) == [(0, 4)]


def test_a_head_with_two_stems_is_in_two_voices():
    eighths = voice("[8 8] [8 8]")
    eighths[0]["down"] = [0, 1, 0, 0, 0, 0, 0]
    (bar,) = read([staff(eighths, meter=(2, 4), quarters=2)]).bars
    assert (times(bar, stem=1), times(bar, stem=-1)) == (one_after_another(*[0.5] * 4), [(0, 2)])


def test_a_grace_note_takes_no_time():
    grace = mark(Kind.HEAD, 17, 1, value=Value.EIGHTH, up=Value.EIGHTH, small=1)
    (bar,) = read([staff([*voice("4 4"), grace], meter=(2, 4), quarters=2)]).bars
    assert times(bar) == [(0, 1), (1, 0), (1, 1)]


@pytest.mark.parametrize(("text", "meter"), [("[8 8] 4 [8 8]", (3, 4)), ("[8 8 8] 4.", (6, 8)), ("2 4 4", (4, 4))])
def test_a_meter_that_is_not_in_sight_is_inferred(text, meter):
    assert {bar.meter[:2] for bar in read([staff(text, text, text, quarters=4 * meter[0] / meter[1])]).bars} == {meter}


def test_a_bar_that_does_not_add_up_is_flagged_and_moves_no_other():
    transcription = read([staff("2 2", "2 2", voice("2 2 2 4", scale=0.55), "2 2", "2 2", meter=(4, 4))])
    assert [bar.is_flagged for bar in transcription.bars] == [False, False, True, False, False]
    assert [one.start / TICKS_PER_QUARTER for one in Performance(transcription).passes] == [0, 4, 8, 12, 16]


def test_a_bar_with_nothing_on_one_staff_is_flagged():
    bars = read([staff("2 2", "2 2", "2 2", meter=(4, 4)), staff("1", [], "1", meter=(4, 4))]).bars
    assert [bar.is_flagged for bar in bars] == [False, True, False]


def test_the_rhythm_restores_a_missed_barline_and_drops_a_false_one():
    marks = staff(*["4 4 4 4"] * 6, meter=(4, 4))
    barlines = [one for one in marks if one["kind"] == Kind.BARLINE]
    barlines[1]["belief"] = 0.2
    marks.append(mark(Kind.BARLINE, barlines[3]["x"] + 18, belief=0.7))
    assert [times(bar) for bar in read([marks]).bars] == [one_after_another(1, 1, 1, 1)] * 6
