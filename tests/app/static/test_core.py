"""The music in time, in a real browser."""

import pytest


def test_beats_are_counted_by_the_printed_bars_whatever_meter_the_file_claims(user):
    numbers = user.page.evaluate("""async () => {
      const {Music} = await import("./core/music.js");
      const spans = [[0, 1], [1, 4], [4, 7], [7, 9], [9, 10], [10, 13], [13, 16], [16, 19]];
      const system = {space: 1, sent: {staves: [{}]}}, outline = Array(6).fill([0, 0]);
      system.bars = spans.map(([start, end]) => ({passes: [{start, end}], heads: [], outline, system, home: {}}));
      const beats = Array.from({length: 21}, (_, time) => [time, 1 + time % 4, 2]);
      return new Music([{systems: [system]}], {notes: [], beats}).beats.map(({number}) => number).join("");
    }""")
    assert numbers.startswith("3" + "123" * 6)


def test_chords_stay_in_order_where_a_file_plays_a_note_in_one_pass_only_or_across_the_barline(user):
    times = user.page.evaluate("""async () => {
      const {Music} = await import("./core/music.js");
      const system = {space: 1, sent: {staves: [{}]}}, outline = Array(6).fill([0, 0]);
      const bar = {passes: [{start: 0, end: 3}, {start: 3, end: 6}], outline, system, home: {}, key: 0};
      const starts = [[-0.3, 2.7], [-0.1, 2.9], [4], [2, 5]];
      bar.heads = starts.map((own, pitch) => ({plays: own.map((at) => [at, at + 1]), pitch, bar, staff: 0}));
      system.bars = [bar];
      return new Music([{systems: [system]}], {notes: [], beats: []}).steps.map(({time}) => time);
    }""")
    assert times == sorted(set(times)) and times == pytest.approx([0, 0, 1, 2, 3, 3, 4, 5], abs=0.01)
