// Correct: give a system its bar number, and move or remove a head.

import { ask, button, fill, h, menu, toast } from "../core/dom.js";
import { barsName } from "../core/names.js";
import { distanceAlong, shifted } from "../view/layout.js";
import { doubtsOf, doubtsPanel } from "./doubts.js";

const NUDGE_SPACES = 0.25;
/** @type {Record<string, Point>} */
const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @implements {Mode} */
export class Correct {
  #session;
  #done;
  /** @type {Head | null} */
  #chosen = null;
  /** @type {Point | null} */
  #draggedFrom = null;
  dock = h("div", "controls");

  /** @param {import("../core/session.js").Session} session @param {() => void} done */
  constructor(session, done) {
    this.#session = session;
    this.#done = done;
    Object.assign(session.scene, { fixing: true, labelled: false });
    this.#choose(null);
  }

  /** @param {Hit} hit */
  tap({ head, system }) {
    const hadChosen = this.#chosen;
    this.#choose(head);
    if (!head && !hadChosen && system) this.#pin(system);
  }

  /** @param {Hit} hit */
  grabs({ head }) {
    return Boolean(head);
  }

  /** @param {Hit} from @param {Hit} to @param {boolean} done */
  drag(from, to, done) {
    const { head } = from;
    if (!head) return;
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
    this.#fix(head, { along: right, down: lower });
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
    } else if (head && (key === "Delete" || key === "Backspace")) this.#fix(head, { removed: true });
    else if (head && key in NUDGES) {
      const [along, down] = shifted([0, 0], NUDGES[key], NUDGE_SPACES);
      this.#fix(head, { along, down });
    } else if (key === "Escape") this.#done();
    else return false;
    return true;
  }

  refresh() {
    const systems = this.#session.music.sheets.flatMap((sheet) => sheet.systems);
    const heads = [...this.#session.music.heads, ...systems.flatMap((system) => system.removed)];
    const chosen = this.#chosen;
    this.#choose(heads.find((head) => chosen && isSameHead(head.fix, chosen.fix)) ?? null);
  }

  leave() {
    this.#session.scene.lit.clear();
  }

  /** @param {Head | null} head */
  #choose(head) {
    this.#chosen = head;
    this.#session.scene.lit = new Map(head ? [[head.key, "asked"]] : []);
    this.#session.redraw();
    const doubts = doubtsOf(this.#session).length;
    const hint = head
      ? "Drag the note to move it."
      : "Tap a line to give its bar number, or a note to move or remove it.";
    fill(
      this.dock,
      h("p", "prompt", hint),
      !head && doubts > 0 && button(`Check ${doubts}`, () => doubtsPanel(this.#session), "", "warning"),
      !head && button("Lines", () => this.#listSystems()),
      head && isChanged(head.fix) && button("Restore", () => this.#session.remove({ head: head.fix })),
      head && !head.fix.removed && button("Remove", () => this.#fix(head, { removed: true }), "", "trash"),
      button("Done", this.#done, "primary"),
    );
  }

  /** A move is sent as a step, which the server adds to those before. @param {Head} head @param {Partial<HeadFix>} step */
  #fix({ fix: { page, x, y } }, step) {
    return this.#session.save(["heads", { page, x, y, ...step }]).catch((error) => {
      this.#session.rebuild(); // a dragged head goes back
      throw error;
    });
  }

  #listSystems() {
    const systems = new Map(
      this.#session.music.sheets.flatMap((sheet) => sheet.systems.map((system) => [system.sent, system])),
    );
    const pages = [...new Set([...systems.values()].map((system) => system.sheet.page))];
    const items = [...systems].map(([sent, system]) => {
      const bars = sent.start === null ? "not found" : barsName(sent.first_measure, sent.last_measure).toLowerCase();
      return { system, label: `Page ${pages.indexOf(system.sheet.page) + 1}, line ${system.index + 1}: ${bars}` };
    });
    menu(
      "Lines",
      items.map(({ system, label }) => ["pencil", label, () => this.#pin(system)]),
    );
  }

  /** @param {System} system */
  async #pin(system) {
    const session = this.#session;
    const [page, index] = [system.sheet.page, system.index];
    const pin = session.piece.all_pins.find((one) => one.page === page && one.system === index);
    /** @type {HTMLButtonElement | undefined} */
    const forget =
      pin &&
      button("Let scoregaze decide", () => [forget?.closest("dialog")?.close(), session.remove({ pin: pin.id })]);
    const field = { type: "number", min: "0", max: "99999", value: String(system.sent.first_measure ?? "") };
    const answer = await ask(`Line ${index + 1} of this page`, "Number of its first bar", field, forget);
    if (answer === null) return;
    await session.save(["pins", { page, system: index, bar: Number(answer) }]);
    const now = session.piece.pages.find((one) => one.key === page)?.photo.systems[index];
    if (now) toast(`This line is now ${barsName(now.first_measure, now.last_measure).toLowerCase()}`);
  }
}

/** @param {HeadFix} a @param {HeadFix} b */
const isSameHead = (a, b) => a.page === b.page && a.x === b.x && a.y === b.y;

/** @param {HeadFix} fix */
const isChanged = (fix) => fix.removed || fix.along !== 0 || fix.down !== 0;
