// What went right and wrong in a performance.
import { cheapest } from "../core/numbers.js";

const WEAKEST_BARS = 3;

export class Report {
  /** @type {Head[]} */
  right = [];
  /** @type {Head[]} */
  missed = [];
  /** @type {{head: Head, pitch: number}[]} Each wrong key, with the head that it was nearest to. */
  wrong = [];
  unsure = 0; // notes that the microphone could not judge

  /** @param {import("./follower.js").Guess | undefined} latest */
  static of(latest) {
    const report = new Report();
    let isLastKey = true; // of its chord
    let hasMovedOn = false; // the rest of a chord is not missed where the player broke off
    for (let guess = latest ?? null; guess; guess = guess.before) {
      if (isLastKey) {
        for (const head of guess.chord.heads) {
          if (guess.struck.includes(head.pitch)) report.right.push(head);
          else if (hasMovedOn) report.missed.push(head);
        }
      }
      if (guess.wrong !== null) report.addWrong(guess.chord.heads, guess.wrong);
      report.missed.push(...guess.skipped.flatMap((chord) => chord.heads));
      [isLastKey, hasMovedOn] = [guess.move !== "stay", guess.move === "next"];
    }
    return report;
  }

  /** @param {Head[]} due @param {number} pitch */
  addWrong(due, pitch) {
    const head = cheapest(due, (one) => Math.abs(one.pitch - pitch));
    if (head) this.wrong.push({ head, pitch });
  }

  /** @param {Head[]} heads of the chord @param {Mark} mark */
  addMark(heads, { right, missed, wrong }) {
    /** A tune may be sung an octave lower. @param {number} pitch */
    const headsAt = (pitch) => {
      const printed = heads.some((head) => head.pitch === pitch) ? pitch : pitch + 12;
      return heads.filter((head) => head.pitch === printed);
    };
    const [played, left] = [right.flatMap(headsAt), missed.flatMap(headsAt)];
    this.right.push(...played);
    this.missed.push(...left);
    this.unsure += heads.length - played.length - left.length;
    const open = heads.filter((head) => !played.includes(head));
    for (const pitch of wrong) this.addWrong(open.length ? open : heads, pitch);
  }

  get isEmpty() {
    return !this.right.length && !this.wrong.length;
  }

  /** A wrong key in place of a right one is one mistake, not two. */
  get #mistakes() {
    const slipped = new Set(this.wrong.map(({ head }) => head));
    return [...this.wrong.map(({ head }) => head), ...this.missed.filter((head) => !slipped.has(head))];
  }

  get accuracy() {
    return this.right.length / (this.right.length + this.#mistakes.length || 1);
  }

  /** The bars with most mistakes, worst first. */
  get weakest() {
    /** @type {Map<Bar, number>} */
    const counts = new Map();
    for (const { bar } of this.#mistakes) counts.set(bar, (counts.get(bar) ?? 0) + 1);
    const ranked = [...counts].sort(([a, inA], [b, inB]) => inB - inA || a.key - b.key);
    return ranked.slice(0, WEAKEST_BARS).map(([bar, mistakes]) => ({ bar, mistakes }));
  }
}
