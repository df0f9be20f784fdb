// Correct: give a system its bar number, and move or remove a head.
import { ask, button, fill, h, menu, toast } from "./dom.js";
import { distanceAlong, shifted } from "./layout.js";
import { barsName } from "./names.js";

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

  /** @param {import("./session.js").Session} session @param {() => void} done */
  constructor(session, done) {
    this.#session = session;
    this.#done = done;
    Object.assign(session.scene, { fixing: true, labelled: false });
    this.#choose(null);
  }

  /** @param {Hit} hit */
  tap({ head, line }) {
    const hadChosen = this.#chosen;
    this.#choose(head);
    if (!head && !hadChosen && line) this.#pin(line);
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
    const { along, down, space, sheet } = head.bar.line;
    // Another sheet has other coordinates.
    if ((to.line?.sheet ?? sheet) === sheet)
      [head.x, head.y] = shifted(this.#draggedFrom, [to.x - from.x, to.y - from.y], 1);
    this.#choose(head);
    if (!done) return;
    const start = this.#draggedFrom;
    const [right, lower] = [along, down].map((way) => distanceAlong(start, [head.x, head.y], way) / space);
    this.#draggedFrom = null;
    this.#fix(head, { along: head.fix.along + right, down: head.fix.down + lower });
  }

  /** @param {KeyboardEvent} event */
  key({ key }) {
    const head = this.#chosen;
    const step = { ",": -1, ".": 1 }[key];
    if (step) {
      const { heads } = this.#session.music;
      const next = heads.at((heads.findIndex((one) => one.key === head?.key) + step) % heads.length) ?? null;
      this.#choose(next);
      if (next) this.#session.stage.reveal(next.bar.line);
    } else if (head && (key === "Delete" || key === "Backspace")) this.#fix(head, { removed: true });
    else if (head && key in NUDGES) {
      const [along, down] = shifted([head.fix.along, head.fix.down], NUDGES[key], NUDGE_SPACES);
      this.#fix(head, { along, down });
    } else if (key === "Escape") this.#done();
    else return false;
    return true;
  }

  refresh() {
    const lines = this.#session.music.sheets.flatMap((sheet) => sheet.lines);
    const heads = [...this.#session.music.heads, ...lines.flatMap((line) => line.removed)];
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
    const hint = head
      ? "Drag the note to move it."
      : "Tap a line to give its bar number, or a note to move or remove it.";
    fill(
      this.dock,
      h("p", "prompt", hint),
      !head && button("Lines", () => this.#listLines()),
      head && isChanged(head.fix) && button("Restore", () => this.#fix(head, { along: 0, down: 0, removed: false })),
      head && !head.fix.removed && button("Remove", () => this.#fix(head, { removed: true }), "", "trash"),
      button("Done", this.#done, "primary"),
    );
  }

  /** @param {Head} head @param {Partial<HeadFix>} changes */
  #fix(head, changes) {
    const others = this.#session.piece.heads.filter((fix) => !isSameHead(fix, head.fix));
    return this.#session.save({ heads: [...others, { ...head.fix, ...changes }].filter(isChanged) });
  }

  #listLines() {
    const lines = new Map(
      this.#session.music.sheets.flatMap((sheet) => sheet.lines.map((line) => [line.system, line])),
    );
    const pages = [...new Set([...lines.values()].map((line) => line.sheet.page))];
    const items = [...lines].map(([system, line]) => {
      const bars =
        system.start === null ? "not found" : barsName(system.first_measure, system.last_measure).toLowerCase();
      return { line, label: `Page ${pages.indexOf(line.sheet.page) + 1}, line ${line.index + 1}: ${bars}` };
    });
    menu(
      "Lines",
      items.map(({ line, label }) => ["pencil", label, () => this.#pin(line)]),
    );
  }

  /** @param {Line} line */
  async #pin(line) {
    const session = this.#session;
    const [page, system] = [line.sheet.page, line.index];
    const others = session.piece.pins.filter((pin) => pin.page !== page || pin.system !== system);
    const forget = button("Let scoregaze decide", () => [
      forget.closest("dialog")?.close(),
      session.save({ pins: others }),
    ]);
    const field = { type: "number", min: "0", max: "99999", value: String(line.system.first_measure ?? "") };
    const isPinned = others.length < session.piece.pins.length;
    const answer = await ask(`Line ${system + 1} of this page`, "Number of its first bar", field, isPinned && forget);
    if (answer === null) return;
    await session.save({ pins: [...others, { page, system, bar: Number(answer) }] });
    const placed = session.piece.pages.find((one) => one.key === page);
    const now = placed?.photo.systems[system];
    if (now && now.start !== null)
      return toast(`This line is now ${barsName(now.first_measure, now.last_measure).toLowerCase()}`);
    await session.save({ pins: others });
    toast(`This line does not fit bar ${answer} of the MIDI file.`, true);
  }
}

/** @param {HeadFix} a @param {HeadFix} b */
const isSameHead = (a, b) => a.page === b.page && a.x === b.x && a.y === b.y;

/** @param {HeadFix} fix */
const isChanged = (fix) => fix.removed || fix.along !== 0 || fix.down !== 0;
