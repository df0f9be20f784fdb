// Follow me: the player leads, on a keyboard or through the microphone.
import { firstIndex } from "../core/numbers.js";
import { Follower } from "./follower.js";
import { Report } from "./report.js";

const SAME_SEC = 0.03;

/** @typedef {import("./follower.js").Chord} Chord @typedef {import("./follower.js").Placed} Placed */

/** @implements {Way} */
export class Following {
  #session;
  #order;
  #follower;
  #heard = new Report();
  /** @type {number | null} */
  #heardTime = null;
  #hasBegun = false;
  /** @type {Chord} */
  #last;
  isAtEnd = false;
  /** @type {Head[]} */
  due;
  /** @type {Set<number>} */
  struck = new Set();
  awaited = {};

  /** @param {import("../core/session.js").Session} session @param {Placed[]} order @param {number} start */
  constructor(session, order, start) {
    this.#session = session;
    this.#order = order;
    this.#last = order[order.length - 1].chord;
    this.due = order[start].chord.heads;
    this.#follower = new Follower(
      order.map(({ chord }) => chord),
      order[start].chord,
    );
  }

  get report() {
    return this.#heard.isEmpty ? Report.of(this.#follower.best) : this.#heard;
  }

  get showsDue() {
    return !this.#hasBegun;
  }

  /** @param {number} pitch @param {number} seconds */
  note(pitch, seconds) {
    const chord = this.#follower.hear(pitch, seconds);
    const struck = this.#follower.best?.struck ?? [];
    const [next] = chord.next.keys();
    this.due = chord.pitches.every((one) => struck.includes(one)) && next ? next.heads : chord.heads;
    this.#moveTo(chord.step.time, !next || (chord === this.#last && this.#hasPlayedRepeats()));
  }

  /** @param {Heard} heard */
  hear({ time, marks }) {
    for (const mark of marks) {
      const { heads, allowed } = this.#at(mark.time ?? 0).chord;
      this.#heard.addMark(heads, { ...mark, wrong: mark.wrong.filter((pitch) => !allowed.has(pitch)) });
    }
    if (time === null || time === this.#heardTime) return marks.length > 0;
    this.#heardTime = time;
    this.due = this.#at(time).chord.heads;
    this.#moveTo(time, this.#at(time) === this.#order.at(-1));
    return true;
  }

  /** @param {number} time */
  #at(time) {
    return this.#order[firstIndex(this.#order, (one) => one.time > time - SAME_SEC)];
  }

  /** @param {number} time @param {boolean} isLast */
  #moveTo(time, isLast) {
    this.#hasBegun = true;
    this.isAtEnd = isLast && !this.#session.loop;
    this.#session.follow(time);
  }

  /** Whether the last chord has come as often as it is due. */
  #hasPlayedRepeats() {
    let left = this.#order.filter(({ chord }) => chord === this.#last).length;
    for (let guess = this.#follower.best ?? null; guess; guess = guess.before) {
      if (guess.chord === this.#last && guess.move !== "stay") left--;
    }
    return left <= 0;
  }
}
