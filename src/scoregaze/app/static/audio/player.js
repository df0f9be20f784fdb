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
  onend = () => {};
  onround = () => {};
  #session;
  #timer = 0;
  /** @type {Span[]} What is still to be scheduled. */
  #queue = [];
  /** @type {Span[]} */
  #again = [];
  #clock = 0; // when the head of the queue is due
  /** @type {(Span & {at: number, tempo: number})[]} What has been scheduled. */
  #scheduled = [];
  /** @type {((parts: string[]) => boolean) | null} While it accompanies. */
  #isHeard = null;

  /** @param {import("../core/session.js").Session} session */
  constructor(session) {
    this.#session = session;
  }

  get tempo() {
    return this.#session.memory.tempo;
  }

  set tempo(tempo) {
    this.#session.memory.set({ tempo });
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

  /** @param {Span[]} route @param {Span[]} again played over and over after it */
  play(route, again) {
    this.stop();
    if (!route.length) return;
    [this.#again, this.#clock, this.#isHeard] = [again, instruments().now + LEAD_SEC, null];
    if (prefs.countIn) this.#countIn(route[0].start);
    this.#start(route);
  }

  /** Plays some parts from now, and lets what is sounding ring on. @param {Span[]} route @param {(parts: string[]) => boolean} isHeard */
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
    const {
      memory,
      music: { sounds },
    } = this.#session;
    const { now } = instruments();
    const [first, stop] = [start, end].map((edge) => firstIndex(sounds, (sound) => sound.start >= edge - EARLY_SEC));
    for (const sound of sounds.slice(first, stop)) {
      const volume = memory.volumeOf(sound.parts);
      // A grace note is its own bar's.
      if (!volume || sound.due > cutAt - EARLY_SEC || this.#isHeard?.(sound.parts) === false) continue;
      const due = Math.max(at + (sound.start - start) / this.tempo, now);
      const isHeld = this.#session.isHeld(sound.parts[0]);
      const seconds = Math.max(Math.min(isHeld ? sound.end : sound.damped, cutAt) - sound.start, 0.04) / this.tempo;
      instruments().play(sound.pitch + memory.semitones, sound.velocity, due, seconds, { volume, isHeld });
    }
  }

  /** A whole bar, and then any beats before a pickup. @param {number} start */
  #countIn(start) {
    const { beats } = this.#session.music;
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
      const { beats } = this.#session.music;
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
      if (this.#queue.length || !this.#again.length) continue;
      this.#queue = [...this.#again];
      this.onround();
    }
    if (!this.#queue.length && now >= this.#clock) {
      clearInterval(this.#timer);
      this.#timer = 0;
      this.onend();
    }
  }
}
