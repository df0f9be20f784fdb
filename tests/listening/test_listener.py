"""Live following, with the real network, on rendered sound."""

import io

import cv2
import mido
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scoregaze
from benchmarks.listening import BLOCK, follow, wait
from scoregaze.example import MIDI
from scoregaze.reference import load_reference
from tests.sounds import BAR_SEC, needs_instruments, rng, take
from training.music.compose import random_score
from training.music.score import Part, midi_bytes
from training.sound import rooms
from training.sound.instruments import RATE_HZ
from training.sound.playing import top_line
from training.sound.takes import VIOLIN, VOICE, Take, accuracy

pytestmark = needs_instruments


def heard(sound, reference=MIDI, rate_hz=RATE_HZ, **options):
    listener = scoregaze.Listener(reference, rate_hz, **options)
    return [listener.update(sound[start : start + BLOCK]) for start in range(0, len(sound), BLOCK)]


def on_place(played, answers):
    moments = (np.arange(len(answers)) + 1) * BLOCK / RATE_HZ
    return accuracy(played.chords, moments, np.array([one.time for one in answers], float))[0]


def made_up(seed, *clefs):
    score = random_score(seed, 24, [Part(clef, 2) for clef in clefs])
    return midi_bytes(score.perform(None)[0], score.meter)


@pytest.mark.parametrize("slowness", [0.4, 2.5])
def test_it_follows_from_silence_at_any_tempo_through_wrong_notes(slowness):
    played = take((0, 8), slowness=slowness, wrong_share=0.05)
    moments, places = follow(MIDI, played.sound(rng()))
    assert np.isnan(places[moments < played.chords[0, 0]]).all()
    on, prompt = accuracy(played.chords, moments, places)
    assert on > 0.98 and prompt > 0.93


def test_it_follows_dense_pedalled_playing_in_a_room():
    midi = made_up(3, "treble", "treble", "bass")
    played = take((0, 10), reference=load_reference(midi), slowness=0.8)
    assert on_place(played, heard(played.in_room(rng(), pedal_sec=1.5), midi)) > 0.95


def test_it_finds_any_bar_and_goes_back_with_the_player():
    played = take((36, 41), (38, 43), (0, 4))
    assert on_place(played, heard(played.sound(rng()))) > 0.85


def test_told_of_a_start_and_a_loop_it_is_right_from_the_first_note():
    played = take((24, 26), (24, 26), (24, 26), stop_sec=0.01)
    assert on_place(played, heard(played.sound(rng()), start=24 * BAR_SEC, loop=(24 * BAR_SEC, 26 * BAR_SEC))) > 0.99


@pytest.mark.parametrize("part", [0, 1])
def test_it_follows_one_hand_alone(part):
    played = take((0, 12), part=part)
    answers = heard(played.sound(rng()))
    assert on_place(played, answers) > 0.95
    assert sum(len(mark.missed) for one in answers for mark in one.marks) <= 3


def test_it_finds_the_hands_in_a_file_of_one_track():
    file = mido.MidiFile(MIDI)
    file.tracks = [[one.copy(channel=0) if one.type.startswith("note") else one for one in file.merged_track]]
    file.save(file=(merged := io.BytesIO()))
    played = take((0, 12), part=1)
    assert on_place(played, heard(played.sound(rng()), merged.getvalue())) > 0.95


@pytest.mark.parametrize(("program", "semitones"), [(VIOLIN, 0), (VOICE, -12)])
def test_it_follows_a_violin_and_a_voice_an_octave_lower(program, semitones):
    played = Take(top_line(take((0, 10), part=0, slowness=1.3).played))
    played.played["pitch"] += semitones
    assert on_place(played, heard(played.sound(rng(), program))) > 0.93


@pytest.mark.parametrize("cents", [-50, 50])
def test_it_follows_an_instrument_a_quarter_tone_off(cents):
    played = take((0, 8))
    answers = heard(played.sound(rng()), rate_hz=RATE_HZ * 2 ** (cents / 1200))
    assert on_place(played, answers) > 0.97 and not any(mark.wrong for one in answers for mark in one.marks)


@pytest.mark.parametrize("cents", [-30, 20])
def test_it_says_how_sharp_or_flat_a_held_note_is(cents):
    played = Take(top_line(take((0, 4), part=0, slowness=2).played))
    answers = heard(played.sound(rng(), VIOLIN), rate_hz=RATE_HZ * 2 ** (cents / 1200))
    held = [one for one in answers if one.pitch]
    assert len(held) > len(answers) / 3 and {one.pitch for one in held} >= {67, 74}
    assert np.median([one.cents for one in held]) == pytest.approx(cents, abs=8)


@pytest.mark.parametrize("other", [rooms.talk, rooms.clicks])
def test_talk_and_a_metronome_do_not_move_it(other):
    music, noise = take((0, 3)).sound(rng()), other(rng(), 8 * RATE_HZ)
    noise = noise * music.std() / noise.std()
    places = [one.time for one in heard(np.concatenate([noise, music, noise], dtype=np.float32))]
    assert set(places[: len(noise) // BLOCK]) == {None}
    assert set(places[-len(noise) // BLOCK :]) == {2.75 * BAR_SEC + 0.125}


def test_its_own_accompaniment_does_not_move_it():
    played, listener = take((0, 6), part=1), scoregaze.Listener(MIDI, RATE_HZ)
    sound, notes, answers = played.sound(rng()), played.played, []
    for start in range(0, len(sound), BLOCK):
        ago_sec = (start + BLOCK) / RATE_HZ - notes["start"]
        own = notes["pitch"][(ago_sec >= 0) & (ago_sec < 0.35)].tolist()
        answers.append(listener.update(sound[start : start + BLOCK], ignore=own))
    assert {one.time for one in answers} == {None}


def test_it_says_when_it_is_lost_and_finds_its_way_back():
    other = take((0, 5), reference=load_reference(made_up(4, "treble", "bass"))).sound(rng())
    first, again = take((0, 4)).sound(rng()), take((32, 38)).sound(rng())
    answers = heard(np.concatenate([first, other, again]))
    lost = np.array([one.lost for one in answers])
    first, other = len(first) // BLOCK, len(other) // BLOCK
    assert not lost[:first].any() and lost[first + other * 2 // 3 : first + other].all()
    assert not lost[-len(again) // BLOCK // 2 :].any() and 37 * BAR_SEC < answers[-1].time < 38 * BAR_SEC


def test_only_real_mistakes_are_marked():
    played = take((0, 8), slowness=1.3).played
    slipped, dropped = (np.flatnonzero((played["due"] == due) & (played["part"] == 0))[0] for due in (3.5, 7.5))
    due, left = played["pitch"][[slipped, dropped]].tolist()
    played["pitch"][slipped] += 1
    marks = [mark for one in heard(Take(np.delete(played, dropped)).sound(rng())) for mark in one.marks]
    assert [(mark.time, mark.wrong) for mark in marks if mark.wrong] == [(3.5, [due + 1])]
    assert {(mark.time, *mark.missed) for mark in marks if mark.missed} <= {(3.5, due), (7.5, left)}
    assert any(mark.missed for mark in marks) and sum(len(mark.right) for mark in marks) > 0.9 * len(played)


def test_waiting_accepts_right_chords_promptly_and_holds_on_wrong_ones():
    attempts = wait(made_up(5, "treble", "treble", "bass"), rng(5), False)
    is_right, is_treated_so = np.array(attempts).T
    assert is_treated_so[is_right].mean() >= 0.97 and is_treated_so[~is_right].mean() >= 0.9


def test_what_it_keeps_does_not_grow_with_the_playing():
    listener = scoregaze.Listener(MIDI, RATE_HZ)
    listener.update(take((0, 12), slowness=0.6).sound(rng()))
    assert len(list(listener._ear.follower.best.back())) < 5


@pytest.fixture(scope="module")
def opening():
    sound = take((0, 2), stop_sec=0.2).sound(rng())
    return sound, scoregaze.Listener(MIDI, RATE_HZ).update(sound)


@settings(max_examples=8)
@given(st.lists(st.integers(0, 70_000), max_size=12))
def test_how_the_sound_is_cut_into_blocks_does_not_matter(opening, cuts):
    (sound, whole), listener = opening, scoregaze.Listener(MIDI, RATE_HZ)
    answers = [listener.update(block) for block in np.split(sound, sorted(cuts))]
    assert answers[-1].time == whole.time and [mark for one in answers for mark in one.marks] == whole.marks != []


@pytest.mark.parametrize(("rate_hz", "gain"), [(8000, 1), (44_100, 0.01), (96_000, 30)])
def test_nor_does_its_rate_or_level_or_a_damaged_sample(opening, rate_hz, gain):
    sound = gain * cv2.resize(opening[0][None], None, fx=rate_hz / RATE_HZ, fy=1, interpolation=cv2.INTER_AREA)[0]
    sound[100:102] = np.nan, np.inf
    assert scoregaze.Listener(MIDI, rate_hz).update(sound[:, None]).time == opening[1].time


@pytest.mark.parametrize("block", [np.zeros((480, 2), np.float32), np.zeros(480, np.int16), b"\0" * 960])
def test_a_block_that_is_not_mono_floats_is_refused(block):
    with pytest.raises(scoregaze.ScoregazeError, match="mono floats"):
        scoregaze.Listener(MIDI, 48_000).update(block)
    with pytest.raises(scoregaze.ScoregazeError, match="sample rate"):
        scoregaze.Listener(MIDI, 48)
