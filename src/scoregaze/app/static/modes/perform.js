// Play: the cursor follows the player, or waits for each chord. Afterwards the page shows what to work on.

import { instruments } from "../audio/instruments.js";
import { button, choice, fill, h, iconButton, panel, row, toast, toggle } from "../core/dom.js";
import { barsName, staffName } from "../core/names.js";
import { firstIndex } from "../core/numbers.js";
import { prefs, setPrefs } from "../core/prefs.js";
import { loopControl, tempoControl } from "./controls.js";
import { chordsOf, expectedOf } from "./follower.js";
import { Following } from "./following.js";
import { Hearing } from "./hearing.js";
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
  /** @type {number | null} The staff that the user plays, or null for all. */
  #staff = null;
  /** @type {import("./follower.js").Placed[]} */
  #order = [];
  /** @type {Way | null} None if the user has nothing to play. */
  #way = null;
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
    this.#hearing = new Hearing(session.piece.id, {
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
      this.#begin();
    });
    const hands = iconButton("keys", "Hands and keyboard", () => this.#handsPanel());
    const finish = button("Finish", () => this.#finish(), "primary finish", "flag");
    finish.ariaLabel = "Finish";
    this.dock = h("div", "controls", this.#status, way, this.#hearing.element, hands, this.#loop, finish);
    const options = { signal: this.#listening.signal };
    addEventListener("inputchange", () => this.#showStatus(), options);
    instruments().connect();
    this.#begin();
  }

  get wantsKeyboard() {
    return !instruments().inputs.length && !this.#hearing.isOn;
  }

  /** @param {Hit} hit */
  tap({ bar }) {
    if (!bar?.passes.length) return;
    if (!this.#session.scene.looped.has(bar.key)) this.#session.setLoop(null);
    this.#session.position = bar.passes[0].start;
    this.#begin();
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    if (event.key === " ") this.#finish();
    return event.key === " " || this.#session.keyboard.type(event);
  }

  /** While the microphone is on, it hears the keys too. @param {number} pitch @param {number} seconds */
  note(pitch, seconds) {
    if (this.#hearing.isOn || document.querySelector("dialog[open]")) return;
    this.#way?.note(pitch, seconds);
    this.#showProgress();
  }

  refresh() {
    this.#loop.show();
    if (this.#session.loop !== this.#begunLoop || (this.#way?.report.isEmpty ?? true)) this.#begin();
  }

  leave() {
    this.#session.player.stop();
    instruments().hush();
    this.#hearing.close();
    clearTimeout(this.#ending);
    clearTimeout(this.#marking);
    Object.assign(this.#session.scene, { lit: new Map(), wrong: [], weak: new Set() });
    this.#listening.abort();
  }

  /** @param {number} staff */
  #isMine = (staff) => staff >= 0 && (this.#staff === null || staff === this.#staff);

  #begin(keepsMarks = false) {
    const session = this.#session;
    const { loop, music } = session;
    clearTimeout(this.#ending);
    this.#begunLoop = loop;
    this.#order = chordsOf(music, this.#isMine, loop);
    this.#isLine =
      this.#order.filter(({ chord }) => chord.pitches.length === 1).length > LINE_SHARE * this.#order.length;
    this.#hearing.restart();
    const firstFrom = (/** @type {number} */ from) => firstIndex(this.#order, ({ time }) => time >= from);
    const isPlayed = (/** @type {number} */ from) => this.#order[firstFrom(from)]?.time < (loop?.end ?? Infinity);
    const from = [music.passAt(session.position)?.start ?? 0, loop?.start ?? 0].find(isPlayed);
    this.#way = null;
    if (from !== undefined) {
      const start = firstFrom(from);
      this.#from = this.#order[start].time;
      this.#way = new (prefs.wait ? Waiting : Following)(session, this.#order, start, this.#isMine);
      if (!keepsMarks) {
        session.player.stop();
        this.#way.introduce?.(from);
        session.follow(this.#from);
        this.#showKeys();
      }
    } else if (loop) toast("Your part rests all through this loop. Choose other bars, or another part.");
    if (!keepsMarks) this.#mark();
    this.#showStatus();
  }

  #showProgress() {
    clearTimeout(this.#ending);
    this.#showKeys();
    this.#session.redraw();
    // Marking goes over the whole performance, so it is not done for every key of a fast run.
    this.#marking ||= setTimeout(() => this.#mark(), prefs.wait ? 0 : MARKED_EVERY_MS);
    if (this.#way?.isAtEnd) this.#ending = setTimeout(() => this.#finish(), prefs.wait ? 0 : ENDED_MS);
  }

  #showKeys() {
    const heads = this.#way?.due ?? [];
    this.#session.keyboard.light(new Map(heads.map((head) => [head.pitch, head.staff])));
    this.#session.keyboard.reveal(heads.map((head) => head.pitch));
  }

  #mark() {
    const [{ scene }, way] = [this.#session, this.#way];
    const { right = [], missed = [], wrong = [] } = way?.report ?? {};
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

  #finish() {
    const session = this.#session;
    const report = this.#way?.report;
    if (!report || report.isEmpty) {
      panel("Nothing played yet", h("p", {}, "Start anywhere, at your own tempo. Mistakes are marked on the page."));
      return;
    }
    this.#mark();
    session.scene.weak = new Set(report.weakest.map(({ bar }) => bar.key));
    session.scene.cursor = null;
    const loops = report.weakest.map(({ bar, mistakes }) => {
      const label = `${barsName(bar.number, bar.number)} · ${mistakes} mistake${mistakes > 1 ? "s" : ""}`;
      return button(label, () => [dialog.close(), this.#practise(bar.passes[0])], "entry", "loop");
    });
    const counts = `${report.right.length} right · ${report.missed.length} missed · ${report.wrong.length} wrong`;
    const again = button("Play again", () => [dialog.close(), this.#begin()], "primary");
    const dialog = panel(
      "How you did",
      h("output", "figure", `${Math.floor(100 * report.accuracy)}%`),
      h("p", "hint centred", counts),
      report.unsure > 0 &&
        h("p", "hint centred", `${report.unsure} more could not be heard clearly, and are not counted.`),
      loops.length > 0 && h("div", "entries", h("h3", {}, "Loop a weak bar"), ...loops),
      h(
        "div",
        "actions",
        button("See the page", () => dialog.close()),
        again,
      ),
    );
    this.#begin(true);
  }

  #handsPanel() {
    const { staves } = this.#session.music;
    /** @type {[number | null, string][]} */
    const options = Array.from({ length: staves > 1 ? staves : 0 }, (_, staff) => [staff, staffName(staff, staves)]);
    const hands = choice("I play", [[null, staves === 2 ? "Both" : "All"], ...options], this.#staff, (staff) => {
      this.#staff = staff;
      this.#begin();
    });
    panel(
      "Hands and keyboard",
      row("I play", hands),
      toggle("While waiting, play the rest for me", prefs.accompany, (accompany) => setPrefs({ accompany })),
      row("At this tempo", tempoControl(this.#session.player)),
      toggle("Sound my MIDI keyboard here", prefs.echo, (echo) => setPrefs({ echo })),
      h("p", "hint", `${this.#status.textContent}. The computer’s keys A to L play too; Z and X change the octave.`),
    );
  }
}
