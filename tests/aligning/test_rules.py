"""What the decoder does around its model: each test fails without one rule. None needs a picture."""

from dataclasses import replace

import numpy as np
import pytest

from scoregaze.vision.vocabulary import Kind
from tests.detections import decoded, mark, set_out
from training.music.compose import PIANO, random_score
from training.music.score import Bar, Part, Score, Sound, spelling

SOLO = [Part()]
QUARTET = [Part("treble"), Part("treble"), Part("alto"), Part("bass")]


def made(seed=1, bars=12, parts=PIANO):
    score = random_score(seed, bars, parts)
    return set_out(score), *score.perform()


def names(systems):
    return sorted(head.name for system in systems for head in system.notes + system.unmatched)


def true_names(heads):
    return sorted(head.name for head in heads.values())


def bars(systems):
    return [(measure.number, measure.start) for system in systems for measure in system.measures]


def of_kind(marks, kind):
    return [one for one in marks if one["kind"] == kind]


def shifted(sounds, semitones, where):
    return [replace(sound, pitch=sound.pitch + semitones * where(sound)) for sound in sounds]


def canon():
    """The left hand plays the right hand's last bar, an octave lower."""
    tune = [bar.staves[0] for bar in random_score(2, 13, SOLO).bars]
    lower = [text.replace("4:", "3:").replace("5:", "4:") for text in tune]
    return Score(PIANO, [Bar(texts) for texts in zip(tune[1:], lower, strict=False)])


@pytest.mark.parametrize("staff", [0, 1])
@pytest.mark.parametrize("score", [canon(), random_score(3, 12)], ids=["canon", "unlike hands"])
def test_one_hands_track_gets_that_hand_and_the_printed_names(score, staff):
    sounds, heads = score.perform()
    found = decoded(set_out(score), sounds, tracks=[staff + 1])
    assert names(found) == true_names(heads)
    assert [note.staff for system in found for note in system.notes] == [
        head.staff for head in heads.values() if head.staff == staff
    ]
    assert {system.transposition for system in found} == {0}


def test_other_players_staves_are_not_bent_to_fit():
    systems, sounds, heads = made(4, 18, QUARTET)
    found = decoded(systems, sounds, tracks=[1])
    assert {note.staff for system in found for note in system.notes} == {0}
    assert names(found) == true_names(heads)


@pytest.mark.parametrize(
    ("semitones", "where", "transposition"),
    [
        (-12, lambda sound: sound.staff == 1, 0),
        (12, lambda sound: sound.staff == 1, 0),
        (-12, lambda sound: sound.staff == 0, -12),
        (12, lambda sound: sound.staff == 0 and 16 <= sound.start < 20, 0),
    ],
)
def test_octaves_that_only_the_file_has_change_no_name(semitones, where, transposition):
    systems, sounds, heads = made()
    found = decoded(systems, shifted(sounds, semitones, where))
    assert names(found) == true_names(heads)
    assert not any(system.unmatched for system in found)
    assert {system.transposition for system in found} == {transposition}


@pytest.mark.parametrize(("steps", "ottava"), [(-7, [0.98, 0.02, 0]), (0, [0, 1, 0])], ids=["missed", "imagined"])
def test_the_file_settles_an_octave_line(steps, ottava):
    systems, sounds, heads = made()
    for one in of_kind(systems[1][0], Kind.HEAD)[3:11]:
        one["step"], one["ottava"] = one["step"] + steps, ottava
    assert names(decoded(systems, sounds)) == true_names(heads)


def test_the_file_settles_a_missed_change_of_clef():
    systems, sounds, heads = made()
    for one in of_kind(systems[1][1], Kind.HEAD)[-7:]:
        one["step"] -= 12
    assert names(decoded(systems, sounds)) == true_names(heads)


@pytest.mark.parametrize("system", [0, 3])
def test_a_system_with_a_misread_clef_is_found_beside_its_neighbour(system):
    score = random_score(5, 13, SOLO)
    del score.bars[-1]
    systems, (sounds, heads) = set_out(score), score.perform(lead_in_quarters=4)
    systems[system][0][0]["kind"] = Kind.F_CLEF
    found = decoded(systems, [Sound(0, 1, 30, 0), *sounds])
    assert [system.start for system in found] == [2, 8, 14, 20]
    assert names(found) == true_names(heads)


def test_the_key_of_a_page_without_signatures_is_the_files():
    systems, sounds, heads = made(6, parts=[Part(sharps=5)])
    for system in systems:
        del system[0][0]
    for one, true in zip(
        (one for (staff,) in systems for one in of_kind(staff, Kind.HEAD)), heads.values(), strict=True
    ):
        degree, alteration = spelling(true.name)
        if alteration == (degree % 7 not in (2, 6)):
            one["accidental"] = np.eye(6)[0]
    found = decoded(systems, sounds)
    assert min(system.confidence for system in found) > 0.95


def test_a_part_that_is_not_printed_is_set_aside():
    systems, sounds, _ = made(parts=SOLO)
    other = [replace(sound, staff=1) for sound in made(7, parts=[Part("bass")])[1]]
    alone, accompanied = (decoded(systems, played) for played in (sounds, sounds + other))
    assert [system.confidence for system in accompanied] == [system.confidence for system in alone]


def test_the_grid_puts_in_a_missed_barline_and_takes_out_a_stem():
    systems, sounds, _ = made(parts=SOLO)
    of_kind(systems[1][0], Kind.BARLINE)[0]["belief"] = 0.2
    systems[2][0].append(mark(Kind.BARLINE, of_kind(systems[2][0], Kind.HEAD)[1]["x"] + 1, belief=0.7))
    assert bars(decoded(systems, sounds)) == [(bar + 1, 2 * bar) for bar in range(12)]


def test_a_bar_without_the_files_grid_and_of_double_length_ends_the_count():
    systems, sounds, _ = made(parts=SOLO)
    of_kind(systems[2][0], Kind.BARLINE)[0]["belief"] = 0.05
    assert [system.first_measure for system in decoded(systems, sounds, meter=(5, 8))] == [1, 4, 7, None]


def test_a_few_bars_in_common_with_other_music_are_no_match():
    ours, other = random_score(8, 24, SOLO), random_score(9, 10, SOLO)
    other.bars[4:6] = ours.bars[10:12]
    systems, sounds = set_out(other, bars_per_system=2), ours.perform()[0]
    assert decoded(systems[2:3], sounds)[0].start == 20
    assert [system.start for system in decoded(systems, sounds)] == [None] * 5


def test_a_few_notes_are_believed_only_if_they_are_the_whole_file():
    score = Score(SOLO, [Bar(["C5:4 G4:4 E5:4 A4:4"]), Bar(["F5:4 D5:4 B4:2"])])
    systems, sounds = set_out(score), score.perform()[0]
    rest = [Sound(8 + beat, 9 + beat, 40, 0) for beat in range(8)]
    assert [decoded(systems, played)[0].start for played in (sounds, sounds + rest)] == [0, None]


def test_a_system_that_the_file_leaves_unfinished_is_in_doubt():
    score = random_score(10, 12, SOLO)
    score.bars[10].right = "dbl"
    found = decoded(set_out(score), score.perform(range(11))[0])
    assert [system.confidence > 0.9 for system in found] == [True, True, True, False]
