"""Playing, parts and the quiz on a dense song of several pages, in a real browser."""

from dataclasses import replace

import cv2
import numpy as np
from playwright.sync_api import expect

from tests.app.driving import GREEN
from tests.app.song import LEFT_HAND, RIGHT_HAND, VOICE
from training.camera.made import engrave
from training.music.compose import random_score
from training.music.score import midi_bytes

HANDS = (RIGHT_HAND, LEFT_HAND)
HELD = "spied.clicks.map(({source}) => Math.round(69 + 12 * Math.log2(source.frequency.value / 440)))"


def choose(user, part, way="Follow me"):
    user.mode("Play")
    user.press("Hands and keyboard")
    user.press(part)
    user.press("Close")
    user.press(way)


def struck(user, count):
    return sorted(pitch for _, pitch in user.heard(count))


def test_parts_have_their_own_volume_and_sound_and_can_be_transposed(singer, song):
    user = singer()
    user.press("Sound")
    user.press("Mute melody")
    user.press("Close")
    user.tap(user.middle(1))
    assert struck(user, len(wanted := song.pitches(1, *HANDS))) == sorted(wanted)
    user.press("Pause")
    user.press("Sound: Melody off")
    user.press("Solo melody")
    user.press("Higher")
    user.press("Close")
    user.forget_sounds()
    user.go_to(3)
    user.press("Play")
    user.until(f"spied.clicks.length >= {len(wanted := song.pitches(3, VOICE))}")
    assert user.page.evaluate(HELD)[: len(wanted)] == [pitch + 1 for pitch in wanted]
    assert user.page.evaluate("spied.strings.length") == 0


def test_two_voices_on_a_staff_are_two_parts_also_above_a_piano(user):
    parts, above_piano = user.page.evaluate("""async () => {
      const {assignParts} = await import("./core/parts.js");
      const bar = {system: {sent: {staves: [{}, {}], rows: [0, 1]}}};
      const chords = [[72, 67, 60, 48], [71, 67, 62, 55], [69, 64, 60, 45], [72, 65, 57, 53], [67, 0, 59, 43]];
      const heads = chords.flatMap((chord, onset) =>
        chord.flatMap((pitch, voice) =>
          pitch ? {pitch, onset, bar, staff: voice >> 1, plays: [[onset, onset + 1]]} : []));
      assignParts([], heads);
      const altos = heads.filter((head) => head.parts.includes("Alto")).map((head) => head.pitch);
      const withUnisons = heads.filter(({onset, pitch}) => onset !== 2 || pitch !== 64);
      return [altos, assignParts([[0], [1], [2, 3]].map((staves) => ({staves})), withUnisons).map(({name}) => name)];
    }""")
    assert parts == [67, 67, 64, 65, 67]
    assert above_piano == ["Soprano", "Alto", "Tenor", "Bass", "Right hand", "Left hand"]


def test_a_piece_begins_after_the_end_of_the_one_before_and_has_its_own_bar_numbers(address, pieces, visitor, tmp_path):
    before, own = random_score(5, bars=8, beats=3), random_score(6, bars=24)
    style = {"adjustPageHeight": True}
    page = np.vstack([engrave(score, **style)[0].pixels for score in (before, own)])
    cv2.imwrite(str(tmp_path / "page.png"), page)
    (tmp_path / "own.mid").write_bytes(midi_bytes(sounds := own.perform()[0]))
    user = visitor(390, 800)
    user.open(address, pieces.open_files([tmp_path / "page.png", tmp_path / "own.mid"]))
    assert user.page.evaluate("document.querySelector('.stand').scrollTop") > 100
    for quarter, go in ((0, lambda: None), (12, lambda: user.go_to(4)), (0, lambda: user.press("To the beginning"))):
        go()
        user.forget_sounds()
        user.press("Play")
        wanted = sorted(one.pitch for one in sounds if one.start == quarter)
        assert struck(user, len(wanted)) == wanted
        user.press("Pause")


def test_the_print_is_the_judge_of_a_performance_that_outlasts_taps_and_turns(singer, song, tmp_path):
    user = singer(390, 800, song.file(tmp_path, [replace(one, pitch=one.pitch - 2) for one in song.sounds]))
    user.press("Sound")
    user.press("The file")
    user.until("spied.session.piece.sounds === 'file'")
    user.press("Close")
    choose(user, "Both hands")
    # Two keyboards may stamp a chord's keys out of turn.
    user.play(
        first := [[sec - 0.02 * (at % 2), pitch] for at, (sec, pitch) in enumerate(song.keys(1, 2, staves=HANDS))]
    )
    user.turn_phone()
    user.go_to(6)
    user.play(second := song.keys(6, 7, 9, 10, staves=HANDS, from_sec=20))
    user.press("Finish")
    counts = f"· {len(song.pitches(8, *HANDS))} missed · 0 wrong"
    expect(user.page.get_by_text(f"{len(first + second)} right {counts}")).to_be_visible()
    user.press("Play again")
    user.play(song.keys(6, 7, 9, 10, staves=HANDS, from_sec=60))
    user.mode("Listen")  # which ends that performance, and keeps it
    user.page.evaluate("spied.session.performances.list()")
    user.page.reload()
    user.press("More")
    user.press("Past performances")
    expect(user.page.get_by_role("button", name="Bar 8 · wrong 2 times of 2")).to_be_visible()
    user.page.get_by_role("button", name="Both hands, following").last.click()
    expect(user.page.get_by_text(f"{len(first + second)} right {counts}")).to_be_visible()


def test_a_printed_note_that_the_file_lacks_or_changes_is_no_mistake(singer, song, tmp_path):
    lacked, changed = (next(one for one in song.sounds if one.start >= at and one.staff == LEFT_HAND) for at in (9, 13))
    sounds = [replace(one, pitch=one.pitch + (one is changed)) for one in song.sounds if one is not lacked]
    user = singer(midi=song.file(tmp_path, sounds))
    choose(user, "Left hand")
    user.play(song.keys(1, 2, 3, 4, 5, staves=[LEFT_HAND]))
    user.press("Finish")
    expect(user.page.get_by_text("0 missed · 0 wrong")).to_be_visible()


def test_the_last_bar_can_be_held_before_its_repeat(user):
    user.page.clock.install()
    user.mode("Play")
    user.go_to(31)
    heads = user.heads(31, 32)
    user.play([[head["onset"] - heads[0]["onset"], head["pitch"]] for head in heads])
    user.page.clock.run_for(4000)
    expect(user.page.get_by_role("dialog")).to_have_count(0)


def test_waiting_plays_the_introduction_at_a_tempo_and_remembers_the_part(singer, song):
    user = singer()
    user.mode("Play")
    user.press("Hands and keyboard")
    user.press("Tempo 100%")
    user.page.get_by_label("Tempo in percent").fill("200")
    user.press("Close")
    user.page.keyboard.press("Escape")
    choose(user, "Melody", "Wait for me")
    introduction = user.heard(len(wanted := song.pitches(1, *HANDS) + song.pitches(2, *HANDS)))
    assert sorted(pitch for _, pitch in introduction) == sorted(wanted) and introduction[-1][0] < 2.5
    user.drag(user.middle(1), user.middle(2))
    expect(user.page.get_by_text("Your part rests all through this loop")).to_be_visible()
    user.press("Stop looping")
    user.page.reload()
    user.wait_for_music()
    user.mode("Play")
    user.play([[0, song.pitches(3, VOICE)[0]]])
    assert user.comes_to_show(next(head for head in user.heads(3) if head["staff"] == VOICE), GREEN)


def test_a_keyboard_comes_and_goes_and_the_quiz_has_keys_and_a_skip(singer, song, tmp_path):
    user = singer(midi=song.file(tmp_path, [replace(one, pitch=one.pitch - 2) for one in song.sounds]))
    keyboard = user.page.get_by_role("group", name="Piano keyboard")
    user.mode("Quiz")
    for is_in in (True, False, True):
        user.page.evaluate("(isIn) => spied.plug(isIn)", is_in)
        expect(keyboard).to_be_visible(visible=not is_in)
    asked = "spied.session.music.heads.find(({key}) => spied.session.scene.lit.has(key)).pitch"
    user.press("Skip")
    expect(user.page.get_by_text("0 right of 0")).to_be_visible()
    pitch = user.page.evaluate(asked)
    user.play([[0, pitch - 12]])
    expect(user.page.get_by_text("The right name. Now play it higher")).to_be_visible()
    user.play([[0, pitch]])
    expect(user.page.get_by_text("1 right of 1")).to_be_visible()


def test_the_quiz_keeps_to_what_the_camera_sees(user):
    user.press("Live camera")
    user.until("document.querySelector('.advice')?.hidden")
    user.mode("Quiz")
    bars = []
    for _ in range(8):
        user.press("Skip")
        bars.append(
            user.page.evaluate("spied.session.music.heads.find(({key}) => spied.session.scene.lit.has(key)).bar.number")
        )
    assert len(set(bars)) > 1 and max(bars) <= 22  # the last two lines are out of the picture


def test_a_loop_leaves_out_the_next_grace_note_speeds_up_and_keeps_its_settings(user):
    user.press("Tempo 100%")
    user.page.get_by_label("Tempo in percent").fill("90")
    user.press("Close")
    user.press("Sound")
    user.press("Mute left hand")
    user.press("Close")
    user.go_to(7)
    user.press("Loop")
    user.page.get_by_label("A step faster each round").check()
    user.press("Close")
    user.keep_loop("Seven")
    user.page.evaluate("localStorage.clear()")
    user.page.reload()
    user.press("Loop")
    user.press("Seven")
    wanted = [head["pitch"] for head in user.heads(7) if head["staff"] == 0]
    assert [pitch for _, pitch in user.heard(len(wanted) + 1)] == [*wanted, wanted[0]]
    expect(user.page.get_by_role("button", name="Tempo 95%")).to_be_visible()


def test_a_photo_alone_plays_and_a_note_is_corrected_in_a_few_taps_and_saved(singer, song):
    user = singer(midi=None)
    head = next(one for one in user.heads(1) if one["staff"] == LEFT_HAND)
    user.correct()
    user.tap(head)
    user.press("A step higher")
    user.press("Sharp")
    user.until("spied.session.piece.heads[0]?.name.includes('#')")
    pitch = user.page.evaluate("spied.notes()")[-1][1]
    assert pitch - head["pitch"] in (2, 3, 4)
    user.tap(user.middle(1))
    user.press("Add a note")
    user.tap({"x": head["x"], "y": head["y"] + 2 * head["size"]})
    user.until("spied.session.piece.heads.length === 2")
    user.press("Done")
    user.forget_sounds()
    user.tap(user.middle(1))
    assert pitch in struck(user, sum(one["beat"] == 0 for one in user.heads(1)) + 1)
    user.press("More")
    user.press("Save or send")
    with user.page.expect_download() as saved:
        user.press("Save: MusicXML")
    assert saved.value.suggested_filename == "Song.musicxml" and saved.value.path().read_text().count("<part ") == 2
