// Correct: change a note's pitch or length, add or remove one, move its mark, or say what a bar is.

import { instruments } from "../audio/instruments.js";
import { button, fill, h, iconButton, menu, panel, toast, toggle } from "../core/dom.js";
import { barsName, degreeOf, keyAlteration, nameOf, noteName, pitchOf } from "../core/names.js";
import { clamp } from "../core/numbers.js";
import { prefs } from "../core/prefs.js";
import { distanceAlong, photoPlace, shifted } from "../view/layout.js";
import { barPanel, keyOf, renumber } from "./bars.js";
import { doubtsOf, doubtsPanel } from "./doubts.js";

const NUDGE_SPACES = 0.25;
const SAME_PLACE_SPACES = 0.45;
const DEGREES = { least: 12, most: 63 }; // a piano's
/** @type {Record<string, Point>} */
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const VALUES = {
  whole: "Whole",
  half: "Half",
  quarter: "Quarter",
  eighth: "Eighth",
  sixteenth: "16th",
  shorter: "32nd",
};
/** @type {[number, string, string][]} */
const SIGNS = [
  [-1, "♭", "Flat"],
  [0, "♮", "Natural"],
  [1, "♯", "Sharp"],
];

/** @implements {Mode} */
export class Correct {
  #session;
  #done;
  /** @type {Head | null} */
  #chosen = null;
  /** @type {Point | null} */
  #draggedFrom = null;
  #isAdding = false;
  #doubted = -1; // the key of the last doubtful bar that was shown
  dock = h("div", "controls correct");

  /** @param {import("../core/session.js").Session} session @param {() => void} done */
  constructor(session, done) {
    this.#session = session;
    this.#done = done;
    Object.assign(session.scene, { fixing: true, labelled: false });
    this.#choose(null);
  }

  /** @param {Hit} hit */
  tap({ x, y, head, system, bar }) {
    if (this.#isAdding && system) {
      const [across, down] = photoPlace(system, [x, y]);
      return this.#add({ page: system.sheet.page, x: across, y: down });
    }
    const hadChosen = this.#chosen;
    this.#choose(head);
    if (head) this.#sound(head.name);
    else if (!hadChosen && bar) barPanel(this.#session, bar, (home) => this.#play(home));
  }

  /** @param {Hit} hit */
  grabs({ head }) {
    return Boolean(head) && !this.#isAdding;
  }

  /** @param {Hit} from @param {Hit} to @param {boolean} done */
  drag(from, to, done) {
    const { head } = from;
    if (!head || this.#isAdding) return;
    this.#draggedFrom ??= [head.x, head.y];
    const { along, down, space, sheet } = head.bar.system;
    // Another sheet has other coordinates.
    if ((to.system?.sheet ?? sheet) === sheet)
      [head.x, head.y] = shifted(this.#draggedFrom, [to.x - from.x, to.y - from.y], 1);
    this.#choose(head);
    if (!done) return;
    const start = this.#draggedFrom;
    const [right, lower] = [along, down].map((way) => distanceAlong(start, [head.x, head.y], way) / space);
    this.#draggedFrom = null;
    this.#fix(head.fix, { along: right, down: lower });
  }

  /** @param {KeyboardEvent} event */
  key({ key }) {
    const head = this.#chosen;
    const step = { ",": -1, ".": 1 }[key];
    if (step) {
      const { heads } = this.#session.music;
      const next = heads.at((heads.findIndex((one) => one.key === head?.key) + step) % heads.length) ?? null;
      this.#choose(next);
      if (next) this.#session.stage.reveal(next.bar.system);
    } else if (head && (key === "Delete" || key === "Backspace")) this.#fix(head.fix, { removed: true });
    else if (head && key in NUDGES) {
      const [along, down] = shifted([0, 0], NUDGES[key], NUDGE_SPACES);
      this.#fix(head.fix, { along, down });
    } else if (key === "Escape") this.#done();
    else return false;
    return true;
  }

  refresh() {
    this.#choose(this.#chosen && this.#headAt(this.#chosen.fix));
  }

  pause() {
    this.#session.player.stop();
  }

  leave() {
    this.pause();
    this.#session.scene.lit.clear();
  }

  /** @param {Home} home */
  #headAt({ page, x, y }) {
    const systems = this.#session.music.sheets.flatMap((sheet) => (sheet.page === page ? sheet.systems : []));
    const heads = systems.flatMap(({ bars, removed, spare }) => [
      ...bars.flatMap((bar) => bar.heads),
      ...removed,
      ...spare,
    ]);
    return heads.find(({ fix }) => Math.hypot(fix.x - x, fix.y - y) < SAME_PLACE_SPACES) ?? null;
  }

  /** @param {Head | null} head */
  #choose(head, isAdding = false) {
    [this.#chosen, this.#isAdding] = [head, isAdding];
    this.#session.scene.lit = new Map(head ? [[head.key, "asked"]] : []);
    this.#session.redraw();
    const done = button("Done", this.#done, "primary");
    const prompt = (/** @type {string} */ text) => h("p", "prompt", text);
    if (head) fill(this.dock, ...this.#noteControls(head), done);
    else if (isAdding)
      fill(
        this.dock,
        prompt("Tap the note that was missed."),
        button("Cancel", () => this.#choose(null)),
      );
    else {
      const doubts = doubtsOf(this.#session).length;
      const flagged = this.#session.music.bars.filter((bar) => bar.sent.flagged);
      fill(
        this.dock,
        prompt("Tap a note to change it, or a bar for its key, meter, repeat or number."),
        doubts > 0 && button(`Check ${doubts}`, () => doubtsPanel(this.#session), "", "warning"),
        flagged.length > 0 && button(`Next of ${flagged.length} unsure`, () => this.#showDoubted(flagged)),
        button("Add a note", () => this.#choose(null, true)),
        button("Lines", () => this.#listSystems()),
        done,
      );
    }
  }

  /** @param {Head} head */
  #noteControls(head) {
    const { fix, bar } = head;
    const restore = isChanged(fix) && button("Restore", () => this.#session.remove({ head: placeOf(fix) }));
    if (fix.removed) return [restore];
    if (head.isExtra && !fix.added && this.#session.piece.sounds === "print")
      return [h("p", "prompt", "This was not taken for a note."), button("Add it", () => this.#add(fix), "", "plus")];
    const { degree, alteration } = degreeOf(head.name);
    /** @param {number} steps @param {number} [sign] */
    const rename = (steps, sign = undefined) => {
      const moved = clamp(degree + steps, DEGREES.least, DEGREES.most);
      head.name = nameOf(moved, sign ?? keyAlteration(moved, keyOf(bar)));
      this.#sound(head.name);
      this.#choose(head); // a quick second tap goes on from the first
      return this.#fix(fix, { name: head.name });
    };
    const signs = SIGNS.map(([sign, text, ariaLabel]) =>
      Object.assign(
        button(text, () => rename(0, sign), "round sign"),
        { ariaLabel, ariaPressed: String(sign === alteration) },
      ),
    );
    const lengthen = (/** @type {Partial<HeadFix>} */ change) =>
      this.#fix(fix, change).then(() => this.#play(bar.home));
    const options = Object.entries(VALUES).map(([value, text]) => new Option(text, value, false, value === head.value));
    const value = h("select", { ariaLabel: "Length", onchange: () => lengthen({ value: value.value }) }, ...options);
    const dot = Object.assign(
      button("Dot", () => lengthen({ dotted: !head.dotted })),
      { ariaPressed: String(head.dotted) },
    );
    const [lower, higher] = [
      iconButton("down", "A step lower", () => rename(-1)),
      iconButton("up", "A step higher", () => rename(1)),
    ];
    return [
      h("div", "group", lower, h("output", "shift", noteName(head.name, prefs.naming)), higher, ...signs),
      h(
        "div",
        "group",
        value,
        dot,
        iconButton("trash", "Remove", () => this.#fix(fix, { removed: true })),
        iconButton("more", "Tie or triplet", () => this.#tiePanel(head, lengthen)),
      ),
      restore,
    ];
  }

  /** @param {Head} head @param {(change: Partial<HeadFix>) => Promise<unknown>} change */
  #tiePanel(head, change) {
    /** @param {Partial<HeadFix>} own */
    const correct = async (own) => {
      dialog.close();
      await change(own);
      if (own.tied && !this.#chosen?.tied) toast("A tie needs a note of the same pitch that ends just before.", true);
    };
    const isTriplet = !Number.isInteger(Math.round(48 * (head.quarters ?? 0)) / 3);
    const dialog = panel(
      noteName(head.name, prefs.naming),
      toggle("Tied from the note before", head.tied, (tied) => correct({ tied })),
      toggle("One of a triplet", isTriplet, (triplet) => correct({ triplet })),
    );
  }

  /** @param {Home} home */
  async #add(home) {
    await this.#fix(home, { added: true });
    const head = this.#headAt(home);
    this.#choose(head);
    if (head) this.#sound(head.name);
    else toast("No note could be put there. Tap inside a bar that has been read.", true);
  }

  /** @param {Bar[]} flagged */
  #showDoubted(flagged) {
    const bar = flagged.find(({ key }) => key > this.#doubted) ?? flagged[0];
    this.#doubted = bar.key;
    this.#session.stand.resume();
    this.#session.follow(bar.key);
    this.#session.redraw();
    this.#play(bar.home);
  }

  /** @param {string} name */
  #sound(name) {
    instruments().play(pitchOf(name) + this.#session.memory.semitones, 80, instruments().now, 0.7);
  }

  /** @param {Home} home of a bar */
  #play(home) {
    const { player, music } = this.#session;
    player.stop();
    player.accompany(music.barAt(home)?.passes.slice(0, 1) ?? [], () => true);
  }

  /** A move is sent as a step, which the server adds to those before. @param {Home} home @param {Partial<HeadFix>} step */
  #fix(home, step) {
    return this.#session.save(["heads", { ...placeOf(home), ...step }]).catch((error) => {
      this.#session.rebuild(); // the head goes back
      throw error;
    });
  }

  #listSystems() {
    const all = this.#session.music.sheets.flatMap((sheet) => sheet.systems);
    const systems = [...new Map(all.map((system) => [system.original, system])).values()];
    const pages = [...new Set(systems.map((system) => system.sheet.page))];
    menu(
      "Lines",
      systems.map((system) => {
        const { sent, sheet, index, isPinned } = system;
        const bars = sent.start === null ? "not found" : barsName(sent.first_measure, sent.last_measure).toLowerCase();
        const label = `Page ${pages.indexOf(sheet.page) + 1}, line ${index + 1}: ${bars}${isPinned ? ", set by you" : ""}`;
        return ["pencil", label, () => renumber(this.#session, system)];
      }),
    );
  }
}

/** @param {Home} home */
const placeOf = ({ page, x, y }) => ({ page, x, y });

/** @param {HeadFix} fix */
const isChanged = ({ removed, along, down, added, name, value, dotted, tied, triplet }) =>
  Boolean(removed || along || down || added || name || value) || (dotted ?? tied ?? triplet) !== undefined;
