"""The page rules: files with an introduction, verses, a fermata, other notes or another key, on written-down marks."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoregaze.vision.vocabulary import Accidental, Kind, Value
from tests.aligning.test_rules import SOLO, names, of_kind, true_names
from tests.detections import decoded, mark, set_out
from tests.notation.writing import number
from training.music.arranging import arranged, delayed, with_rubato
from training.music.compose import PIANO, random_score
from training.music.score import Bar, Part, Score

FIRST_BARS = [1, 4, 7, 10]


def printed(score):
    """With its meter, and with every head's accidental."""
    systems = set_out(score)
    for staff in systems[0]:
        staff.append(number(Kind.METER, 3.2, score.meter[0], value=Value.QUARTER))
    return systems


def piece(seed=1, parts=PIANO):
    score = random_score(seed, 12, parts)
    return printed(score), *score.perform()


def first_bars(systems):
    return [system.first_measure for system in systems]


def fermata(sounds, at=17, quarters=2):
    return [replace(one, end=one.end + quarters * (one.start < at <= one.end)) for one in delayed(sounds, quarters, at)]


CHANGES = {
    "introduction": lambda sounds: [*delayed([one for one in sounds if one.start >= 36], -36), *delayed(sounds, 12)],
    "verses": lambda sounds: [*sounds, *delayed(sounds, 52), *delayed(sounds, 104)],
    "fermata": fermata,
    "fermata of a bar": lambda sounds: fermata(sounds, quarters=4),
    "silent bar": lambda sounds: delayed(sounds, 4, after=20),
    "free time": lambda sounds: with_rubato(sounds, np.random.default_rng(0)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_nothing_in_the_file_moves_the_bar_numbers_or_the_order(change):
    systems, sounds, _ = piece()
    found = decoded(systems, CHANGES[change](sounds))
    assert [measure.number for system in found for measure in system.measures] == list(range(1, 13))
    assert np.all(np.diff([system.start for system in found]) > 0)


def test_an_opening_page_starts_at_1_though_a_late_verse_is_a_little_closer():
    systems, sounds, _ = piece()
    introduction = piece(2)[1]
    varied = [replace(one, pitch=one.pitch + 12 * (index == 30)) for index, one in enumerate(sounds)]
    found = decoded(systems, [*introduction, *delayed(varied, 48), *delayed(piece(3)[1], 96), *delayed(sounds, 144)])
    assert first_bars(found) == FIRST_BARS


@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(-5, 6))
def test_another_arrangement_matches_in_any_key_and_renames_nothing(seed, semitones):
    (systems, sounds, heads), rng = piece(seed), np.random.default_rng(seed)
    found = decoded(systems, with_rubato(arranged(sounds, rng, semitones), rng))
    assert first_bars(found) == FIRST_BARS and names(found) == true_names(heads)
    assert [system.start for system in found] == pytest.approx([0, 7.8, 15.6, 23.4], abs=3)
    assert all(system.closeness < 0.8 and (system.transposition - semitones) % 12 == 0 for system in found)


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_an_arrangement_of_other_music_does_not_match(seed):
    found = decoded(piece(seed)[0], arranged(piece(seed + 1)[1], np.random.default_rng(seed)))
    assert [system.start for system in found] == [None] * 4 and first_bars(found) == FIRST_BARS


def test_a_shared_accompaniment_is_no_match():
    alberti = [" ".join(f"{name}:8" for name in 2 * chord.split()) for chord in ("C3 G3 E3 G3", "B2 G3 D3 G3") * 6]
    page, file = (
        Score(
            PIANO,
            [Bar([bar.staves[0], bass]) for bar, bass in zip(random_score(seed, 12, SOLO).bars, alberti, strict=True)],
        )
        for seed in (1, 2)
    )
    assert [system.start for system in decoded(printed(page), file.perform()[0])] == [None] * 4


@pytest.mark.parametrize("played", ["all", "the right hand", "other music", "free time"])
def test_every_head_has_its_name_value_and_place_whatever_the_file_plays(played):
    score = random_score(3, 12)
    sounds = random_score(4, 12).perform()[0] if played == "other music" else score.perform()[0]
    sounds = [one for one in sounds if not one.staff or played != "the right hand"]
    found = decoded(printed(score), CHANGES[played](sounds) if played in CHANGES else sounds)
    heads = [head for system in found for head in system.notes + system.unmatched]
    true = [
        (index, event.at, event.quarters, name)
        for index, staves in enumerate(score.events(), 1)
        for events in staves
        for event in events
        for name in event.names
    ]
    assert sorted((head.measure, head.beat, head.quarters, head.name) for head in heads) == sorted(true)


@pytest.mark.parametrize(("flat_belief", "name"), [(0, "G4"), (0.3, "Gb4")])
def test_the_file_settles_a_doubtful_accidental_and_no_clear_one(flat_belief, name):
    score = random_score(5, 12, SOLO)
    score.bars[4] = Bar(["C5:4 G4:4 A4:4 B4:4"])
    systems, sounds = printed(score), score.perform()[0]
    (head,) = [
        one for one in of_kind(systems[1][0], Kind.HEAD) if one["x"] > of_kind(systems[1][0], Kind.BARLINE)[0]["x"]
    ][1:2]
    head["accidental"] = 0
    head["accidental"][[Accidental.NONE, Accidental.FLAT]] = 1 - flat_belief, flat_belief
    found = decoded(systems, [replace(one, pitch=one.pitch - (one.start == 17)) for one in sounds])
    assert [(note.name, note.pitch) for note in found[1].notes if note.onset == 8.5] == [(name, 66)]


def test_the_file_brings_back_a_dot_that_was_missed():
    score = random_score(6, 12)
    score.bars[4] = Bar(["C5:4. D5:8 E5:2", "C3:4 E3:4 G3:4 E3:4"])
    systems = printed(score)
    for head in of_kind(systems[1][0], Kind.HEAD):
        head["dotted"] *= 0.1
    notes = decoded(systems, score.perform()[0])[1].notes
    assert [(note.value, note.dotted) for note in notes if note.onset == 8 and not note.staff] == [("quarter", True)]


def test_printed_numbers_outrank_the_count_and_a_fingering_does_not():
    systems, sounds, _ = piece()
    for (staff, _), first in zip(systems[1:], (44, 47, 50), strict=True):
        staff.append(number(Kind.BAR_NUMBER, 1, first))
    systems[0][0].append(number(Kind.BAR_NUMBER, of_kind(systems[0][0], Kind.BARLINE)[0]["x"], 3))
    assert first_bars(decoded(systems, sounds)) == [41, 44, 47, 50]


def reprise():
    """Six bars, played twice, then six others, and the first six written out again."""
    bars = random_score(7, 12).bars
    score = Score(
        PIANO, [*bars[:5], replace(bars[5], right="rptend"), *bars[6:11], replace(bars[11], right=""), *bars[:6]]
    )
    return printed(score), score.perform([*range(6), *range(18)])[0]


def test_a_written_out_reprise_is_not_taken_for_the_repeat():
    assert [system.start for system in decoded(*reprise())] == [0, 6, 24, 30, 36, 42]


def test_a_pin_moves_a_system():
    systems, sounds = reprise()
    sounds = delayed(sounds, 8)
    assert decoded(systems[4:], sounds)[0].start < 20
    assert [(one.first_measure, one.start) for one in decoded(systems[4:], sounds, pins={(0, 0): 13})] == [
        (13, 40),
        (16, 46),
    ]


def test_a_scan_that_is_cropped_to_its_staves_is_not_cut_off():
    systems, sounds, _ = piece()
    assert first_bars(decoded(systems, CHANGES["introduction"](sounds), is_at_edges=True)) == FIRST_BARS


def test_in_faint_print_the_file_gives_the_key():
    score = random_score(8, 12, [Part("treble", -4), Part("bass", -4)])
    systems, (sounds, heads) = set_out(score), score.perform()
    for staff in (staff for system in systems for staff in system):
        for head in of_kind(staff, Kind.HEAD):
            head["accidental"] = np.eye(len(Accidental))[Accidental.NONE]
        staff += [mark(Kind.KEY_SHARP, x) for x in (3, 3.5, 4)]
    found = decoded(systems, sounds, problem="unreadable")
    assert [system.start for system in found] == [0, 6, 12, 18] and {system.transposition for system in found} == {0}
    assert sum(len(system.notes) for system in found) > 0.9 * len(heads)


def test_a_faint_system_that_is_mostly_misread_takes_its_place_between_its_neighbours():
    systems, sounds, _ = piece(4)
    rng = np.random.default_rng(0)
    for head in (head for staff in systems[1] for head in of_kind(staff, Kind.HEAD)):
        head["step"] += rng.choice([-1, 1]) * (rng.random() < 0.9)
    assert [system.start for system in decoded(systems, sounds, problem="unreadable")] == [0, 6, 12, 18]
