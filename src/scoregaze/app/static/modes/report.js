// What went right and wrong in a performance.
import { cheapest } from "../core/numbers.js";

const MOST_LEFT_OUT_BARS = 3; // a player who goes further on has chosen to

/** @typedef {import("./follower.js").Chord} Chord */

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
      const skipped = guess.move === "jump" && guess.before ? between(guess.before.chord, guess.chord) : guess.skipped;
      report.missed.push(...skipped.flatMap((chord) => chord.heads));
      [isLastKey, hasMovedOn] = [guess.move !== "stay", guess.move === "next"];
    }
    return report;
  }

  /** Both together. @param {Report | undefined} later */
  and(later = new Report()) {
    const [right, missed] = [this.right.concat(later.right), this.missed.concat(later.missed)];
    const rest = { wrong: this.wrong.concat(later.wrong), unsure: this.unsure + later.unsure };
    return Object.assign(new Report(), { right, missed, ...rest });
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
      const heard = heads.some((head) => head.alias === pitch) ? pitch : pitch + 12;
      return heads.filter((head) => head.alias === heard);
    };
    const printed = heads.filter((head) => wrong.includes(head.pitch));
    const played = [...right.flatMap(headsAt), ...printed];
    const left = missed.flatMap(headsAt).filter((head) => !played.includes(head));
    this.right.push(...played);
    this.missed.push(...left);
    this.unsure += heads.length - played.length - left.length;
    const open = heads.filter((head) => !played.includes(head));
    for (const pitch of wrong)
      if (!printed.some((head) => head.pitch === pitch)) this.addWrong(open.length ? open : heads, pitch);
  }

  get isEmpty() {
    return !this.right.length && !this.wrong.length;
  }

  /** By places on the pages. A wrong key in place of a right one is one mistake, not two. @param {string} way @returns {KeptPerformance} */
  toKeep(way) {
    const slipped = new Set(this.wrong.map(({ head }) => head));
    const mistakes = [...this.wrong.map(({ head }) => head), ...this.missed.filter((head) => !slipped.has(head))];
    const byBar = Map.groupBy(
      [...this.right.map((head) => ({ head, isRight: true })), ...mistakes.map((head) => ({ head, isRight: false }))],
      ({ head }) => head.bar.key,
    );
    const marks = [...this.missed.map((head) => ({ head, pitch: null })), ...this.wrong];
    return {
      ...{ when: Date.now() / 1000, way, unsure: this.unsure },
      bars: [...byBar.values()].map((own) => {
        const [{ page, x, y }, right] = [own[0].head.bar.home, own.filter(({ isRight }) => isRight).length];
        return [page, x, y, right, own.length - right];
      }),
      mistakes: marks.map(({ head: { fix }, pitch }) => [fix.page, fix.x, fix.y, pitch]),
    };
  }
}

/** The chords on the shortest way from one to another that is a little further on. @param {Chord} from @param {Chord} to */
function between(from, to) {
  /** @type {Map<Chord, Chord[]>} */
  const ways = new Map([...from.next.keys()].map((chord) => [chord, []]));
  for (const [chord, way] of ways) {
    if (chord === to) return way;
    if (chord.bar < from.bar || chord.bar > from.bar + MOST_LEFT_OUT_BARS) continue;
    for (const next of chord.next.keys()) if (!ways.has(next)) ways.set(next, [...way, chord]);
  }
  return [];
}
