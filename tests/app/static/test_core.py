"""The music in time, in a real browser."""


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
