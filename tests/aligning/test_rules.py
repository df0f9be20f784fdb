"""The rules around the decoder's model, on marks that need no picture."""

from dataclasses import replace

import numpy as np
import pytest

from scoregaze.aligning.model.hypothesis import Hypothesis
from scoregaze.aligning.notes.links import Links
from scoregaze.aligning.notes.names import name_heads
from scoregaze.notation.reading import read_score
from scoregaze.notation.spelling import BASS
from scoregaze.vision.vocabulary import Kind
from tests.detections import decoded, head, mark, page, set_out
from training.music.compose import PIANO, random_score
from training.music.score import Bar, Part, Score, Sound, spelling

SOLO = [Part()]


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


def test_another_players_staff_is_not_bent_to_fit_a_like_tune():
    systems, sounds, _ = made(4, 18, [Part("treble"), Part("bass")])
    tune = of_kind(systems[2][0], Kind.HEAD)
    alike = [head(one["x"], int(one["step"]) + 5 * (index % 3 == 0)) for index, one in enumerate(tune)]
    systems[2][1] = [one for one in systems[2][1] if one["kind"] != Kind.HEAD] + alike
    found = decoded(systems, sounds, tracks=[1])
    assert {note.staff for system in found for note in system.notes} == {0}


def test_a_file_with_only_the_accompaniment_of_many_players():
    systems, sounds, heads = made(4, 9, [*SOLO * 6, *PIANO])
    found = decoded(systems, [sound for sound in sounds if sound.staff > 5])
    matched = sum(note.staff > 5 for system in found for note in system.notes)
    assert matched == sum(head.staff > 5 for head in heads.values())


def test_a_bass_part_with_its_clefs_out_of_sight():
    systems, sounds, heads = made(6, parts=[Part("bass")])
    assert names(decoded([[staff[1:]] for (staff,) in systems], sounds)) == true_names(heads)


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
    assert names(decoded(systems, sounds[: len(sounds) // 2] + sounds[len(sounds) // 2 + 4 :])) == true_names(heads)


def test_a_part_that_is_not_printed_is_set_aside():
    systems, sounds, _ = made()
    sounds = [replace(one, staff=2 * one.staff) for one in sounds]
    others = [replace(one, staff=1) for one in made(7, parts=[Part("alto")])[1]]
    alone, accompanied = (decoded(systems, played) for played in (sounds, sounds + others))
    assert [system.confidence for system in accompanied] == [system.confidence for system in alone]


def test_the_grid_puts_in_a_missed_barline_and_takes_out_a_stem():
    systems, sounds, _ = made(parts=SOLO)
    of_kind(systems[1][0], Kind.BARLINE)[0]["belief"] = 0.2
    systems[2][0].append(mark(Kind.BARLINE, of_kind(systems[2][0], Kind.HEAD)[1]["x"] + 1, belief=0.7))
    assert bars(decoded(systems, sounds)) == [(bar + 1, 2 * bar) for bar in range(12)]


def test_a_bar_without_the_files_grid_and_of_double_length_counts_twice():
    systems, sounds, _ = made(parts=SOLO)
    of_kind(systems[2][0], Kind.BARLINE)[0]["belief"] = 0.05
    assert [system.first_measure for system in decoded(systems, sounds, meter=(5, 8))] == [1, 4, 7, 10]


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


def test_a_last_system_that_is_only_a_little_like_the_file_is_left_out():
    systems, sounds, _ = made(10, parts=SOLO)
    last = [sound for sound in sounds if sound.start >= 36]
    wrong = shifted(sounds, 4, lambda sound: sound in last and last.index(sound) % 9 in (1, 3, 5, 7, 8))
    assert [system.start for system in decoded(systems, wrong)] == [0, 6, 12, None]


def test_a_downbeat_that_is_played_early_does_not_move_its_barline():
    score = random_score(10, 12, SOLO)
    score.bars[5:7] = [Bar(["C5:2 E5:2"]), Bar(["G5:1"])]
    sounds = [replace(one, start=one.start - 0.25 * (one.start == 24)) for one in score.perform()[0]]
    assert bars(decoded(set_out(score), sounds)) == [(bar + 1, 2 * bar) for bar in range(12)]


def test_a_page_that_opens_with_a_rest_starts_at_its_barline_whatever_the_file_plays_there():
    score = random_score(12, 12, SOLO)
    score.bars[6] = Bar(["E3:4 r:4 G4:2"])
    sounds, score.bars = score.perform()[0], [Bar(["r:4 r:4 G4:2"]), *score.bars[7:]]
    assert decoded(set_out(score), sounds)[0].start == 12


def test_without_a_grid_a_page_ends_where_the_next_note_starts():
    systems, sounds, _ = made(parts=SOLO)
    late = [replace(one, start=one.start + 0.25, end=one.end + 0.25) if one.start >= 36 else one for one in sounds]
    assert decoded(systems[:3], late, meter=(5, 8))[-1].end == 18.125


def test_a_true_grid_tells_repeated_notes_apart():
    score = random_score(10, 12, SOLO)
    score.bars[4:6] = [Bar(["G4:4 C5:4 C5:4 C5:4"]), Bar(["C5:4 C5:4 C5:4 E5:4"])]
    systems = set_out(score)
    (staff,) = systems[1]
    barline_x = of_kind(staff, Kind.BARLINE)[1]["x"]
    before = [one for one in of_kind(staff, Kind.HEAD) if one["x"] < barline_x]
    before[-2]["belief"] = 0
    staff.append(head(barline_x + 4, 1))
    notes = decoded(systems, score.perform()[0])[1].notes
    assert all(note.measure == note.onset // 2 + 1 for note in notes)


def test_a_silent_staff_keeps_its_names_whatever_was_assumed_of_it():
    (system,) = read_score([[page([[mark(Kind.G_CLEF, 2), head(10, 0), mark(Kind.BARLINE, 20)]])]]).systems()
    hypothesis = Hypothesis.as_printed(system.heads).assuming(clef=BASS, silent=True)
    degrees, pitches, _ = hypothesis.spellings()
    assert name_heads(Links(hypothesis, {}, None, degrees[:, 0], pitches[:, 0], np.array([False]), None, None))[0] == [
        "B4"
    ]


def test_a_system_that_goes_back_in_the_file_is_in_doubt():
    score = random_score(10, 12, SOLO)
    score.bars[5].right = "dbl"
    (system,) = decoded(set_out(score, 12), score.perform([*range(6, 12), *range(6)])[0])
    assert system.confidence <= 0.5


def test_a_page_that_opens_with_an_upbeat_starts_at_its_note_although_that_is_late_in_the_bar():
    score = random_score(12, 12, SOLO)
    score.bars[6] = Bar(["C5:2. G4:4"])
    sounds, score.bars = score.perform()[0], [Bar(["G4:4"]), *score.bars[7:]]
    systems = set_out(score)
    assert decoded(systems, [sound for sound in sounds if sound.start != 24])[0].start == 13.5


def test_a_last_chord_may_be_held_past_its_bar():
    systems, sounds, _ = made(parts=SOLO)
    assert decoded(systems, [*sounds[:-1], replace(sounds[-1], end=54)])[-1].end == 27


def test_bars_of_rest_after_the_end_are_another_pieces():
    score = random_score(10, 6, SOLO)
    sounds = score.perform()[0]
    score.bars += [Bar([""])] * 3
    assert [system.start for system in decoded(set_out(score), sounds)] == [0, 6, None]


def test_without_a_grid_a_bar_that_opens_with_a_narrow_rest_keeps_strict_time():
    score = random_score(10, 12, SOLO)
    score.bars[5] = Bar(["C5:8 D5:8 E5:4 G4:2"])
    sounds = [replace(one, start=one.start + 0.25 * (one.start == 20)) for one in score.perform()[0]]
    assert bars(decoded(set_out(score), sounds, meter=(5, 8))) == [(bar + 1, 2 * bar) for bar in range(12)]


def test_without_a_grid_the_halves_of_a_bar_count_once_and_an_unread_multi_bar_rest_ends_the_count():
    score = random_score(10, 14, SOLO)
    score.bars[3:4] = [Bar(["C5:4 D5:4"], right="dbl"), Bar(["E5:4 G4:4"])]
    score.bars[9] = Bar([""], rests=3)
    systems = set_out(score)
    systems[3][0].append(mark(Kind.MULTI_REST, 8))
    numbers = [number for number, _ in bars(decoded(systems, score.perform()[0], meter=(5, 8)))]
    assert numbers == [1, 2, 3, 4, 4, 5, 6, 7, 8, 9] + [None] * 5


def test_without_a_grid_a_system_without_barlines_ends_the_count():
    systems, sounds, _ = made(parts=SOLO)
    unbarred = [[[one for one in staff if one["kind"] != Kind.BARLINE]] for (staff,) in systems]
    for (staff,) in unbarred:
        staff.append(mark(Kind.STAFF_START, staff[-1]["x"] + 3))
    assert [system.first_measure for system in decoded(unbarred, sounds)] == [1, None, None, None]


def test_a_system_whose_barlines_were_all_missed_counts_by_the_grid():
    systems, sounds, _ = made(parts=SOLO)
    (staff,) = systems[1]
    staff[:] = [one for one in staff if one["kind"] != Kind.BARLINE]
    staff.append(mark(Kind.STAFF_START, staff[-1]["x"] + 3))
    assert [system.first_measure for system in decoded(systems, sounds)] == [1, 4, 7, 10]


def repeated(order):
    score = random_score(13, 12, SOLO)
    score.bars[5].right = "rptend"
    return set_out(score), score.perform(order)[0]


def passes(systems):
    return [len(measure.passes) for system in systems for measure in system.measures]


def test_a_repeat_is_followed_through_a_players_slip():
    systems, sounds = repeated([*range(6), *range(12)])
    slip = next(sound for sound in sounds if sound.start > 33)
    assert passes(decoded(systems, shifted(sounds, 1, lambda sound: sound is slip))) == [2] * 6 + [1] * 6


def test_a_repeat_sign_vouches_for_its_bars_when_the_rest_is_out_of_sight():
    systems, sounds = repeated([*range(6), *range(12)])
    assert passes(decoded(systems[:2], sounds)) == [2] * 6


def test_the_notes_that_two_endings_start_with_are_not_the_firsts_again():
    score = random_score(13, 12, SOLO)
    score.bars[5:7] = [Bar(["C5:4 D5:4 E5:2"], right="rptend"), Bar(["C5:4 D5:4 G4:2"])]
    sounds = score.perform([*range(6), *range(5), *range(6, 12)])[0]
    assert passes(decoded(set_out(score)[:2], sounds)) == [2] * 5 + [1]


def test_a_repeat_of_two_notes_is_still_one():
    score = random_score(13, 9, SOLO)
    score.bars[4] = Bar(["C5:2 E4:2"], right="rptend")
    assert passes(decoded(set_out(score), score.perform([*range(5), *range(4, 9)])[0])) == [1] * 4 + [2] + [1] * 4


def test_without_a_grid_a_repeat_sign_may_split_a_bar():
    score = random_score(13, 12, SOLO)
    score.bars[5:6] = [Bar(["C5:4 E5:4 G4:4"], right="rptend"), Bar(["A4:4"])]
    score.bars[:0] = [Bar(["G4:4"])]
    sounds = score.perform([*range(7), *range(14)])[0]
    assert [number for number, _ in bars(decoded(set_out(score), sounds, meter=(5, 8)))] == score.numbers()


def test_bars_are_counted_from_a_start_that_fits_better_the_second_time():
    systems, sounds = repeated([*range(6), *range(12)])
    systems[0][0].append(mark(Kind.METER, 3))
    slips = sounds[8:26:8]
    found = decoded(systems, shifted(sounds, 4, lambda sound: sound in slips))
    assert [(system.first_measure, system.start) for system in found] == [(1, 0), (4, 6), (7, 24), (10, 30)]
