// Quiz: name or play the lit note. Notes that were missed come back more often.

import { instruments } from "../audio/instruments.js";
import { button, fill, h, panel } from "../core/dom.js";
import { LETTERS, noteName, spelling } from "../core/names.js";
import { prefs, setPrefs } from "../core/prefs.js";
import { Hearing } from "./hearing.js";
import { askable, drawQuestion, kindOf, remembered } from "./questions.js";

const ROUND = 20;
const RETRY_MS = 400;
const [AFTER_RIGHT_MS, AFTER_WRONG_MS] = [550, 1700];

/** @implements {Mode} */
export class Quiz {
  #session;
  /** @type {Head | null} */
  #asked = null;
  #isOpen = false;
  #timer = 0;
  /** @type {{head: Head, isRight: boolean}[]} */
  #answers = [];
  #score = h("output", "score");
  #prompt = h("p", { className: "prompt", role: "status" });
  #names = h("div", { className: "answers", role: "group", ariaLabel: "Note names" });
  #hearing;

  /** @param {import("../core/session.js").Session} session */
  constructor(session) {
    this.#session = session;
    this.#hearing = new Hearing(session, {
      expected: () => ({}),
      awaited: () => ({ due: [this.#asked?.alias ?? 0] }),
      hear: ({ accepted, marks }) => {
        if (accepted || marks.some(({ wrong }) => wrong.length)) this.#answer(accepted, false);
      },
      showsTuning: () => false,
    });
    const tally = h(
      "div",
      "tally",
      h("div", {}, this.#prompt, this.#score),
      button("Skip", () => this.#isOpen && this.#ask()),
      this.#hearing.element,
    );
    this.dock = h("div", "controls quiz", tally, this.#names);
    session.scene.labelled = false;
    instruments().connect();
    this.#ask();
  }

  /** @param {number} pitch */
  note(pitch) {
    const [key, head] = [pitch - this.#session.memory.semitones, this.#asked];
    if (!head || !this.#isOpen) return;
    if (key === head.pitch || key === head.alias) this.#answer(true, false);
    else if ((key - head.pitch) % 12) this.#answer(false, false);
    else this.#say(`The right name. Now play it ${key < head.pitch ? "higher" : "lower"}`, "");
  }

  get wantsKeyboard() {
    return !instruments().inputs.length && !this.#hearing.isOn;
  }

  /** A typed letter stands for its sharp or flat too. @param {KeyboardEvent} event */
  key({ key }) {
    const typed = key.toUpperCase();
    const letter = prefs.naming === "german" && typed === "H" ? "B" : typed;
    if (letter.length !== 1 || !LETTERS.includes(letter)) return false;
    this.#answer(letter === this.#asked?.name[0]);
    return true;
  }

  refresh() {
    const { music, loop, scene, stage } = this.#session;
    const head = music.heads.find(({ key }) => key === this.#asked?.key);
    if (head && (!loop || scene.looped.has(head.bar.key))) stage.reveal(head.bar.system);
    else if (this.#isOpen || !this.#asked) this.#ask();
  }

  leave() {
    clearTimeout(this.#timer);
    this.#hearing.close();
    this.#session.scene.lit.clear();
  }

  #ask() {
    const { music, loop, scene, stage, stand, keyboard } = this.#session;
    const heads = askable(loop ? music.barsIn(loop).flatMap((bar) => bar.heads) : music.heads);
    const head = drawQuestion(
      heads.filter((one) => stage.shows?.(one) ?? true),
      prefs.misses,
      this.#asked,
      Math.random,
    );
    [this.#asked, this.#isOpen] = [head, Boolean(head)];
    clearTimeout(this.#timer);
    if (!head) {
      this.#say(stage.shows ? "Point the camera at the music" : "These bars have no notes. Choose others", "");
      this.#timer = setTimeout(() => this.#ask(), RETRY_MS);
      return;
    }
    const rank = (/** @type {string} */ name) =>
      LETTERS.indexOf(name[0]) + 0.1 * (name.length - 1) * (name[1] === "b" ? -1 : 1);
    const spellings = [...new Set([...LETTERS, ...heads.map(({ name }) => spelling(name))])].sort(
      (a, b) => rank(a) - rank(b),
    );
    if (this.#names.dataset.shown !== `${spellings} ${prefs.naming}`) {
      const answer = (/** @type {string} */ name) => this.#answer(name === spelling(this.#asked?.name ?? ""));
      fill(this.#names, ...spellings.map((name) => button(noteName(name, prefs.naming), () => answer(name))));
      this.#names.dataset.shown = `${spellings} ${prefs.naming}`;
    }
    this.#say("Name or play the lit note", "");
    scene.lit = new Map([[head.key, "asked"]]);
    keyboard.light(new Map());
    const octave = 12 * Math.floor((head.pitch + this.#session.memory.semitones) / 12);
    keyboard.reveal([octave, octave + 11]); // and not the key itself, which would tell
    stand.resume();
    stage.reveal(head.bar.system);
    stand.revealAcross(head.bar);
    this.#session.redraw();
  }

  /** @param {boolean} isRight */
  #answer(isRight, isSounded = true) {
    const head = this.#asked;
    if (!head || !this.#isOpen) return;
    this.#isOpen = false;
    this.#answers.push({ head, isRight });
    setPrefs({ misses: remembered(prefs.misses, head, isRight) });
    const key = head.pitch + this.#session.memory.semitones;
    if (isSounded) instruments().play(key, 76, instruments().now, 0.7);
    const name = noteName(head.name, prefs.naming);
    this.#say(isRight ? `Yes, ${name}` : `That one is ${name}`, isRight ? "good" : "bad");
    this.#session.scene.lit.set(head.key, isRight ? "right" : "missed");
    this.#session.keyboard.light(new Map([[key, head.hue]]));
    this.#session.redraw();
    const next = () => (this.#answers.length < ROUND ? this.#ask() : this.#finish());
    this.#timer = setTimeout(next, isRight ? AFTER_RIGHT_MS : AFTER_WRONG_MS);
  }

  /** @param {string} text @param {string} tone */
  #say(text, tone) {
    fill(this.#prompt, text).className = `prompt ${tone}`;
    const right = this.#answers.filter(({ isRight }) => isRight).length;
    fill(this.#score, `${right} right of ${this.#answers.length} · ${ROUND - this.#answers.length} to go`);
  }

  #finish() {
    const missed = this.#answers.filter(({ isRight }) => !isRight);
    const kinds = new Map(
      missed.map(({ head }) => [kindOf(head), `${noteName(head.name, prefs.naming)} in the ${head.clef} clef`]),
    );
    const advice = missed.length
      ? `These will come back more often: ${[...kinds.values()].join(", ")}.`
      : "Every note right.";
    const again = h(
      "div",
      "actions",
      button("Another round", () => dialog.close(), "primary"),
    );
    const dialog = panel(
      "Round over",
      h("output", "figure", `${ROUND - missed.length} / ${ROUND}`),
      h("p", "hint centred", advice),
      again,
    );
    this.#answers = [];
    dialog.addEventListener("close", () => this.#session.mode === this && this.#ask());
  }
}
