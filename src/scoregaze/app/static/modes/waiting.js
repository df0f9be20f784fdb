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
   * @param {number} start @param {(staff: number) => boolean} isMine
   */
  constructor(session, order, start, isMine) {
    this.#session = session;
    this.#order = order;
    this.#place = start;
    this.#isOthers = (/** @type {number} */ staff) => !isMine(staff);
  }

  get due() {
    return this.isAtEnd ? [] : this.#chord.heads;
  }

  get awaited() {
    const before = this.#order[this.#place - 1]?.chord.allowed ?? [];
    return { due: this.#chord.pitches, allowed: [...this.#chord.allowed, ...before] };
  }

  /** Plays what the others have before the first chord. @param {number} from */
  introduce(from) {
    this.#accompany([{ start: from, end: this.#order[this.#place].time }]);
  }

  /** @param {number} pitch */
  note(pitch) {
    if (this.isAtEnd) return;
    const { due, allowed } = this.awaited;
    if (due.includes(pitch)) this.struck.add(pitch);
    else if (!allowed.includes(pitch)) this.#addWrong(pitch);
    if (this.struck.size === due.length) this.#goOn();
  }

  /** @param {Heard} heard */
  hear({ marks, accepted }) {
    if (this.isAtEnd) return false;
    for (const { right, wrong } of marks) {
      for (const pitch of right) if (this.#chord.pitches.includes(pitch)) this.struck.add(pitch);
      for (const pitch of wrong) this.#addWrong(pitch);
    }
    if (accepted) this.#goOn();
    return marks.length > 0;
  }

  get #chord() {
    return this.#order[this.#place].chord;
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
