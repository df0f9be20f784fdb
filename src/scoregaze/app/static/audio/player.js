// Plays stretches of the file, scheduling a little ahead of the audio clock.

import { firstIndex } from "../core/numbers.js";
import { prefs } from "../core/prefs.js";
import { instruments } from "./instruments.js";

export const TEMPOS = { least: 0.25, most: 2 };
const AHEAD_SEC = 0.3;
const MOST_BEATS = 16; // in a bar
const TICK_MS = 40;
const LEAD_SEC = 0.015;
const EARLY_SEC = 0.02; // a note this far before a barline belongs to the bar after it

export class Player {
  tempo = 1;
  /** @type {Set<number>} */
  muted = new Set();
  /** @type {number | null} */
  solo = null;
  onend = () => {};
  #music;
  #timer = 0;
  /** @type {Span[]} What is still to be scheduled. */
  #queue = [];
  /** @type {Span[]} */
  #again = [];
  #clock = 0; // when the head of the queue is due
  /** @type {(Span & {at: number, tempo: number})[]} What has been scheduled. */
  #scheduled = [];
  /** @type {((staff: number) => boolean) | null} While it accompanies. */
  #isHeard = null;

  /** @param {() => import("../core/music.js").Music} music */
  constructor(music) {
    this.#music = music;
  }

  get isPlaying() {
    return this.#timer !== 0;
  }

  /** Where in the file the sound now heard is. */
  get time() {
    const heard = instruments().now - (instruments().audio.outputLatency || 0);
    while (this.#scheduled.length > 1 && this.#scheduled[1].at <= heard) this.#scheduled.shift();
    const { start, end, at, tempo } = this.#scheduled[0] ?? { ...this.#queue[0], at: Infinity, tempo: 1 };
    return Math.min(start + Math.max(heard - at, 0) * tempo, Math.max(end - 0.01, start));
  }

  /** @param {number} staff */
  isAudible(staff) {
    return this.solo === null ? !this.muted.has(staff) : this.solo === staff;
  }

  /** @param {Span[]} route @param {Span[]} again played over and over after it */
  play(route, again) {
    this.stop();
    if (!route.length) return;
    [this.#again, this.#clock, this.#isHeard] = [again, instruments().now + LEAD_SEC, null];
    if (prefs.countIn) this.#countIn(route[0].start);
    this.#start(route);
  }

  /** Plays some staves from now, and lets what is sounding ring on. @param {Span[]} route @param {(staff: number) => boolean} isHeard */
  accompany(route, isHeard) {
    [this.#again, this.#clock, this.#isHeard] = [[], instruments().now, isHeard];
    this.#start(route);
  }

  stop() {
    if (this.isPlaying) instruments().hush();
    clearInterval(this.#timer);
    this.#timer = 0;
  }

  /** @param {Span[]} route */
  #start(route) {
    [this.#queue, this.#scheduled] = [[...route], []];
    this.#timer ||= setInterval(() => this.#schedule(), TICK_MS);
    this.#schedule();
  }

  /** Sounds the notes that start in a span, from an audio time. @param {Span} span @param {number} at @param {number} cutAt */
  #sound({ start, end }, at, cutAt) {
    const { sounds } = this.#music();
    const { now } = instruments();
    const [first, stop] = [start, end].map((edge) => firstIndex(sounds, (sound) => sound.start >= edge - EARLY_SEC));
    for (const sound of sounds.slice(first, stop)) {
      if (!(this.#isHeard?.(sound.staff) ?? this.isAudible(sound.staff))) continue;
      const due = Math.max(at + (sound.start - start) / this.tempo, now);
      const seconds = Math.max(Math.min(sound.damped, cutAt) - sound.start, 0.04) / this.tempo;
      instruments().play(sound.pitch, sound.velocity, due, seconds);
    }
  }

  /** A whole bar, and then any beats before a pickup. @param {number} start */
  #countIn(start) {
    const { beats } = this.#music();
    const index = Math.max(
      Math.min(firstIndex(beats, ({ time }) => time > start + EARLY_SEC) - 1, beats.length - 2),
      0,
    );
    const [beat, next] = [beats[index], beats[index + 1]];
    if (!next) return;
    const nextBar = beats.slice(index + 1, index + 1 + MOST_BEATS).findIndex(({ number }) => number === 1);
    const inBar = beat.number + Math.max(nextBar, 0);
    const length = next.time - beat.time;
    const count = inBar + beat.number - 1 + Number(start - beat.time > EARLY_SEC);
    for (let click = 0; click < count; click++) {
      instruments().piano.click(this.#clock + (click * length) / this.tempo, click % inBar === 0);
    }
    this.#clock += ((inBar + beat.number - 1) * length + start - beat.time) / this.tempo;
  }

  #schedule() {
    const { now, piano } = instruments();
    if (this.#queue.length) this.#clock = Math.max(this.#clock, now); // after a stall, go on rather than rush
    while (this.#queue.length && this.#clock < now + AHEAD_SEC) {
      const span = this.#queue[0];
      const slice = { start: span.start, end: Math.min(span.end, span.start + 0.1 * this.tempo) };
      this.#sound(slice, this.#clock, this.#isHeard ? Infinity : span.end);
      const { beats } = this.#music();
      const [first, stop] = [slice.start, slice.end].map((edge) =>
        firstIndex(beats, ({ time }) => time >= edge - 0.002),
      );
      for (const { time, number } of prefs.metronome && !this.#isHeard ? beats.slice(first, stop) : []) {
        piano.click(this.#clock + Math.max(time - slice.start, 0) / this.tempo, number === 1);
      }
      this.#scheduled.push({ ...slice, at: this.#clock, tempo: this.tempo });
      this.#clock += (slice.end - slice.start) / this.tempo;
      if (slice.end < span.end) this.#queue[0] = { start: slice.end, end: span.end };
      else this.#queue.shift();
      if (!this.#queue.length) this.#queue = [...this.#again];
    }
    if (!this.#queue.length && now >= this.#clock) {
      clearInterval(this.#timer);
      this.#timer = 0;
      this.onend();
    }
  }
}
