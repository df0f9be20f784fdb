// The music in time: bars in the order of play, the printed chords, the notes that sound by part, and the beats.
import { cheapest, clamp, firstIndex, runs } from "./numbers.js";
import { assignParts, UNPRINTED } from "./parts.js";

const ROUNDING_SEC = 0.005;
const TOGETHER_SEC = 0.04;
const ROLLED_SEC = 0.15; // heads in one column are a chord if they start this close
const COLUMN_SPACES = 0.7;
const SAME_PLACE = 3; // in a photo's pixels, or a PDF's points
const NEIGHBOURS = 12;
const ON_GRID_SHARE = 0.8;

export class Music {
  #printed;

  /** @param {Sheet[]} sheets @param {Playback} playback @param {SentPart[]} parts */
  constructor(sheets, playback, parts = []) {
    this.sheets = sheets;
    const printed = sheets.flatMap((sheet) => sheet.systems.flatMap((system) => system.bars));
    this.passes = passesOf(printed);
    const played = new Set(this.passes.map((pass) => pass.bar));
    /** Those that are played, as printed. */
    this.bars = printed.filter((bar) => played.has(bar));
    this.heads = this.bars.flatMap((bar) => bar.heads);
    this.parts = assignParts(parts, this.heads);
    this.#printed = Map.groupBy(printed, (bar) => bar.home.page);
    this.steps = inOrder(this.passes.flatMap(stepsOf));
    this.sounds = soundsOf(playback.notes, this.heads);
    this.beats = beatsOf(playback.beats, this.passes);
  }

  /** The bar that holds a place in a photo. @param {Home} home */
  barAt({ page, x, y }) {
    const away = (/** @type {Bar} */ { home }) => Math.hypot(home.x - x, home.y - y);
    const bar = cheapest(this.#printed.get(page) ?? [], away);
    const corners = bar?.system.original.measures[bar.system.sent.measures.indexOf(bar.sent)].outline ?? [];
    return bar && corners.some((corner) => Math.hypot(corner[0] - bar.home.x, corner[1] - bar.home.y) > away(bar))
      ? bar
      : null;
  }

  /** Of several pieces on the pages, the one that is at a time comes first. @param {number} wanted @param {number} time */
  barNumbered(wanted, time) {
    let piece = 0;
    const { bars } = this;
    const pieces = Map.groupBy(bars, ({ number }, at) =>
      (number ?? Infinity) < (bars[at - 1]?.number ?? 0) ? ++piece : piece,
    );
    const here = [...pieces.values()].find((own) => own.some((bar) => bar === this.passAt(time)?.bar)) ?? [];
    return [...here, ...bars].find(
      ({ number, sent }) => number !== null && number <= wanted && wanted < number + (sent.count ?? 1),
    );
  }

  /** @param {Home} home */
  headAt({ page, x, y }) {
    const heads = this.#printed.get(page)?.flatMap((bar) => bar.heads) ?? [];
    return cheapest(heads, ({ fix }) => Math.hypot(fix.x - x, fix.y - y), SAME_PLACE);
  }

  /** The index of the pass that holds a time, or else of the next. @param {number} time */
  placeAt(time) {
    return firstIndex(this.passes, (pass) => pass.end > time + ROUNDING_SEC);
  }

  /** @param {number} time @returns {Pass | undefined} */
  passAt(time) {
    return this.passes[this.placeAt(time)];
  }

  /** The stretches of the file that the pages show, within a span. @param {Span} within @returns {Span[]} */
  route(within) {
    /** @type {Span[]} */
    const spans = [];
    for (const pass of this.passes) {
      const [start, end, last] = [Math.max(pass.start, within.start), Math.min(pass.end, within.end), spans.at(-1)];
      if (end <= start) continue;
      if (last && start - last.end < TOGETHER_SEC) last.end = end;
      else spans.push({ start, end });
    }
    return spans;
  }

  /** The shortest way through the file from the earlier of two bars to the later. @param {Bar} one @param {Bar} other @returns {Span | null} */
  spanOf(one, other) {
    const [first, last] = one.key <= other.key ? [one, other] : [other, one];
    const ways = first.passes.flatMap(({ start }) =>
      last.passes.filter((pass) => pass.start >= start).map(({ end }) => ({ start, end })),
    );
    // An earlier pass wins unless a later one is shorter by more than rubato.
    return (
      ways.reduce((best, way) => (way.end - way.start < 0.7 * (best.end - best.start) ? way : best), ways[0]) ?? null
    );
  }

  /** @param {Span} span */
  barsIn(span) {
    const within = this.passes.filter(
      (pass) => pass.start > span.start - TOGETHER_SEC && pass.end < span.end + TOGETHER_SEC,
    );
    return within.map((pass) => pass.bar);
  }

  /** The system that the music goes on to, and when. @param {Pass} pass */
  nextSystem(pass) {
    let index = firstIndex(this.passes, (one) => one.start >= pass.start);
    while (this.passes[index]?.bar.system === pass.bar.system) index++;
    return /** @type {Pass | undefined} */ (this.passes[index]);
  }
}

/** A bar that two pictures show is played once. @param {Bar[]} bars */
function passesOf(bars) {
  const all = bars.flatMap((bar) => bar.passes.map((span) => ({ ...span, bar }))).sort((a, b) => a.start - b.start);
  return runs(all, (first, pass) => (pass.start + pass.end) / 2 < first.end).map(([first]) => first);
}

/** The chords that are struck in one pass of a bar. @param {Pass} pass @returns {Step[]} */
function stepsOf(pass) {
  const { bar } = pass;
  const turn = bar.passes.findIndex((span) => span.start === pass.start);
  /** A file may play a head in only some of its bar's passes. @param {Head} head */
  const timeOf = ({ plays }) => {
    if (plays.length === bar.passes.length) return plays[turn][0];
    const away = (/** @type {number} */ time) => Math.abs(time - (pass.start + pass.end) / 2);
    const nearest = cheapest(plays, ([start]) => away(start))?.[0] ?? pass.start;
    const own = cheapest(bar.passes, ({ start, end }) => Math.abs(nearest - (start + end) / 2)) ?? pass;
    return pass.start + ((nearest - own.start) * (pass.end - pass.start)) / (own.end - own.start || 1);
  };
  const struck = bar.heads
    .filter((head) => !head.tied || head.isExtra)
    .map((head) => ({ head, time: timeOf(head) }))
    .sort((a, b) => a.time - b.time);
  const width =
    Math.hypot(bar.outline[2][0] - bar.outline[0][0], bar.outline[2][1] - bar.outline[0][1]) / bar.system.space;
  const chords = runs(
    struck.filter(({ head }) => !head.grace && !head.isExtra),
    (first, { head, time }) =>
      time - first.time < (Math.abs(head.share - first.head.share) * width < COLUMN_SPACES ? ROLLED_SEC : TOGETHER_SEC),
  );
  return chords.map((chord) => ({
    time: clamp(chord[0].time, pass.start, pass.end - 2 * ROUNDING_SEC),
    heads: chord.map(({ head }) => head),
    optional: struck
      .filter(({ head, time }) => head.isExtra || (head.grace && Math.abs(time - chord[0].time) < 1))
      .map(({ head }) => head),
    pass,
  }));
}

/** Chords that a performer struck across a barline still get a time each. @param {Step[]} steps */
function inOrder(steps) {
  for (const [index, step] of steps.entries())
    step.time = Math.max(step.time, (steps[index - 1]?.time ?? -1) + ROUNDING_SEC / 5);
  return steps;
}

/** MIDI tracks do not tell the staff, so each note goes with its head, or with that of a near note of its track. @param {number[][]} notes @param {Head[]} heads @returns {Sound[]} */
function soundsOf(notes, heads) {
  const slot = (/** @type {number} */ time, /** @type {number} */ pitch) =>
    Math.round(time / TOGETHER_SEC) * 128 + pitch;
  const played = heads.flatMap((head) => head.plays.map(([start]) => ({ head, slot: slot(start, head.sounds) })));
  const printed = Map.groupBy(played, (one) => one.slot);
  const fitting = notes.map(([start, , , pitch]) =>
    [0, -128, 128].flatMap((nearby) => printed.get(slot(start, pitch) + nearby) ?? []).map(({ head }) => head),
  );
  // Where two parts have the same note, each track goes with the part that it usually plays.
  const pairs = fitting.flatMap((own, index) => (own.length === 1 ? `${notes[index][5]} ${own[0].parts}` : []));
  const usual = Map.groupBy(pairs, (pair) => pair);
  const own = fitting.map(
    (found, index) =>
      cheapest(found, (head) => -(usual.get(`${notes[index][5]} ${head.parts}`)?.length ?? 0)) ?? undefined,
  );
  // A part that only doubles a printed note now and then is an accompaniment.
  /** @type {Map<number, {all: number, printed: number}>} */
  const parts = new Map();
  const last = heads.reduce((latest, head) => Math.max(latest, head.onset), 0);
  const first = heads.reduce((earliest, head) => Math.min(earliest, head.onset), last);
  for (const [index, [start, , , , , part]] of notes.entries()) {
    const counts = parts.get(part) ?? { all: 0, printed: 0 };
    if (start >= first && start <= last)
      parts.set(part, { all: counts.all + 1, printed: counts.printed + Number(own[index] !== undefined) });
  }
  return notes.map(([start, end, damped, pitch, velocity, part], index) => {
    const counts = parts.get(part);
    /** @type {Head | null | undefined} */
    let head = counts && counts.printed > 0.2 * counts.all ? own[index] : null;
    const bar = head?.grace ? head.bar.passes.find((pass) => pass.end > start + ROUNDING_SEC) : undefined;
    if (head === undefined) {
      const around = Array.from({ length: 2 * NEIGHBOURS }, (_, step) => index - NEIGHBOURS + step);
      const known = around.filter((other) => own[other] && notes[other][5] === part);
      head =
        own[
          cheapest(known, (other) => Math.abs(notes[other][3] - pitch) + 4 * Math.abs(notes[other][0] - start)) ?? -1
        ];
    }
    const due = Math.max(start, bar?.start ?? 0);
    return { start, end, due, damped, pitch, velocity, hue: head?.hue ?? null, parts: head?.parts ?? [UNPRINTED] };
  });
}

/** The beats of some sheets, before there is a Music of them. @param {Sheet[]} sheets @param {Playback} playback */
export const beatsIn = (sheets, playback) =>
  beatsOf(playback.beats, passesOf(sheets.flatMap((sheet) => sheet.systems.flatMap((system) => system.bars))));

/** The file's beats. If it was played without regard to them, there are none to trust, and each bar gets one. @param {number[][]} sent @param {Pass[]} passes @returns {Beat[]} */
function beatsOf(sent, passes) {
  const beats = sent.map(([time, number, parts]) => ({ time, number, parts }));
  const onGrid = passes.filter(({ end }) => {
    const beat = beats[firstIndex(beats, ({ time }) => time > end - TOGETHER_SEC)];
    return beat && beat.time < end + TOGETHER_SEC;
  });
  if (onGrid.length < ON_GRID_SHARE * passes.length)
    return passes.map(({ start }) => ({ time: start, number: 1, parts: 0 }));
  // The file's meter may be untrue, so the beats are numbered by the printed bars.
  const beatAt = (/** @type {number} */ edge) => firstIndex(beats, ({ time }) => time > edge - TOGETHER_SEC);
  const bars = passes.map(({ start, end }) => ({ first: beatAt(start), stop: beatAt(end) }));
  const lengths = bars.map(({ first, stop }) => stop - first);
  const usual = lengths.toSorted((a, b) => a - b)[lengths.length >> 1];
  for (const [index, { first, stop }] of bars.entries()) {
    // A pickup, or the second half of a split bar, is counted back from its end.
    const isUpbeat = lengths[index] < usual && (index === 0 || lengths[index - 1] + lengths[index] === usual);
    const opening = isUpbeat ? stop - usual : first;
    const isRests = lengths[index] > usual && lengths[index] % usual === 0 && !passes[index].bar.heads.length;
    for (let beat = Math.max(opening, 0); beat < stop; beat++) {
      beats[beat].number = 1 + (isRests ? (beat - opening) % usual : beat - opening);
    }
  }
  return beats;
}
