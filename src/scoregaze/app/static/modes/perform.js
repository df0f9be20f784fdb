// Play: the cursor follows the player, or waits for each chord. Afterwards the page shows what to work on.

import { instruments } from "../audio/instruments.js";
import { button, choice, fill, h, iconButton, panel, row, toggle } from "../core/dom.js";
import { barsName, staffName } from "../core/names.js";
import { firstIndex } from "../core/numbers.js";
import { prefs, setPrefs } from "../core/prefs.js";
import { loopControl } from "./controls.js";
import { chordsOf, Follower } from "./follower.js";
import { Report } from "./report.js";

const ENDED_MS = 2500; // of silence after the last chord
const MARKED_EVERY_MS = 150;

/** @typedef {import("./follower.js").Chord} Chord */

/** @implements {Mode} */
export class Perform {
  #session;
  #loop;
  #practise;
  /** @type {number | null} The staff that the user plays, or null for all. */
  #staff = null;
  /** @type {{chord: Chord, time: number}[]} */
  #order = [];
  /** @type {Follower | null} */
  #follower = null;
  #waitingAt = 0;
  /** @type {Set<number>} */
  #struck = new Set();
  #waited = new Report();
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
    this.dock = h("div", "controls", this.#status, way, hands, this.#loop, finish);
    instruments().addEventListener("change", () => this.#showStatus(), { signal: this.#listening.signal });
    instruments().connect();
    this.#begin();
  }

  get wantsKeyboard() {
    return !instruments().inputs.length;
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

  /** @param {number} pitch @param {number} seconds */
  note(pitch, seconds) {
    if (!this.#follower || document.querySelector("dialog[open]")) return;
    clearTimeout(this.#ending);
    if (prefs.wait) this.#waitFor(pitch);
    else {
      const chord = this.#follower.hear(pitch, seconds);
      const struck = this.#follower.best?.struck ?? [];
      const [next] = chord.next.keys();
      const isWhole = chord.pitches.every((one) => struck.includes(one));
      this.#session.follow(chord.step.time);
      this.#showKeys(isWhole && next ? next.heads : chord.heads);
      if (!next || (chord === this.#order.at(-1)?.chord && !this.#session.loop)) {
        this.#ending = setTimeout(() => this.#finish(), ENDED_MS);
      }
    }
    this.#session.redraw();
    // Marking goes over the whole performance, so it is not done for every key of a fast run.
    this.#marking ||= setTimeout(() => this.#mark(), prefs.wait ? 0 : MARKED_EVERY_MS);
  }

  refresh() {
    this.#loop.show();
    if (this.#session.loop !== this.#begunLoop || this.#report().isEmpty) this.#begin();
  }

  leave() {
    instruments().hush();
    clearTimeout(this.#ending);
    clearTimeout(this.#marking);
    Object.assign(this.#session.scene, { lit: new Map(), wrong: [], weak: new Set() });
    this.#listening.abort();
  }

  /** @param {number} staff */
  #isMine = (staff) => staff >= 0 && (this.#staff === null || staff === this.#staff);

  #report() {
    return prefs.wait ? this.#waited : Report.of(this.#follower?.best);
  }

  #begin(keepsMarks = false) {
    const session = this.#session;
    clearTimeout(this.#ending);
    this.#begunLoop = session.loop;
    this.#order = chordsOf(session.music, this.#isMine, session.loop);
    const from = session.music.passAt(session.position)?.start ?? 0;
    this.#waitingAt = firstIndex(this.#order, ({ time }) => time >= from) % (this.#order.length || 1);
    const start = this.#order[this.#waitingAt];
    this.#follower = start
      ? new Follower(
          this.#order.map(({ chord }) => chord),
          start.chord,
        )
      : null;
    [this.#struck, this.#waited] = [new Set(), new Report()];
    if (start && !keepsMarks) {
      session.follow(start.time);
      this.#showKeys(start.chord.heads);
    }
    if (!keepsMarks) this.#mark();
    this.#showStatus();
  }

  /** @param {number} pitch */
  #waitFor(pitch) {
    const session = this.#session;
    const { chord, time } = this.#order[this.#waitingAt];
    if (chord.pitches.includes(pitch)) this.#struck.add(pitch);
    else if (!chord.allowed.has(pitch) && !this.#order[this.#waitingAt - 1]?.chord.allowed.has(pitch)) {
      this.#waited.addWrong(
        chord.heads.filter((head) => !this.#struck.has(head.pitch)),
        pitch,
      );
    }
    if (this.#struck.size < chord.pitches.length) return;
    this.#waited.right.push(...chord.heads);
    this.#struck.clear();
    const { loop } = session;
    const end = Math.min(this.#order[++this.#waitingAt]?.time ?? Infinity, loop?.end ?? Infinity);
    const [played] = session.music.route({ start: time, end });
    if (prefs.accompany && played) session.player.sound(played, instruments().now, (staff) => !this.#isMine(staff));
    if (loop && end >= loop.end) this.#waitingAt = firstIndex(this.#order, (one) => one.time >= loop.start);
    const next = this.#order[this.#waitingAt];
    if (!next) return this.#finish();
    session.follow(next.time);
    this.#showKeys(next.chord.heads);
  }

  /** @param {Head[]} heads */
  #showKeys(heads) {
    this.#session.keyboard.light(new Map(heads.map((head) => [head.pitch, head.staff])));
    this.#session.keyboard.reveal(heads.map((head) => head.pitch));
  }

  #mark() {
    const { scene } = this.#session;
    const report = this.#report();
    clearTimeout(this.#marking);
    this.#marking = 0;
    scene.lit = new Map(report.right.map((head) => [head.key, "right"]));
    for (const head of report.missed) scene.lit.set(head.key, "missed");
    for (const head of prefs.wait || report.isEmpty ? (this.#order[this.#waitingAt]?.chord.heads ?? []) : []) {
      scene.lit.set(head.key, this.#struck.has(head.pitch) ? "right" : "due");
    }
    scene.wrong = report.wrong.map(({ head, pitch }) => ({ key: head.key, pitch }));
    scene.weak = new Set();
    this.#session.redraw();
  }

  #showStatus() {
    const [input] = instruments().inputs;
    fill(this.#status, input ? `Listening to ${input.name}` : "No MIDI keyboard: play the keys on the screen");
    dispatchEvent(new Event("keyboardwanted"));
  }

  #finish() {
    const session = this.#session;
    const report = this.#report();
    if (report.isEmpty) {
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
      toggle("Sound my MIDI keyboard here", prefs.echo, (echo) => setPrefs({ echo })),
      h("p", "hint", `${this.#status.textContent}. The computer’s keys A to L play too; Z and X change the octave.`),
    );
  }
}
