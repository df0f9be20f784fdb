from dataclasses import replace

import numpy as np
import pytest

import scoregaze
from tests.checks import aligned, assert_all_right, paired, systems
from training.camera.made import engrave
from training.music.compose import PIANO, random_bars
from training.music.forms import FORMS, endings, in_form, two_repeats
from training.music.score import Bar, Score, midi_bytes

SMALL_PAGES = {"pageHeight": 1000, "pageWidth": 1500}


@pytest.mark.parametrize("played", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_every_head_lists_all_its_soundings_and_keeps_its_printed_bar(form, played):
    score, order = in_form(form, 11, played)
    alignment, notes, heads = aligned(score, order)
    assert_all_right(notes, heads)
    measures = [alignment.pages[one.page].systems[one.system].measures[one.measure] for one in alignment.order]
    assert [measure.number for measure in measures] == [bar + 1 for bar in order]
    assert min(system.confidence for system in systems(alignment)) > 0.9


def test_an_unplayed_ending_is_listed_as_unmatched():
    score, order = in_form(endings, 12, played=False)
    alignment, _, heads = aligned(score, order)
    unmatched = sorted(head.name for system in systems(alignment) for head in system.unmatched)
    assert unmatched == sorted(head.name for head in heads.values() if not head.onsets_sec)
    assert [m.number for system in systems(alignment) for m in system.measures if m.start is None] == [8, 21, 22]


@pytest.mark.parametrize("meter", [(3, 4), None])
def test_a_repeat_sign_inside_a_bar(meter):
    bars = random_bars(np.random.default_rng(13), PIANO, 14, beats=3)
    bars[7:7] = [Bar(["C5:2", "C3:2"], right="rptend"), Bar(["E5:4", "A3:4"], left="rptstart")]
    bars[:0] = [Bar(["G4:4", "G3:4"])]
    bars.append(Bar(["A4:2", "A2:2"], right="rptend"))
    order = [*range(9), *range(18), *range(9, 18)]
    _, notes, heads = aligned(Score(PIANO, bars, (3, 4)), order, meter=meter, lead_in=2)
    assert (heads["b8s0e0n0"].bar, heads["b9s0e0n0"].bar, heads["b0s0e0n0"].bar) == (8, 8, 0)
    assert_all_right(notes, heads)


def test_repeats_across_photos_in_any_order():
    score, order = in_form(two_repeats, 14, played=True)
    sounds, heads = score.perform(order)
    sheets = engrave(score, **SMALL_PAGES)[::-1]
    assert len(sheets) > 2
    alignment = scoregaze.align([sheet.pixels for sheet in sheets], midi_bytes(sounds, score.meter))
    assert_all_right(paired(sheets, alignment), heads)


def test_bars_after_a_repeat_out_of_sight_are_not_numbered_by_guess():
    score, order = in_form(two_repeats, 14, played=True)
    alignment = scoregaze.align(
        engrave(replace(score, shows_numbers=False), **SMALL_PAGES)[-1].pixels,
        midi_bytes(score.perform(order)[0], score.meter),
    )
    assert alignment.matched
    assert {(system.first_measure, system.numbering) for system in systems(alignment)} == {(None, None)}


def test_verses_over_several_photos_with_a_last_page_of_one_bar():
    bars = random_bars(np.random.default_rng(15), PIANO, 18, beats=3)
    bars[2].left, bars[17].right = "rptstart", "rptend"
    bars.append(Bar(["C5:2.", "C3:2."], right="end"))
    for bar in bars[::3]:
        bar.new_line = True
    order = [0, 1, *[*range(2, 18)] * 3, 18]
    alignment, notes, heads = aligned(
        Score(PIANO, bars, (3, 4)), order, style={"breaks": "line", "systemMaxPerPage": 2}
    )
    assert [len(page.systems) for page in alignment.pages] == [2, 2, 2, 1]
    assert_all_right(notes, heads, at_least=0.995)
