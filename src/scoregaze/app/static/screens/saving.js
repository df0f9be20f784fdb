// Ways to take a piece out of this installation.
import { button, download, h, item, panel, toggle } from "../core/dom.js";

export const saveAll = () => download("/api/archive", `All pieces ${new Date().toISOString().slice(0, 10)}.scoregaze`);

/** @param {{id: string, title: string}} piece */
export function savePanel({ id, title }) {
  let isPersonal = false;
  /** @param {string} name @param {string} remark @param {() => string} path @param {string} ending */
  function way(name, remark, path, ending) {
    const save = button("Save", () => download(`/api/pieces/${id}/${path()}`, `${title}.${ending}`), "", "share");
    return item(name, remark, Object.assign(save, { ariaLabel: `Save: ${name}` }));
  }
  panel(
    "Save or send",
    way("A page for any browser", "To listen, play and quiz, with nothing to install.", () => "export", "html"),
    way("MusicXML", "The print as it is read, with your corrections.", () => "reading.musicxml", "musicxml"),
    way("MIDI", "The same, to play.", () => "reading.mid", "mid"),
    way(
      "The whole piece",
      "For another scoregaze. It has your original photos.",
      () => `archive${isPersonal ? "?personal" : ""}`,
      "scoregaze",
    ),
    h(
      "div",
      "hint",
      toggle("With my recordings and performances", isPersonal, (on) => {
        isPersonal = on;
      }),
    ),
  );
}
