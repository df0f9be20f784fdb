"""Listening and loops, in a real browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from scoregaze.example import MIDI, PHOTO
from tests.app.hearing import BAR_SEC, assert_hears, in_file
from tests.app.stored import ok


def set_tempo(user, percent):
    user.press("Tempo 100%")
    user.page.get_by_label("Tempo in percent").fill(str(percent))


def test_files_are_opened_and_a_tapped_note_and_bar_are_heard(address, visitor):
    user = visitor()
    user.page.goto(address)
    user.choose_files("Choose files", [PHOTO, MIDI])
    user.look(address)
    head = user.heads(3)[0]
    user.tap(head)
    assert user.heard(1) == [(0, head["pitch"])]
    assert user.paint(head)[3] == 255
    user.forget_sounds()
    user.tap(user.middle(5))
    assert_hears(user, in_file(4 * BAR_SEC, 5 * BAR_SEC))
    assert user.page.evaluate("spied.wakeLocks") == 1


def test_dragging_loops_across_a_repeat_sign_at_the_chosen_tempo(user):
    set_tempo(user, 200)
    user.press("Close")
    user.drag(user.middle(17), user.middle(16))
    expect(user.page.get_by_role("button", name="Bars 16–17")).to_be_visible()  # noqa: RUF001
    once = (31 * BAR_SEC, 33 * BAR_SEC, 2)  # the second time through leads on
    assert_hears(user, in_file(*once) + in_file(*once, after_sec=BAR_SEC)[:3])


def test_one_hand_alone_with_a_count_in_and_the_metronome(user):
    set_tempo(user, 200)
    user.page.get_by_label("Count in").check()
    user.page.get_by_role("switch", name="Metronome").check()
    user.press("Close")
    user.press("Sound")
    user.press("Solo right hand")
    user.press("Close")
    user.page.keyboard.press("Space")
    assert_hears(user, in_file(0, BAR_SEC, 2, channel=0))
    first_note = user.page.evaluate("spied.strings[0].at")
    clicks = user.page.evaluate("spied.clicks.map(({at, source}) => [at, source.frequency.value])")[:4]
    assert np.diff([at for at, _ in clicks[:3]]) == pytest.approx(0.25)
    assert clicks[3][0] == pytest.approx(first_note, abs=0.01)
    assert clicks[0][1] == clicks[3][1] > clicks[1][1] == clicks[2][1]


def test_loops_from_two_tabs_all_stay_and_one_of_two_alike_is_forgotten_and_brought_back(user, address, visitor):
    other = visitor()
    other.open(address, piece := user.page.url.partition("#")[2])
    user.keep_loop("Hard")
    other.keep_loop("Hard")
    other.press("Loop")
    forget = other.page.get_by_role("button", name="Forget Hard")
    expect(forget).to_have_count(2)
    forget.first.click()
    expect(forget).to_have_count(1)
    assert len(ok(address, "GET", f"/api/pieces/{piece}")["loops"]) == 1
    other.press("Undo")
    expect(forget).to_have_count(2)
