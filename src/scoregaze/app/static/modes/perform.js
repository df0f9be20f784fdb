// Play: the cursor follows the player, or waits for each chord. Afterwards the page shows what to work on.

import { instruments } from "../audio/instruments.js";
import { button, choice, fill, h, iconButton, panel, row, toast, toggle } from "../core/dom.js";
import { firstIndex } from "../core/numbers.js";
import { choicesOf } from "../core/parts.js";
import { prefs, setPrefs } from "../core/prefs.js";
import { loopControl, tempoControl } from "./controls.js";
import { chordsOf, expectedOf } from "./follower.js";
import { Following } from "./following.js";
import { Hearing } from "./hearing.js";
import { historyPanel, reportPanel } from "./history.js";
import { Report } from "./report.js";
import { Waiting } from "./waiting.js";

const ENDED_MS = 2500; // of silence after the last chord
const MARKED_EVERY_MS = 150;
const LINE_SHARE = 0.7; // of a voice's or a violin's chords, which are single notes

/** @implements {Mode} */
export class Perform {
  #session;
  #loop;
  #hearing;
  #practise;
  /** @type {import("./follower.js").Placed[]} */
  #order = [];
  /** @type {Way | null} None if the user has nothing to play. */
  #way = null;
  #earlier = new Report(); // of this performance, before the place or the way was changed
  #isReviewing = false; // the marks of a finished performance stay until the next begins
  #from = 0;
  #isLine = false;
  #ending = 0;
  #marking = 0;
  /** @type {Span | null} */
  #begunLoop = null;
  #status = h("p", { className: "status", role: "status" });
  #listening = new AbortController();

  /** @param {import("../core/session.js").Session} session @param {(loop: Span) => void} practise */
  constructor(session, practise) {
    this.#session = session;
    this.#practise = practise;
    this.#loop = loopControl(session);
    this.#hearing = new Hearing(session, {
      expected: () => expectedOf(this.#order, this.#from, session.loop),
      awaited: () => this.#way?.awaited ?? {},
      hear: (heard) => !document.querySelector("dialog[open]") && this.#way?.hear(heard) && this.#showProgress(),
      showsTuning: () => this.#isLine,
    });
    const ways = /** @type {[boolean, string][]} */ ([
      [false, "Follow me"],
      [true, "Wait for me"],
    ]);
    const way = choice("How the cursor moves", ways, prefs.wait, (wait) => {
      setPrefs({ wait });
      this.moved();
    });
    const hands = iconButton("keys", "Hands and keyboard", () => this.#handsPanel());
    const finish = button("Finish", () => this.#finish(), "primary finish", "flag");
    finish.ariaLabel = "Finish";
    this.dock = h(
      "div",
      "controls",
      this.#status,
      way,
      h("div", "group", this.#hearing.element, hands, this.#loop, finish),
    );
    addEventListener("inputchange", () => this.#showStatus(), { signal: this.#listening.signal });
    instruments().connect();
    this.moved();
  }

  get wantsKeyboard() {
    return !instruments().inputs.length && !this.#hearing.isOn;
  }

  /** @param {Hit} hit */
  tap({ bar }) {
    if (bar?.passes.length) this.#session.goTo(bar);
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    if (event.key === " ") this.#finish();
    return event.key === " " || this.#session.keyboard.type(event);
  }

  /** While the microphone is on, it hears the keys too. @param {number} pitch @param {number} seconds */
  note(pitch, seconds) {
    if (this.#hearing.isOn || document.querySelector("dialog[open]")) return;
    this.#way?.note(pitch - this.#session.memory.semitones, seconds);
    this.#showProgress();
  }

  moved() {
    this.#isReviewing = false;
    this.#session.player.stop();
    const from = this.#begin();
    if (from !== undefined) this.#way?.introduce?.(from);
    else if (this.#session.loop) toast("Your part rests all through this loop. Choose other bars, or another part.");
  }

  refresh() {
    this.#loop.show();
    if (this.#session.loop !== this.#begunLoop) this.moved();
    else if (this.#way?.report.isEmpty ?? true) this.#begin();
  }

  leave() {
    if (!this.#report.isEmpty) this.#keep();
    this.#session.player.stop();
    instruments().hush();
    this.#hearing.close();
    clearTimeout(this.#ending);
    clearTimeout(this.#marking);
    this.#listening.abort();
  }

  get #report() {
    return this.#earlier.and(this.#way?.report);
  }

  /** The choice of parts, unless the piece no longer has them. */
  get #choice() {
    const choices = choicesOf(this.#session.music.parts);
    return choices.find(([parts]) => `${parts}` === `${this.#session.memory.mine}`) ?? choices[0];
  }

  /** @returns where in the music it begins, if the user has something to play from there */
  #begin() {
    const session = this.#session;
    const { loop, music } = session;
    const mine = this.#choice[0] ?? music.parts.map(({ name }) => name);
    const isMine = (/** @type {string[]} */ parts) => parts.some((part) => mine.includes(part));
    clearTimeout(this.#ending);
    [this.#earlier, this.#way, this.#begunLoop] = [this.#report, null, loop];
    this.#order = chordsOf(music, isMine, loop);
    this.#isLine =
      this.#order.filter(({ chord }) => chord.pitches.length === 1).length > LINE_SHARE * this.#order.length;
    this.#hearing.restart();
    const firstFrom = (/** @type {number} */ from) => firstIndex(this.#order, ({ time }) => time >= from);
    const isPlayed = (/** @type {number} */ from) => this.#order[firstFrom(from)]?.time < (loop?.end ?? Infinity);
    const from = [music.passAt(session.position)?.start ?? 0, loop?.start ?? 0].find(isPlayed);
    if (from !== undefined) {
      this.#from = this.#order[firstFrom(from)].time;
      this.#way = new (prefs.wait ? Waiting : Following)(session, this.#order, firstFrom(from), isMine);
      if (!this.#isReviewing) session.follow(this.#from);
    }
    if (!this.#isReviewing) this.#mark();
    this.#showKeys();
    this.#showStatus();
    return from;
  }

  #showProgress() {
    this.#isReviewing = false;
    clearTimeout(this.#ending);
    this.#showKeys();
    this.#session.redraw();
    // Marking goes over the whole performance, so it is not done for every key of a fast run.
    this.#marking ||= setTimeout(() => this.#mark(), prefs.wait ? 0 : MARKED_EVERY_MS);
    if (this.#way?.isAtEnd) this.#ending = setTimeout(() => this.#finish(), prefs.wait ? 0 : ENDED_MS);
  }

  #showKeys() {
    const { keyboard, memory } = this.#session;
    const keys = new Map(this.#way?.due.map((head) => [head.pitch + memory.semitones, head.hue]));
    keyboard.light(keys);
    keyboard.reveal([...keys.keys()]);
  }

  #mark() {
    const [{ scene }, way, { right, missed, wrong }] = [this.#session, this.#way, this.#report];
    clearTimeout(this.#marking);
    this.#marking = 0;
    scene.lit = new Map(right.map((head) => [head.key, "right"]));
    for (const head of missed) scene.lit.set(head.key, "missed");
    for (const head of way?.showsDue ? way.due : [])
      scene.lit.set(head.key, way?.struck.has(head.pitch) ? "right" : "due");
    scene.wrong = wrong.map(({ head, pitch }) => ({ key: head.key, pitch }));
    scene.weak = new Set();
    this.#session.redraw();
  }

  #showStatus() {
    const source = this.#hearing.isOn ? "the microphone" : instruments().inputs[0]?.name;
    const ways = this.#session.piece.id
      ? "use the microphone, or the keys on the screen"
      : "play the keys on the screen";
    fill(this.#status, source ? `Listening to ${source}` : `No MIDI keyboard: ${ways}`);
    dispatchEvent(new Event("keyboardwanted"));
  }

  /** Bars that only the camera has seen have no page to be kept by. */
  #keep() {
    const performance = this.#report.toKeep(`${this.#choice[1]}, ${prefs.wait ? "waiting" : "following"}`);
    const [bars, mistakes] = [performance.bars.filter(([page]) => page), performance.mistakes.filter(([page]) => page)];
    if (bars.length) this.#session.performances.add({ ...performance, bars, mistakes });
    return performance;
  }

  #finish() {
    if (this.#report.isEmpty) return historyPanel(this.#session, this.#practise);
    this.#mark();
    reportPanel(this.#session, this.#keep(), this.#practise, () => this.moved());
    [this.#earlier, this.#way, this.#isReviewing] = [new Report(), null, true];
    this.#begin();
  }

  #handsPanel() {
    const { memory, music, player } = this.#session;
    const choices = choicesOf(music.parts);
    const chosen = choices.find(([, name]) => name === this.#choice[1])?.[0] ?? null;
    const hands = choice("I play", choices, chosen, (mine) => {
      memory.set({ mine });
      this.moved();
    });
    panel(
      "Hands and keyboard",
      row("I play", hands),
      toggle("While waiting, play the rest for me", prefs.accompany, (accompany) => setPrefs({ accompany })),
      row("At this tempo", tempoControl(player)),
      toggle("Sound my MIDI keyboard here", prefs.echo, (echo) => setPrefs({ echo })),
      h("p", "hint", `${this.#status.textContent}. The computer’s keys A to L play too; Z and X change the octave.`),
    );
  }
}
