// Corrections that no longer apply, or that may be on the wrong line. They are kept until the user decides.
import { button, fill, h, iconButton, item, panel } from "../core/dom.js";
import { headsOf } from "../view/layout.js";

/** @typedef {import("../core/session.js").Session} Session */
/** @typedef {{name: string, remark: string, removal: Removable, confirmation?: Change}} Doubt */

/** @param {Session} session @returns {Doubt[]} */
export function doubtsOf({ piece, music }) {
  const pageName = (/** @type {string} */ key) =>
    piece.pages.find((page) => page.key === key)?.name ?? "a removed page";
  const pins = piece.all_pins
    .filter((pin) => pin.state !== "used")
    .map(({ id, page, system, bar, state }) => {
      /** @type {Doubt} */
      const doubt = { name: `Bar ${bar}, on ${pageName(page)}`, remark: "", removal: { pin: id } };
      if (system === null) doubt.remark = "Not used: its line is no longer found.";
      else if (state === "unused") doubt.remark = `Not used: line ${system + 1} is not found in the file.`;
      else {
        doubt.remark = `Used for line ${system + 1}. Is that the line that you meant?`;
        doubt.confirmation = ["pins", { page, system, bar }];
      }
      return doubt;
    });
  const systems = music.sheets.flatMap((sheet) => sheet.systems);
  const place = (/** @type {HeadFix} */ { page, x, y }) => `${page} ${x} ${y}`;
  const used = new Set(
    systems.flatMap((one) => [...headsOf(one), ...one.removed, ...one.spare]).map((head) => place(head.fix)),
  );
  const heads = piece.heads
    .filter((fix) => !used.has(place(fix)))
    .map((head) => ({
      name: `A ${head.removed ? "removed" : head.added ? "new" : "changed"} note, on ${pageName(head.page)}`,
      remark: "Not used: no note is found there now.",
      removal: { head: { page: head.page, x: head.x, y: head.y } },
    }));
  const bars = piece.bars
    .filter((bar) => !music.barAt(bar))
    .map((bar) => ({
      name: `A bar, on ${pageName(bar.page)}`,
      remark: "Not used: no bar is found there now.",
      removal: { bar },
    }));
  return [...pins, ...heads, ...bars];
}

/** @param {Session} session */
export function doubtsPanel(session) {
  const list = h("div");
  function show() {
    const items = doubtsOf(session).map(({ name, remark, removal, confirmation }) =>
      item(
        name,
        remark,
        confirmation && button("Yes", () => session.save(confirmation).then(show)),
        iconButton("trash", `Remove: ${name}`, () => session.remove(removal, show)),
      ),
    );
    fill(list, ...items, !items.length && h("p", "hint", "All your corrections are in use."));
  }
  show();
  panel("Corrections to check", list);
}
