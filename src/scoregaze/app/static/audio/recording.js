// Plays a recording in place of the built-in piano. To the modes, it is a Player: times are the file's.
import { cheapest, firstIndex } from "../core/numbers.js";

const TICK_MS = 15;
const LEAD_SEC = 0.04; // so that the first note's attack is not cut
const NEAR_SEC = 0.03;
const RING_SEC = 3; // after the last chord

/** One column of some [recording, file] points, at a value of the other. @param {Point[]} points @param {0 | 1} given @param {number} value */
function across(points, given, value) {
  const after = firstIndex(points, (point) => point[given] >= value);
  const [a, b] = [points[Math.max(after - 1, 0)], points[Math.min(after, points.length - 1)]];
  return a[1 - given] + ((b[1 - given] - a[1 - given]) * (value - a[given])) / (b[given] - a[given] || 1);
}

/** @template T @param {T[]} items */
const endOf = (items) => items[items.length - 1];

export class RecordingPlayer {
  onend = () => {};
  onround = () => {};
  #audio;
  #stretches;
  #music;
  #timer = 0;

  /** @param {string} id @param {string} src @param {RecordingTimes} times @param {() => import("../core/music.js").Music} music */
  constructor(id, src, { stretches }, music) {
    this.id = id;
    this.#audio = Object.assign(new Audio(src), { preservesPitch: true, preload: "auto" });
    this.#stretches = stretches;
    this.#music = music;
  }

  get tempo() {
    return this.#audio.playbackRate;
  }

  set tempo(rate) {
    this.#audio.playbackRate = rate;
  }

  get isPlaying() {
    return this.#timer !== 0;
  }

  /** It stands still where the piece is not being played. */
  get time() {
    const now = this.#audio.currentTime;
    const stretch = this.#stretches.findLast((points) => points[0][0] <= now + 2 * LEAD_SEC) ?? this.#stretches[0];
    return across(stretch, 0, now);
  }

  /** @param {Span[]} route @param {Span[]} again played over and over after it */
  play(route, again) {
    this.stop();
    if (!route.length) return;
    const loop = again.length ? { start: again[0].start, end: endOf(again).end } : null;
    const found = loop ? this.#find(loop) : this.#find({ start: route[0].start, end: route[0].start + NEAR_SEC });
    // From the beginning means from wherever the recording begins.
    const isOpening = !loop && route[0].start <= this.#music().passes[0].start;
    if (!found && !isOpening) throw new Error("This recording does not have these bars. Choose others, or the piano.");
    const { points, shift } = found ?? { points: this.#stretches[0], shift: 0 };
    const moment = (/** @type {number} */ time) => Math.max(across(points, 1, time + shift) - LEAD_SEC, 0);
    const last = endOf(endOf(this.#stretches))[0];
    const until = loop ? moment(loop.end) : last + RING_SEC;
    this.#audio.currentTime = moment(route[0].start);
    this.#timer = setInterval(() => {
      if (this.#audio.currentTime < until && !this.#audio.ended) return;
      if (loop) {
        this.#audio.currentTime = moment(loop.start);
        this.onround();
        this.#start();
      } else {
        this.stop();
        this.onend();
      }
    }, TICK_MS);
    this.#start();
  }

  stop() {
    this.#audio.pause();
    clearInterval(this.#timer);
    this.#timer = 0;
  }

  #start() {
    this.#audio.play().catch((error) => {
      if (error.name === "AbortError") return; // it was stopped first
      this.stop();
      this.onend();
      throw new Error("The recording cannot be played. Reload the page to try again.");
    });
  }

  /** The stretch that plays most of a span, or of another pass of its bars, and then is nearest. @param {Span} span */
  #find({ start, end }) {
    const pass = this.#music().passAt(start);
    const shifts = pass?.bar.passes.map((other) => other.start - pass.start) ?? [0];
    const ways = shifts.flatMap((shift) =>
      this.#stretches
        .filter((points) => points[0][1] < end + shift + NEAR_SEC && start + shift < endOf(points)[1] - NEAR_SEC)
        .map((points) => ({ points, shift })),
    );
    return cheapest(ways, ({ points, shift }) => {
      const lacks = Math.max(points[0][1] - start - shift, 0) + Math.max(end + shift - endOf(points)[1], 0);
      const away = Math.abs(across(points, 1, start + shift) - this.#audio.currentTime);
      return 1e5 * Math.round(lacks) + 1e4 * Number(shift !== 0) + away;
    });
  }
}
