// Wait for me: the cursor holds until each chord has been played, and the page plays the other parts.
import { firstIndex } from "../core/numbers.js";
import { prefs } from "../core/prefs.js";
import { Report } from "./report.js";

/** @implements {Way} */
export class Waiting {
  #session;
  #order;
  #place;
  #isOthers;
  report = new Report();
  /** @type {Set<number>} */
  struck = new Set();
  isAtEnd = false;
  showsDue = true;

  /**
   * @param {import("../core/session.js").Session} session @param {import("./follower.js").Placed[]} order
   * @param {number} start @param {(parts: string[]) => boolean} isMine
   */
  constructor(session, order, start, isMine) {
    this.#session = session;
    this.#order = order;
    this.#place = start;
    this.#isOthers = (/** @type {string[]} */ parts) => !isMine(parts);
  }

  get due() {
    return this.isAtEnd ? [] : this.#chord.heads;
  }

  get awaited() {
    const before = this.#order[this.#place - 1]?.chord.allowed ?? [];
    return {
      due: this.#chord.heads.map(({ alias }) => alias),
      allowed: [...this.#chord.allowed, ...this.#chord.pitches, ...before],
    };
  }

  /** Plays what the others have before the first chord. @param {number} from */
  introduce(from) {
    this.#accompany([{ start: from, end: this.#order[this.#place].time }]);
  }

  /** @param {number} key */
  note(key) {
    if (this.isAtEnd) return;
    if (!this.#strike(key) && !this.awaited.allowed.includes(key)) this.#addWrong(key);
    if (this.struck.size === this.#chord.pitches.length) this.#goOn();
  }

  /** @param {Heard} heard */
  hear({ marks, accepted }) {
    if (this.isAtEnd) return false;
    for (const { right, wrong } of marks) {
      for (const pitch of right) this.#strike(pitch);
      for (const pitch of wrong) this.#addWrong(pitch);
    }
    if (accepted) this.#goOn();
    return marks.length > 0;
  }

  get #chord() {
    return this.#order[this.#place].chord;
  }

  /** @param {number} key @returns whether it is one of the chord's */
  #strike(key) {
    const pitch = this.#chord.aliases.get(key) ?? key;
    return this.#chord.pitches.includes(pitch) && Boolean(this.struck.add(pitch));
  }

  /** @param {number} pitch */
  #addWrong(pitch) {
    this.report.addWrong(
      this.due.filter((head) => !this.struck.has(head.pitch)),
      pitch,
    );
  }

  #goOn() {
    const { loop } = this.#session;
    const { time } = this.#order[this.#place];
    const nextTime = this.#order[this.#place + 1]?.time ?? Infinity;
    this.report.right.push(...this.due);
    this.struck.clear();
    const spans = [{ start: time, end: Math.min(nextTime, loop?.end ?? Infinity) }];
    if (loop && nextTime >= loop.end) {
      this.#place = firstIndex(this.#order, (one) => one.time >= loop.start);
      spans.push({ start: loop.start, end: this.#order[this.#place].time });
    } else if (nextTime === Infinity) this.isAtEnd = true;
    else this.#place++;
    this.#accompany(spans);
    this.#session.follow(this.#order[this.#place].time);
  }

  /** @param {Span[]} spans */
  #accompany(spans) {
    const { player, music } = this.#session;
    if (prefs.accompany)
      player.accompany(
        spans.flatMap((span) => music.route(span)),
        this.#isOthers,
      );
  }
}
