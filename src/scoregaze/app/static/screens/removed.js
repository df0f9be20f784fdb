// The list of what was removed and can still be put back.
import { button, confirmFirst, h, iconButton, item } from "../core/dom.js";

/**
 * @param {string} title @param {{id: string, name: string}[]} removed
 * @param {(id: string) => unknown} putBack @param {(id: string) => unknown} erase
 */
export function removedBox(title, removed, putBack, erase) {
  const items = removed.map(({ id, name }) =>
    item(
      name,
      "",
      Object.assign(
        button("Put back", () => putBack(id)),
        { ariaLabel: `Put back ${name}` },
      ),
      iconButton("trash", `Erase ${name}`, () =>
        confirmFirst("Erase this for good?", `${name} cannot be put back afterwards.`, [
          "Erase",
          "danger",
          () => erase(id),
        ]),
      ),
    ),
  );
  const hint = h("p", "hint", "These are kept for 30 days.");
  return items.length > 0 && h("section", "box", h("h2", {}, title), hint, h("div", {}, ...items));
}
