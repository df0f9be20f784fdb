"""The piano and MIDI output, in a real browser."""

import numpy as np
import pytest

import scoregaze
from tests.app.hearing import in_file


def test_the_piano_has_dynamics_dampers_and_headroom(user):
    soft, loud, damped, crashed = user.page.evaluate("""async () => {
      const {Piano} = await import("./audio/piano.js");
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


def test_the_player_sounds_each_note_in_tune_on_time_and_unclipped(singer, song):
    """The page's own scheduling and sounds are rendered offline, and then listened to."""
    user = singer()
    rendered = user.page.evaluate("""async () => {
      const {instruments} = await import("./audio/instruments.js"), {Piano} = await import("./audio/piano.js");
      const audio = new OfflineAudioContext(1, 8 * 22050, 22050), {player} = spied.session;
      Object.assign(instruments(), {audio, piano: new Piano(audio)});
      let schedule;
      window.setInterval = (tick) => { schedule = tick; return 1; };
      player.play([{start: 4, end: 10}], []);
      for (let at = 0.1; at < 7; at += 0.1) audio.suspend(at).then(() => { schedule(); audio.resume(); });
      return [...(await audio.startRendering()).getChannelData(0)];
    }""")
    sound = np.array(rendered, np.float32)
    assert 0.2 < np.abs(sound).max() < 1
    listener, moments = scoregaze.Listener(song.midi, 22_050, start=4), {}
    marks = []
    for end in range(220, len(sound), 220):
        heard = listener.update(sound[end - 220 : end])
        moments.setdefault(heard.time, end / 22_050)
        marks += heard.marks
    assert not any(mark.wrong for mark in marks)
    assert sum(len(mark.right) for mark in marks) > 0.8 * len(song.keys(3, 4, 5))
    delays = [moment - (time - 4) for time, moment in moments.items() if time is not None]
    assert len(delays) > 15 and np.percentile(delays, [10, 90]) == pytest.approx([0.07, 0.07], abs=0.05)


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
