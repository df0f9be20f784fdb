"""Listening and reading, in a real browser. What is heard is compared with the MIDI file as mido reads it."""

import mido
import numpy as np
import pytest
from playwright.sync_api import expect

import scoregaze
from scoregaze.app.view import page_dict
from scoregaze.drawing.flatten import flatten
from scoregaze.example import MIDI, PHOTO
from tests.app.driving import ORANGE

BAR_SEC = 1.5


def in_file(start_sec, end_sec, tempo=1, channel=None, after_sec=0):
    now, notes = 0, []
    for message in mido.MidiFile(MIDI):
        now += message.time
        is_struck = message.type == "note_on" and message.velocity and channel in (None, message.channel)
        if is_struck and start_sec - 0.001 < now < end_sec - 0.001:
            notes.append((after_sec + (now - start_sec) / tempo, message.note))
    return sorted(notes)


def assert_hears(user, wanted):
    heard = user.heard(len(wanted))
    assert [pitch for _, pitch in heard] == [pitch for _, pitch in wanted]
    # A busy machine may hold the page up, but nothing may come early.
    gaps, wanted_gaps = (np.diff([at for at, _ in notes]) for notes in (heard, wanted))
    assert np.all(gaps > wanted_gaps - 0.04) and np.median((gaps - wanted_gaps)[wanted_gaps > 0]) < 0.02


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


def test_the_piano_has_dynamics_dampers_and_headroom(user):
    soft, loud, damped, crashed = user.page.evaluate("""async () => {
      const {Piano} = await import("./piano.js");
      async function peak(pitches, velocity, heldSec, fromSec) {
        const audio = new OfflineAudioContext(1, 2 * 44100, 44100), piano = new Piano(audio);
        for (const pitch of pitches) piano.strike(pitch, velocity, 0.3)(0.3 + heldSec);
        const samples = (await audio.startRendering()).getChannelData(0).subarray(fromSec * 44100);
        return samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
      }
      const fading = await peak([60], 110, 0.2, 1.5) / await peak([60], 110, 2, 1.5);
      const chord = [36, 43, 48, 52, 55, 60, 64, 67, 72, 76];
      return [await peak([60], 35, 1, 0), await peak([60], 110, 1, 0), fading, await peak(chord, 127, 1, 0)];
    }""")
    assert 0.01 < soft < loud / 3 and damped < 0.1 and loud < crashed <= 1


def test_a_digital_piano_plays_instead_and_no_key_is_left_down(user):
    user.press("Sound")
    user.press("Use a digital piano")
    user.press("Test piano")
    user.press("Close")
    user.page.keyboard.press("Space")
    user.until("spied.sent.length > 5")
    user.page.keyboard.press("Space")
    sent = user.page.evaluate("spied.sent")
    struck, released = ({pitch for status, pitch, _ in sent if status == kind} for kind in (0x90, 0x80))
    assert {pitch for _, pitch in in_file(0, 0.1)} <= struck <= released
    assert user.page.evaluate("spied.strings.length") == 0


def test_the_page_turns_by_pedal_and_back_for_a_repeat(user):
    user.page.set_viewport_size({"width": 1200, "height": 520})
    top = "document.querySelector('.stand').scrollTop"
    user.page.evaluate("addEventListener('scrollend', () => { window.hasTurned = true; }, true)")
    user.page.keyboard.press("ArrowRight")
    user.until(f"window.hasTurned && {top} > 200")
    user.tap(user.middle(16))
    assert user.page.evaluate(top) > 200
    user.until(f"{top} < 150")


def test_on_a_phone_lines_wrap_and_a_finger_taps_scrolls_and_loops(address, shelf, visitor):
    user = visitor(390, 800, has_touch=True, is_mobile=True)
    user.open(address, shelf.open_example())
    assert user.page.locator(".sheet").count() > len(user.sheet["systems"])
    head = user.heads(4)[-1]
    user.page.touchscreen.tap(*user.locate(head))
    assert user.heard(1) == [(0, head["pitch"])]
    devtools = user.page.context.new_cdp_session(user.page)

    def swipe(start, end):
        for step, (x, y) in enumerate(np.linspace(start, end, 8).tolist()):
            kind = "touchMove" if step else "touchStart"
            devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    swipe(user.locate(user.middle(3)), user.locate(user.middle(4)))
    user.press("Stop looping")
    user.press("Pause")
    swipe((200, 600), (200, 300))
    user.until("document.querySelector('.stand').scrollTop > 150")
    expect(user.page.get_by_role("button", name="Stop looping")).to_have_count(0)
    assert user.page.evaluate("[...document.querySelectorAll('.bar, .dock')].every((bar) => bar.scrollWidth <= 390)")


def test_labels_name_every_head_and_count_the_beats(user):
    user.page.evaluate("""() => {
      const {fillText, clearRect, drawImage} = CanvasRenderingContext2D.prototype;
      Object.assign(CanvasRenderingContext2D.prototype, {
        clearRect(...box) { this.canvas.texts = []; clearRect.apply(this, box); },
        fillText(text, ...at) { this.canvas.text = text; fillText.call(this, text, ...at); },
        drawImage(stamp, ...at) { this.canvas.texts.push(stamp.text); drawImage.call(this, stamp, ...at); },
      });
    }""")
    labels = "document.querySelector('.labels').texts"
    user.press("Show")
    for naming, opening in [("C D E", "DGABCDGG"), ("do re mi", "resollasidoresolsol"), ("A H C", "DGAHCDGG")]:
        user.press(naming)
        assert "".join(user.page.evaluate(labels)[:8]) == opening
    assert len(user.page.evaluate(labels)) == len(user.heads(*range(33)))
    assert {"Fis", "Cis"} <= set(user.page.evaluate(labels))
    user.press("Off")
    user.page.get_by_label("Note values and counts").check()
    texts = user.page.evaluate(labels)
    assert texts[:6] == list("123123") and {"&", "1/4", "1/8", "1/2·"} <= set(texts)


def test_beats_are_counted_by_the_printed_bars_whatever_meter_the_file_claims(user):
    numbers = user.page.evaluate("""async () => {
      const {Music} = await import("./music.js");
      const spans = [[0, 1], [1, 4], [4, 7], [7, 9], [9, 10], [10, 13], [13, 16], [16, 19]];
      const line = {space: 1}, outline = Array(6).fill([0, 0]);
      line.bars = spans.map(([start, end]) => ({passes: [{start, end}], heads: [], outline, line}));
      const beats = Array.from({length: 21}, (_, time) => [time, 1 + time % 4, 2]);
      return new Music([{lines: [line]}], {notes: [], beats}).beats.map(({number}) => number).join("");
    }""")
    assert numbers.startswith("3" + "123" * 6)


def test_the_exported_file_plays_and_highlights_offline(visitor, tmp_path):
    midi = tmp_path / "<!--<script>.mid"
    midi.write_bytes(MIDI.read_bytes())
    alignment = scoregaze.align(PHOTO, midi)
    (path,) = alignment.save(tmp_path / "pupil.html")
    user = visitor(offline=True)
    fetched = []
    user.page.on("request", lambda request: request.url.startswith("data:") or fetched.append(request.url))
    user.page.goto(path.as_uri())
    user.wait_for_music()
    user.sheet = page_dict(flatten(alignment.pages[0])[0].page)
    held = user.heads(2)[0]
    assert user.paint(held)[3] == 0
    user.tap(user.middle(2))
    assert user.comes_to_show(held, ORANGE)
    assert_hears(user, in_file(BAR_SEC, 2 * BAR_SEC))
    assert user.page.title() == "<!--<script>" and fetched == [path.as_uri()]
    assert path.read_text().count("data:image/jpeg") == 1  # the room around the paper is not sent
