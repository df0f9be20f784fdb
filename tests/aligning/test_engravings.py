"""What breaks the rule of one head for one note, and what changes a head's pitch."""

from dataclasses import replace

import numpy as np
import pytest

import scoregaze
from tests.checks import aligned, assert_all_right, share, systems
from training.camera.made import engrave, sounds_right
from training.music.compose import PIANO, random_bars, random_score
from training.music.score import Bar, Part, Score, midi_bytes


def among_others(*special, parts=PIANO):
    """The given bars, from bar 5 on, in a made-up piece."""
    score = random_score(1, 10, parts)
    score.bars[4:4] = [Bar(text.split("|")) for text in special]
    return score


def test_a_tied_over_head_has_its_pitch_and_its_own_time():
    _, notes, heads = aligned(among_others("C5:4 D5:4 F#5:2~ | C3:2 E3+G3:2~", "F#5:4 G5:4 A5:2 | E3+G3:2 D3:2"))
    tied = notes["b5s0e0n0"]
    assert (tied.pitch, tied.name, tied.tied, tied.onset, tied.plays) == (78, "F#5", True, 10, [[10, 10.5]])
    assert tied.midi == notes["b4s0e2n0"].midi
    assert {name for name, note in notes.items() if note.tied} == {"b5s0e0n0", "b5s1e0n0", "b5s1e0n1"}
    assert_all_right(notes, heads)


def test_a_unison_of_two_staves_gives_each_head_its_own_tracks_note():
    _, notes, _ = aligned(among_others("C4:4 D4:4 E4:2 | C4:2 G3:2"))
    upper, lower = notes["b4s0e0n0"], notes["b4s1e0n0"]
    assert [(note.midi[0][0], note.plays) for note in (upper, lower)] == [(1, [[8, 8.5]]), (2, [[8, 9]])]


def test_a_trill_is_one_head():
    alignment, notes, heads = aligned(among_others("E5:4 C5:2t A4:4 | C3:4 E3:4 G3:4 F3:4"))
    trill = notes["b4s0e1n0"]
    assert (trill.pitch, trill.plays) == (72, [[8.5, 9.5]])
    assert [pitch for _, _, pitch in trill.midi] == [72, 74] * 8
    assert sum(len(system.notes) for system in systems(alignment)) == len(heads)


def test_grace_notes_sound_before_their_bar_and_stay_in_it():
    _, notes, heads = aligned(among_others("D5:8g C5:4 E5:4 A5:8g G5:2 | C3:2 E3:2"))
    assert [notes[name].grace for name in ("b4s0e0n0", "b4s0e1n0", "b4s0e3n0")] == [True, False, True]
    assert_all_right(notes, heads)


def test_a_rolled_chord_is_one_column():
    def roll(sounds):
        return [
            replace(s, start=s.start + 0.1 * [48, 55, 64, 67, 72].index(s.pitch)) if s.start == 16 else s
            for s in sounds
        ]

    _, notes, _ = aligned(among_others("E4+G4+C5:2 D5:2 | C3+G3:2 B2:2"), rewrite=roll)
    assert [notes[f"b4s0e0n{place}"].onset for place in range(3)] == [8.1, 8.15, 8.2]


def test_a_slow_roll_is_struck_and_not_tied():
    pitches = [40, 47, 56, 64, 71, 76, 80, 83]

    def roll(sounds):
        return [replace(s, start=16 + pitches.index(s.pitch) / 8) if s.start == 16 else s for s in sounds]

    _, notes, _ = aligned(among_others("B4+E5+G#5+B5:1 | E2+B2+G#3+E4:1"), rewrite=roll)
    chord = sorted((note.pitch, note.onset, note.tied) for name, note in notes.items() if name.startswith("b4s"))
    assert chord == [(pitch, pytest.approx(8 + place / 16, abs=0.001), False) for place, pitch in enumerate(pitches)]


def test_stroked_chords_take_their_written_length():
    chord = "E4+G4+C5"
    _, notes, heads = aligned(among_others(*[f"{chord}:8 {chord}:8 {chord}:4s {chord}:2s | C3:1"] * 2))
    stroked = [notes[f"b{bar}s0e{event}n2"] for bar in (4, 5) for event in range(4)]
    assert [note.onset for note in stroked] == [8, 8.25, 8.5, 9, 10, 10.25, 10.5, 11]
    assert [len(note.midi) for note in stroked] == [1, 1, 2, 4] * 2
    assert_all_right(notes, heads)


def test_quick_notes_that_end_a_line_are_no_ornament_of_the_next():
    score = among_others("C5:2 G5:4 F5:8. E5:32 D5:32 | C3:2 E3:2", "C5:1 | C3:1")
    score.bars[5].new_line = True
    _, notes, _ = aligned(score, style={"breaks": "line"})
    assert (notes["b5s0e0n0"].onset, len(notes["b5s0e0n0"].midi)) == (10, 1)


def test_clef_changes_octave_lines_and_cross_staff_notes():
    score = among_others(
        "C5:4 B4:4 A4:4 G4:4 | C3:4 treble E4:4 G4:4 A4:4",
        "C6:48 E6:48 G6:88 F6:88 D6:48 | F4:4 G4:4 bass D3:4 G2:4",
        "G5:2 A5:2 | C3:4 G3:4 E4:4^ G4:4^",
    )
    _, notes, heads = aligned(score)
    assert (notes["b4s1e1n0"].clef, notes["b5s0e2n0"].name, notes["b6s1e3n0"].staff) == ("treble", "G6", 0)
    assert_all_right(notes, heads)


def test_names_are_as_printed():
    _, notes, _ = aligned(among_others("E#4:4 F4:4 Cb5:4 F##4:4 | Bbb2:2 A2:2"))
    named = [
        (notes[name].name, notes[name].pitch) for name in ("b4s0e0n0", "b4s0e1n0", "b4s0e2n0", "b4s0e3n0", "b4s1e0n0")
    ]
    assert named == [("E#4", 65), ("F4", 65), ("Cb5", 71), ("F##4", 67), ("Bbb2", 45)]


@pytest.mark.parametrize("clef", ["treble", "bass", "alto", "tenor"])
def test_one_staff_in_each_clef(clef):
    _, notes, heads = aligned(random_score(2, 16, [Part(clef, sharps=-3)]))
    assert_all_right(notes, heads)


EIGHT = [
    Part("treble", 1, size_percent=75),
    Part("treble", 3, transposition=-2),
    Part("treble", 2, transposition=-7),
    Part("treble8", 1),
    Part("alto", 1),
    Part("tenor", 1, size_percent=80),
    Part("bass", 1),
    Part("bass", 1, transposition=-12),
]


def test_eight_staves_of_mixed_sizes_with_transposing_instruments():
    alignment, notes, heads = aligned(random_score(3, 8, EIGHT))
    assert {len(system.staves) for system in systems(alignment)} == {8}
    assert share(notes, heads, sounds_right) > 0.97
    assert (
        share(
            {name: note for name, note in notes.items() if note and note.staff < 7},
            heads,
            lambda note, head: note.name == head.name,
        )
        > 0.98
    )


QUARTET = [Part("treble"), Part("treble"), Part("alto"), Part("bass")]


@pytest.mark.parametrize("player", [0, 2])
def test_one_players_part_against_the_ensembles_file(player):
    whole = random_score(4, 24, QUARTET)
    part = Score([QUARTET[player]], [replace(bar, staves=[bar.staves[player]]) for bar in whole.bars])
    alignment, notes, heads = aligned(part, rewrite=lambda _: whole.perform()[0])
    assert_all_right(notes, heads)
    assert {track for system in systems(alignment) for note in system.notes for track, _, _ in note.midi} == {
        player + 1
    }


@pytest.mark.parametrize("player", [0, 3])
def test_a_full_score_against_one_parts_file(player):
    _, notes, heads = aligned(
        random_score(5, 12, QUARTET), rewrite=lambda sounds: [s for s in sounds if s.staff == player]
    )
    assert_all_right({name: note for name, note in notes.items() if heads[name].staff == player}, heads)
    assert not any(note for name, note in notes.items() if heads[name].staff != player)


@pytest.mark.parametrize("semitones", [-12, -5, 1, 14])
def test_a_file_in_another_key(semitones):
    alignment, notes, heads = aligned(
        random_score(6, 12), rewrite=lambda sounds: [replace(s, pitch=s.pitch + semitones) for s in sounds]
    )
    assert (
        share(notes, heads, lambda note, head: note and (note.name, note.pitch) == (head.name, head.pitch + semitones))
        > 0.98
    )
    assert {system.transposition for system in systems(alignment)} == {semitones}


def test_multi_bar_rests_count_their_bars():
    bars = random_bars(np.random.default_rng(7), [Part()], 20)
    bars[12:12] = [Bar([""], rests=7), Bar([""])]
    bars[:0] = [Bar([""], rests=4)]
    alignment, notes, heads = aligned(Score([Part()], bars))
    assert_all_right(notes, heads)
    rests = [
        (m.number, m.count, m.start, m.end) for system in systems(alignment) for m in system.measures if m.count > 1
    ]
    assert rests == [(1, 4, 0, 8), (17, 7, 32, 46)]


def test_a_clef_after_an_opening_rest_makes_no_pickup():
    score = random_score(10, 8)
    score.bars[0] = Bar(["r:4 C5:4 B4:4 A4:4", "r:4 treble E4:4 D4:4 C4:4"])
    score.bars[1].staves = [score.bars[1].staves[0], "bass " + score.bars[1].staves[1]]
    alignment, notes, heads = aligned(score)
    assert (systems(alignment)[0].first_measure, systems(alignment)[0].start) == (1, 0)
    assert_all_right(notes, heads)


def test_a_repeat_sign_that_splits_a_bar_before_bars_of_rest():
    bars = random_bars(np.random.default_rng(11), [Part()], 12)
    bars[6:6] = [Bar(["C5:4 E5:4 G5:4"], right="rptend"), Bar(["r:4"]), Bar([""]), Bar([""])]
    alignment, notes, heads = aligned(Score([Part()], bars))
    measures = [measure for system in systems(alignment) for measure in system.measures]
    assert [(one.number, one.end) for one in measures[7:10]] == [(7, 14), (8, 16), (9, 18)]
    assert_all_right(notes, heads)


def test_a_key_signature_before_a_repeat_sign_is_no_bar():
    bars = random_bars(np.random.default_rng(13), [Part()], 10)
    bars[10:] = [Bar([""], new_line=True), Bar([""], right="dbl"), Bar([""], left="rptstart", sharps=4), Bar(["E5:1"])]
    alignment, _, _ = aligned(Score([Part()], bars), style={"breaks": "smart", "breaksSmartSb": 0})
    assert [(one.number, one.start) for one in systems(alignment)[-1].measures] == [
        (11, 20),
        (12, 22),
        (13, 24),
        (14, 26),
    ]


def test_a_page_that_opens_with_the_second_half_of_a_bar():
    score = random_score(12, 16)
    score.bars[8:8] = [Bar(["C5:2.", "C3:2."], right="dbl"), Bar(["G4:4", "E3:4"])]
    page = engrave(Score(PIANO, score.bars[9:]))[0]
    assert systems(scoregaze.align(page.pixels, midi_bytes(score.perform()[0])))[0].start == 17.5


def test_a_clef_change_in_the_rests_that_open_a_line():
    bars = random_bars(np.random.default_rng(8), [Part("bass")], 5)
    bars[3:3] = [Bar([""], new_line=True), Bar(["r:4 tenor r:4 r:4 D4:4"]), Bar(["E4:2 bass C3:2"])]
    alignment, notes, heads = aligned(Score([Part("bass")], bars), style={"breaks": "line"})
    assert_all_right(notes, heads)
    assert (systems(alignment)[1].first_measure, systems(alignment)[1].start) == (4, 6)


@pytest.mark.parametrize("clefs", [("treble", "treble8"), ("treble", "treble", "treble8", "bass")])
def test_an_octave_clef_among_others(clefs):
    _, notes, heads = aligned(random_score(9, 20, [Part(clef, sharps=2) for clef in clefs]))
    assert_all_right(notes, heads)
