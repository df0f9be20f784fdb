"""MIDI files whose bars are not the printed ones."""

from dataclasses import replace

import numpy as np
import pytest

import scoregaze
from tests.checks import aligned, assert_all_right, share, systems
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import QUARTER_SEC, Bar, Sound, midi_bytes


def waltz(pickup=False):
    score = random_score(21, 20, beats=3)
    score.bars[6] = Bar(["r:8 D5:8 E5:4 F5:4", "r:4 G3:4 B2:4"])
    score.bars[:0] = [Bar(["G4:8 B4:8", "r:4"])] * pickup
    return score


def bar_starts(alignment):
    return [measure.start for system in systems(alignment) for measure in system.measures]


@pytest.mark.parametrize("meter", [None, (2, 4), (6, 4), (3, 8)])
def test_a_wrong_meter_or_none(meter):
    alignment, notes, heads = aligned(waltz(), meter=meter)
    assert_all_right(notes, heads)
    assert bar_starts(alignment) == [1.5 * bar for bar in range(20)]
    assert {system.numbering for system in systems(alignment)} == {"counted"}


def test_doubled_note_values():
    alignment, notes, heads = aligned(
        waltz(), rewrite=lambda sounds: [replace(s, start=2 * s.start, end=2 * s.end) for s in sounds]
    )
    assert (
        share(
            notes, heads, lambda note, head: note and (note.measure, note.onset) == (head.bar, 2 * head.onsets_sec[0])
        )
        > 0.98
    )
    assert bar_starts(alignment) == [3 * bar for bar in range(20)]


@pytest.mark.parametrize("lead_in", [0, 2, 8])
def test_a_pickup_unpadded_padded_or_after_a_count_in(lead_in):
    clicks = [Sound(beat, beat + 0.1, 76, staff=9) for beat in range(lead_in)]
    alignment, notes, heads = aligned(waltz(pickup=True), lead_in=lead_in, rewrite=lambda sounds: sounds + clicks)
    assert_all_right(notes, heads)
    assert (systems(alignment)[0].first_measure, systems(alignment)[0].start) == (0, lead_in * QUARTER_SEC)


def test_a_first_bar_that_starts_with_a_rest_is_bar_one():
    score = waltz()
    score.bars[0] = Bar(["r:4 E5:8 D5:8 C5:4", ""])
    alignment, _, _ = aligned(score)
    assert (systems(alignment)[0].first_measure, systems(alignment)[0].start) == (1, 0)


def test_a_piece_played_freely():
    rng = np.random.default_rng(0)

    def when(quarters):
        return 2.3 + 1.17 * quarters + 0.9 * np.sin(quarters / 4)

    def rubato(sounds):
        return [replace(s, start=when(s.start) + rng.normal(0, 0.03), end=when(s.end - 0.1)) for s in sounds]

    alignment, notes, heads = aligned(waltz(), rewrite=rubato, meter=None)
    assert share(notes, heads, lambda note, head: note and (note.pitch, note.measure) == (head.pitch, head.bar)) > 0.98
    assert bar_starts(alignment) == pytest.approx(when(3 * np.arange(20)) * QUARTER_SEC, abs=0.1)


@pytest.mark.parametrize("meter", [(3, 4), None])
def test_a_later_page_has_its_true_bar_numbers_or_none(meter):
    score = replace(waltz(), shows_numbers=False)
    sounds, heads = score.perform()
    sheet = engrave(score, pageHeight=1000)[1]
    (page,) = scoregaze.align(sheet.pixels, midi_bytes(sounds, meter)).pages
    notes = sheet.pair(page)
    assert len(notes) > 50
    assert share(notes, heads, lambda note, head: note.measure == (head.bar if meter else None)) == 1
    assert page.systems[0].numbering == ("inferred" if meter else None)


@pytest.mark.parametrize(("rests", "is_known"), [(1, False), (9, True)])
def test_a_later_page_of_a_part_that_opens_with_rests(rests, is_known):
    score = replace(waltz(), shows_numbers=False)
    score.bars[:0] = [Bar(["", ""]) for _ in range(rests)]
    sounds, heads = score.perform()
    sheet = engrave(score, pageHeight=1000)[1]
    notes = sheet.pair(scoregaze.align(sheet.pixels, midi_bytes(sounds, score.meter)).pages[0])
    assert share(notes, heads, lambda note, head: note.measure == (head.bar if is_known else None)) == 1


def test_a_later_page_takes_its_printed_numbers_whatever_the_file_counts():
    score = random_score(21, 40, beats=3)
    sounds, heads = score.perform(lead_in_quarters=7)
    sheet = engrave(score, pageHeight=1000)[1]
    (page,) = scoregaze.align(sheet.pixels, midi_bytes(sounds, None)).pages
    assert share(sheet.pair(page), heads, lambda note, head: note.measure == head.bar) == 1
