"""Playing against the page, and the quiz, in a real browser with a simulated MIDI keyboard."""

import shutil

import pytest
from playwright.sync_api import expect

from benchmarks.app_follower import follow, made_up_piece
from tests.app.driving import GREEN


def keys(heads, slower=1.4, from_sec=0):
    return [[from_sec + slower * (head["onset"] - heads[0]["onset"]), head["pitch"]] for head in heads]


def begin(user):
    user.mode("Play")
    expect(user.page.get_by_text("Listening to Test piano")).to_be_visible()


def test_the_cursor_follows_through_mistakes_and_a_restart_and_the_weak_bar_loops(user):
    begin(user)
    heads = user.heads(1, 2, 3, 4)
    slipped, missed = user.heads(3)[2], user.heads(3)[4]
    user.play(keys([head | {"pitch": head["pitch"] + (head is slipped)} for head in heads if head is not missed]))
    assert user.paint(user.middle(4) | {"x": heads[-1]["x"]})[3] > 0
    elsewhere = user.heads(19, 20)
    user.play(keys(elsewhere, 0.9, from_sec=20))
    assert user.paint(user.middle(20) | {"x": elsewhere[-1]["x"]})[3] > 0
    assert user.paint(user.middle(4) | {"x": heads[-1]["x"]})[3] == 0
    user.press("Finish")
    expect(user.page.get_by_text(f"{len(heads + elsewhere) - 2} right · 2 missed · 1 wrong")).to_be_visible()
    assert user.paint(heads[0]) == GREEN != user.paint(missed)
    user.press("Bar 3 · 2 mistakes")
    expect(user.page.get_by_role("button", name="Bar 3", exact=True)).to_be_visible()
    assert [pitch for _, pitch in user.heard(3)] == [head["pitch"] for head in user.heads(3)[:3]]


def test_waiting_holds_for_the_printed_notes_and_plays_the_other_hand(user):
    begin(user)
    user.press("Wait for me")
    user.press("Hands and keyboard")
    user.press("Right hand")
    user.press("Close")
    right = [head for head in user.heads(1) if head["staff"] == 0]
    user.play([[0, right[1]["pitch"]]])
    assert user.paint(right[0]) != GREEN and user.page.evaluate("spied.strings.length") == 0
    user.play([[1, right[0]["pitch"]]])
    assert [pitch for _, pitch in user.heard(3)] == [55, 59, 62]
    assert user.paint(right[0]) == GREEN and user.paint(right[1])[3] == 255
    # The grace note of bar 8 is not waited for.
    user.tap(user.middle(8))
    (main,) = [head for head in user.heads(8) if head["staff"] == 0 and not head["grace"]]
    user.play([[2, main["pitch"]]])
    assert user.paint(main) == GREEN


def test_without_a_midi_keyboard_the_one_on_the_screen_plays(user):
    user.page.evaluate("spied.plug(false)")
    user.mode("Play")
    user.page.locator('[data-pitch="74"]').click(position={"x": 15, "y": 100})
    user.page.keyboard.press("s")
    assert {pitch for _, pitch in user.heard(2)} == {74, 62}
    assert user.comes_to_show(user.heads(1)[3], GREEN)


def test_the_quiz_scores_named_and_played_notes_and_remembers_misses(user):
    user.drag(user.middle(1), user.middle(2))
    user.mode("Quiz")

    def asked():
        expect(user.page.get_by_text("Name or play the lit note")).to_be_visible()
        return next(head for head in user.heads(1, 2) if user.paint(head)[3] == 255)

    user.press(asked()["name"][0])
    user.play([[0, asked()["pitch"]]])
    expect(user.page.get_by_text("2 right of 2")).to_be_visible()
    missed = asked()
    user.press("F")
    expect(user.page.get_by_text(f"That one is {missed['name'][0]}")).to_be_visible()
    share = user.page.evaluate(
        """async ([missed, heads]) => {
          const {drawQuestion} = await import("./modes/questions.js"), {prefs} = await import("./core/prefs.js");
          const drawn = Array.from({length: 400}, (_, at) => drawQuestion(heads, prefs.misses, null, () => at / 400));
          return drawn.filter(({name}) => name === missed.name).length / 400;
        }""",
        [missed, user.heads(1, 2)],
    )
    assert share > 3 / len({head["name"] for head in user.heads(1, 2)})


@pytest.mark.parametrize(("errors", "least_right"), [(0, 0.999), (0.1, 0.95)])
@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not on PATH")
def test_the_follower_on_simulated_performances(tmp_path, errors, least_right):
    figures = follow([made_up_piece(5, tmp_path)], performances=8, errors=errors)
    assert figures["right_chord"] >= least_right and figures["found_within_six"] >= 0.9
