// Follows a player through the printed chords, note by note, by a Viterbi search with a beam.
// A guess carries its own tempo and the keys struck in its chord. Costs are negative log probabilities.
import { clamp } from "../core/numbers.js";

const MISSED = 2.6;
const MOST_MISSED = 6.5; // for a whole chord
const SLIP = 4.2; // a wrong key next to a right one
const WRONG = 7;
const EXTRA = 1.5; // a wrong key more than the chord has
const ORNAMENT = 1.2;
const SPREAD_SEC = 0.06; // of the keys of one chord
const LATE_KEY = 3.5;
const TIMING_SPREAD = 0.35; // of the logarithm of a note's length
const [MOST_EARLY, MOST_LATE] = [5, 2.5];
const FIRST_PACE = 1.2;
const [PACE_GAIN, MOST_PACE_STEP] = [0.3, 0.7];
const [JUMP_AFTER_PAUSE, JUMP_IN_FLOW] = [4.5, 12];
const [JUMP_INTO_BAR, JUMP_FAR] = [3, 1.5];
const NEAR_BARS = 4;
const [PAUSE_SHARE, PAUSE_SEC] = [1.3, 0.5]; // a pause is longer than this share of the note, and these seconds
const MOST_SKIPPED = 2;
const BEAM = 20;
const MOST_GUESSES = 400;

/**
 * @typedef {object} Chord One printed chord, however often it is played.
 * @property {Step} step its first time
 * @property {Head[]} heads
 * @property {number[]} pitches
 * @property {Map<number, number>} aliases where the file differs from the print, its key counts as the printed one
 * @property {Set<number>} allowed keys that are no mistake: ornaments, and the other hand
 * @property {Map<Chord, number>} next the chords that can follow, each with the seconds until it does
 * @property {number} bar its place in the print
 * @property {boolean} opensBar
 *
 * @typedef {{chord: Chord, time: number}} Placed A chord, one of the times that it is played.
 *
 * @typedef {object} Guess
 * @property {Chord} chord
 * @property {number[]} struck
 * @property {number} cost
 * @property {number} pace the player's seconds for one of the file's
 * @property {number} since when the chord was first struck
 * @property {"stay" | "next" | "jump"} move
 * @property {Chord[]} skipped
 * @property {number | null} wrong the key, if it was a wrong one
 * @property {Guess | null} before
 */

/**
 * The printed chords of some parts, linked as the repeats link them.
 * @param {import("../core/music.js").Music} music @param {(parts: string[]) => boolean} isMine @param {Span | null} loop
 */
export function chordsOf(music, isMine, loop = null) {
  const places = new Map(music.bars.map((bar, place) => [bar, place]));
  /** @type {Map<string, Chord>} */
  const chords = new Map();
  /** @type {Placed[]} */
  const order = [];
  for (const step of music.steps) {
    const heads = step.heads.filter((head) => isMine(head.parts));
    const last = order.at(-1);
    const around = [...step.heads, ...step.optional].flatMap((head) => [
      head.pitch,
      ...head.midi.map(([, , pitch]) => pitch + head.alias - head.sounds),
    ]);
    if (!heads.length) {
      for (const pitch of around) last?.chord.allowed.add(pitch);
      continue;
    }
    const keys = heads.map((head) => head.key);
    const [key, bar] = [keys.sort().join(), places.get(step.pass.bar) ?? 0];
    const pitches = [...new Set(heads.map((head) => head.pitch))];
    const aliases = new Map(
      heads.filter(({ alias }) => !pitches.includes(alias)).map(({ alias, pitch }) => [alias, pitch]),
    );
    const allowed = new Set(around.filter((pitch) => !pitches.includes(pitch)));
    // A trill strikes its own key again.
    for (const head of heads) if (head.midi.length > 1) allowed.add(head.pitch);
    const opensBar = !last || last.time < step.pass.start;
    const chord = chords.get(key) ?? { step, heads, pitches, aliases, allowed, next: new Map(), bar, opensBar };
    chords.set(key, chord);
    last?.chord.next.set(chord, step.time - last.time);
    for (const { pitch } of step.optional) for (const own of [chord, last?.chord]) own?.allowed.add(pitch);
    order.push({ chord, time: step.time });
  }
  const looped = loop ? order.filter(({ time }) => time >= loop.start && time < loop.end) : [];
  const last = looped.at(-1);
  if (loop && last) last.chord.next.set(looped[0].chord, loop.end - last.time + looped[0].time - loop.start);
  return order;
}

/** The same chords, for the server's listener. @param {Placed[]} order @param {number} start @param {Span | null} loop @returns {Expected} */
export function expectedOf(order, start, loop) {
  const names = [...new Set(order.flatMap(({ chord }) => chord.heads.map(({ parts }) => parts[0])))];
  const notes = order.flatMap(({ chord, time }) =>
    chord.heads.map(({ plays: [[from, to]], alias, parts }) => [
      time,
      time + to - from,
      alias,
      names.indexOf(parts[0]),
    ]),
  );
  const bars = order.filter(({ chord }) => chord.opensBar).map(({ time }) => time);
  return { notes, bars, start, loop: loop && [loop.start, loop.end] };
}

export class Follower {
  /** @type {Guess[]} Best first. */
  #guesses = [];
  /** @type {Map<number, Chord[]>} */
  #withPitch = new Map();
  #lastSec = 0;
  #start;

  /** @param {Chord[]} chords @param {Chord} start where the player is expected to begin */
  constructor(chords, start) {
    this.#start = start;
    for (const chord of new Set(chords)) {
      for (const pitch of chord.pitches) {
        if (!this.#withPitch.has(pitch)) this.#withPitch.set(pitch, []);
        this.#withPitch.get(pitch)?.push(chord);
      }
    }
  }

  /** The likeliest account of all that has been played, latest key first by `before`. @returns {Guess | undefined} */
  get best() {
    return this.#guesses[0];
  }

  /** @param {number} pitch @param {number} stampSec @returns {Chord} */
  hear(pitch, stampSec) {
    const seconds = Math.max(stampSec, this.#lastSec); // two keyboards' keys may come out of turn
    /** @type {Map<Chord, Guess[]>} The best guess for each chord and number of keys struck in it. */
    const found = new Map();
    /** @param {Guess} guess */
    const offer = (guess) => {
      const rivals = found.get(guess.chord) ?? [];
      const place = Math.min(guess.struck.length, guess.chord.pitches.length);
      if (!rivals[place] || guess.cost < rivals[place].cost) rivals[place] = guess;
      found.set(guess.chord, rivals);
    };
    for (const guess of this.#guesses) {
      offer(stayed(guess, pitch, seconds - this.#lastSec));
      for (const moved of movedOn(guess, pitch, seconds)) offer(moved);
    }
    const { best } = this;
    if (!best) offer(entered(null, this.#start, pitch, seconds, 0, "jump"));
    const longest = best ? best.pace * Math.max(0, ...best.chord.next.values()) : 0;
    const hasPaused = !best || seconds - this.#lastSec > PAUSE_SHARE * longest + PAUSE_SEC;
    for (const chord of this.#withPitch.get(pitch) ?? []) {
      const back = (best?.chord ?? this.#start).bar - chord.bar;
      const isNear = chord.bar === 0 || (back >= 0 && back <= NEAR_BARS);
      const cost =
        (hasPaused ? JUMP_AFTER_PAUSE : JUMP_IN_FLOW) + (chord.opensBar ? 0 : JUMP_INTO_BAR) + (isNear ? 0 : JUMP_FAR);
      offer(entered(best ?? null, chord, pitch, seconds, cost, "jump"));
    }
    const ranked = [...found.values()].flat().sort((a, b) => a.cost - b.cost);
    this.#guesses = ranked.slice(0, MOST_GUESSES).filter((guess) => guess.cost < ranked[0].cost + BEAM);
    this.#lastSec = seconds;
    return ranked[0].chord;
  }
}

/** @param {Chord} chord @param {number[]} struck @param {number} pitch */
function wrongCost(chord, struck, pitch) {
  const isSlip = chord.pitches.some((right) => Math.abs(right - pitch) <= 2 && !struck.includes(right));
  return (isSlip ? SLIP : WRONG) + (struck.length >= chord.pitches.length ? EXTRA : 0);
}

/** @param {number} keys */
const missedCost = (keys) => Math.min(Math.max(keys, 0) * MISSED, MOST_MISSED);

/** The key is one more of the same chord. @param {Guess} guess @param {number} key @param {number} gapSec @returns {Guess} */
function stayed(guess, key, gapSec) {
  const { chord, struck } = guess;
  const pitch = chord.aliases.get(key) ?? key;
  /** @type {Guess} */
  const next = { ...guess, move: "stay", skipped: [], wrong: null, before: guess };
  const isRight = chord.pitches.includes(pitch) && !struck.includes(pitch);
  if (!isRight && chord.allowed.has(pitch)) return { ...next, cost: guess.cost + ORNAMENT };
  const cost =
    guess.cost + Math.min((gapSec / SPREAD_SEC) ** 2 / 2, LATE_KEY) + (isRight ? 0 : wrongCost(chord, struck, pitch));
  return { ...next, cost, struck: [...struck, pitch], wrong: isRight ? null : pitch };
}

/** @param {Guess | null} before @param {Chord} chord @param {number} key @param {number} seconds @param {number} cost @param {Guess["move"]} move @returns {Guess} */
function entered(before, chord, key, seconds, cost, move) {
  const pitch = chord.aliases.get(key) ?? key;
  const isRight = chord.pitches.includes(pitch);
  const isAllowed = !isRight && chord.allowed.has(pitch);
  const own = isRight ? 0 : isAllowed ? ORNAMENT : wrongCost(chord, [], pitch);
  const [struck, wrong] = [isAllowed ? [] : [pitch], isRight || isAllowed ? null : pitch];
  const [total, pace] = [(before?.cost ?? 0) + cost + own, before?.pace ?? FIRST_PACE];
  return { chord, struck, cost: total, pace, since: seconds, move, skipped: [], wrong, before };
}

/** The key opens the next chord, or one soon after. @param {Guess} guess @param {number} pitch @param {number} seconds */
function movedOn(guess, pitch, seconds) {
  /** @type {Guess[]} */
  const found = [];
  /** @param {Chord} from @param {Chord[]} skipped @param {number} dueSec @param {number} cost */
  function reach(from, skipped, dueSec, cost) {
    for (const [chord, gapSec] of from.next) {
      const lateness = Math.log((seconds - guess.since + 0.01) / ((dueSec + gapSec) * guess.pace + 0.01));
      const timing = Math.min((lateness / TIMING_SPREAD) ** 2 / 2, lateness > 0 ? MOST_LATE : MOST_EARLY);
      const next = entered(guess, chord, pitch, seconds, cost + timing, "next");
      next.pace *= Math.exp(PACE_GAIN * clamp(lateness, -MOST_PACE_STEP, MOST_PACE_STEP));
      next.skipped = skipped;
      found.push(next);
      if (skipped.length < MOST_SKIPPED)
        reach(chord, [...skipped, chord], dueSec + gapSec, cost + missedCost(chord.pitches.length));
    }
  }
  reach(guess.chord, [], 0, missedCost(guess.chord.pitches.length - guess.struck.length));
  return found;
}
