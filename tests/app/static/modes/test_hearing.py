"""The microphone and recordings in a real browser, which is fed a sound file."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

import scoregaze
from scoregaze.example import MIDI, PHOTO
from tests.app.driving import GREEN, ORANGE
from tests.sounds import BAR_SEC, needs_instruments, rng, take, write_wav
from training.sound.instruments import RATE_HZ
from training.sound.playing import PLAYED, top_line
from training.sound.takes import VIOLIN, Take

pytestmark = needs_instruments
LISTEN = "Listen by microphone"


def notes(*pitches, every_sec=0.7):
    played = [(0.8 + every_sec * at, 0.7 + every_sec * (at + 1), pitch, 80, 0, 0) for at, pitch in enumerate(pitches)]
    return Take(np.array(played, PLAYED))


def play_right_hand(user):
    user.mode("Play")
    user.press("Hands and keyboard")
    user.press("Right hand")
    user.press("Close")


def test_it_follows_raw_sound_turns_the_page_and_reports_a_wrong_note(address, pieces, visitor, microphone):
    played = take((0, 2), (43, 46), slowness=0.7, stop_sec=0.9).played
    played["pitch"][np.flatnonzero(played["due"] == 1.5)[0]] += 1
    microphone(Take(played).sound(rng()))
    user = visitor(1200, 600)
    user.open(address, pieces.open_example())
    user.mode("Play")
    user.press(LISTEN)
    user.until("document.querySelector('.microphone').style.getPropertyValue('--level') > 0.5")
    settings = user.page.evaluate("spied.microphones[0].getSettings()")
    assert not any(settings[name] for name in ("noiseSuppression", "echoCancellation", "autoGainControl"))
    user.until("document.querySelector('.stand').scrollTop > 400")
    assert user.comes_to_show(user.heads(30)[-1], GREEN, tries=400)
    user.press("Finish")
    expect(user.page.get_by_role("dialog")).to_contain_text("1 wrong")
    expect(user.page.get_by_role("button", name="Bar 2 · 1 mistake")).to_be_visible()
    user.press("See the page")
    user.mode("Listen")
    user.until("spied.microphones.every((track) => track.readyState === 'ended')")


def test_it_waits_for_the_right_note_in_the_camera_view_too(user, microphone):
    microphone(notes(73, 74, 67, 67).sound(rng()))
    user.press("Live camera")
    play_right_hand(user)
    user.press("Wait for me")
    user.press(LISTEN)
    assert [pitch for _, pitch in user.heard(3)] == [55, 59, 62]
    user.until("[...spied.session.scene.lit.values()].filter((state) => state === 'right').length === 2")
    user.press("Finish")
    expect(user.page.get_by_text(re.compile("2 right · 0 missed · [12] wrong"))).to_be_visible()


def test_a_violinist_sees_that_she_is_flat(user, microphone):
    sound = Take(top_line(take((0, 2), part=0, slowness=2.5, stop_sec=0.3).played)).sound(rng(), VIOLIN)
    microphone(np.interp(np.arange(0, len(sound), 2 ** (-30 / 1200)), np.arange(len(sound)), sound))
    play_right_hand(user)
    user.press(LISTEN)
    expect(user.page.locator(".tuner")).to_contain_text("cents flat")


def test_the_quiz_takes_a_played_note(user, microphone):
    user.drag(user.middle(1), user.middle(2))
    user.mode("Quiz")
    microphone(notes(next(head for head in user.heads(1, 2) if user.paint(head)[3] == 255)["pitch"]).sound(rng()))
    user.press(LISTEN)
    expect(user.page.get_by_text("1 right of 1")).to_be_visible()


def test_a_blocked_microphone_says_what_to_do(user):
    user.page.evaluate(
        "() => { navigator.mediaDevices.getUserMedia = () => Promise.reject({name: 'NotAllowedError'}) }"
    )
    user.mode("Play")
    user.press(LISTEN)
    expect(user.page.get_by_role("alert")).to_contain_text("Allow it")
    expect(user.page.get_by_role("button", name=LISTEN)).to_have_attribute("aria-pressed", "false")


def test_a_dropped_recording_plays_from_a_bar_loops_and_slows(user, tmp_path):
    played = take((0, 6), slowness=0.6, stop_sec=0.5)
    third, fourth = (played.chords[played.chords[:, 1] == bar * BAR_SEC, 0].item() for bar in (2, 3))
    user.drop([write_wav(tmp_path / "Lesson.wav", played.sound(rng()))])
    expect(user.page.get_by_text("Tap a bar to hear the recording")).to_be_visible(timeout=20_000)
    user.tap(user.middle(3))
    assert user.page.evaluate("spied.media[0].from") == pytest.approx(third, abs=0.1)
    assert user.comes_to_show(user.heads(3)[0], ORANGE)
    user.press("Slower")
    assert user.page.evaluate("[spied.media[0].audio.playbackRate, spied.media[0].audio.preservesPitch]") == [
        0.95,
        True,
    ]
    user.drag(user.middle(4), user.middle(5))
    user.until("spied.media.length >= 3")
    assert user.page.evaluate("spied.media.slice(1, 3).map(({from}) => from)") == pytest.approx([fourth] * 2, abs=0.1)
    user.tap(user.middle(9))
    expect(user.page.get_by_role("alert")).to_contain_text("does not have these bars")
    assert user.page.evaluate("spied.strings.length") == 0


def test_a_take_is_kept_and_one_of_nothing_can_still_be_saved(user, pieces, microphone):
    for sound, outcome in ((np.zeros(RATE_HZ), "Save it as a file"), (take((0, 3), slowness=0.6).sound(rng()), None)):
        microphone(sound)
        user.press("More")
        user.press("Recordings and takes")
        user.press("Record a take")
        user.page.wait_for_timeout(1000 * len(sound) / RATE_HZ)
        user.press("Stop the take")
        if outcome:
            with user.page.expect_download():
                user.press(outcome)
            user.mode("Listen")
    user.press("Recordings")
    expect(user.page.get_by_role("button", name="Take of", pressed=True)).to_be_visible()
    assert len(pieces.store.listed()[0].record.recordings) == 1


def test_a_synced_page_plays_its_recording_with_no_server(visitor, tmp_path):
    recording = write_wav(tmp_path / "take.wav", take((0, 3), stop_sec=1).sound(rng()))
    (page,) = scoregaze.sync(recording, scoregaze.align(PHOTO, MIDI)).save(tmp_path / "take.html")
    user = visitor()
    user.page.goto(page.as_uri())
    user.wait_for_music()
    user.press("Play")
    user.until("spied.media[0]?.audio.currentTime > 1.2")
    assert user.page.evaluate("spied.media[0].from") == pytest.approx(1, abs=0.1)
