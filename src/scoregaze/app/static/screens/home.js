// The first screen: open a piece, or go back to one.
import * as api from "../core/api.js";
import { ask, button, confirmFirst, h, iconButton, item, menu, sentence, undoToast } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { acceptDrops, chooseFiles } from "./intake.js";
import { removedBox } from "./removed.js";
import { saveAll, savePanel } from "./saving.js";

/** @type {[import("../core/icons.js").IconName, string, string][]} */
const PROMISES = [
  ["sound", "Listen", "Hear any note or bar of your own page, slowly, looped, one hand at a time."],
  ["labels", "Read", "See note names and counts beside the print, then try yourself in a quiz."],
  ["keys", "Play", "The page follows your playing on any instrument, and shows which bars need work."],
];

/** @param {{id: string, title: string}} piece @param {(title: string) => unknown} save */
export async function rename(piece, save) {
  const title = await ask("Rename", "Title", { value: piece.title });
  if (title) await save(title);
}

/** @param {{id: string, title: string}} piece @param {() => unknown} show called after deleting, and after undoing it */
export function askToDelete({ id, title }, show) {
  const text = `“${titleOf({ title })}” goes, with its corrections and loops. You can put it back for 30 days.`;
  async function remove() {
    await api.remove(id);
    await show();
    undoToast(`Deleted: ${titleOf({ title })}`, () => api.undelete(id).then(show));
  }
  confirmFirst("Delete this piece?", text, ["Delete", "danger", remove]);
}

/** @param {string} id @param {string} problem @param {(piece: Piece) => unknown} open */
export function offerRepair(id, problem, open) {
  const text = `${sentence(problem)} Repairing keeps all that can still be read.`;
  confirmFirst("This piece is damaged", text, ["Repair", "primary", () => api.repair(id).then(open)]);
}

/** @param {{title: string}} piece */
const titleOf = (piece) => piece.title || "New piece";

/** @param {api.Listed} piece @param {() => unknown} refresh */
function pieceTile(piece, refresh) {
  const title = titleOf(piece);
  const cover = piece.pictures
    ? h("img", { loading: "lazy", src: `/api/pieces/${piece.id}/cover`, alt: "", className: "flat" })
    : icon("note");
  const day = new Date(1000 * piece.changed).toLocaleDateString(undefined, { day: "numeric", month: "long" });
  const more = iconButton("more", `More for ${title}`, () =>
    menu(title, [
      ["pencil", "Rename", () => rename(piece, (title) => api.change(piece.id, ["settings", { title }]).then(refresh))],
      ["share", "Save or send", () => savePanel(piece)],
      ["trash", "Delete", () => askToDelete(piece, refresh)],
    ]),
  );
  const words = h("div", "words", h("a", { href: `#${piece.id}` }, title), day);
  return h("li", "tile", cover, h("div", "caption", words, more));
}

/** A piece that cannot be opened. @param {api.Listed} piece @param {() => unknown} refresh */
function problemRow(piece, refresh) {
  const title = piece.title || "Untitled piece";
  return item(
    `${title}: ${piece.damaged ? "damaged" : "cannot be opened"}`,
    `${sentence(piece.problem ?? "")} Its files: ${piece.files.join(", ")}`,
    piece.damaged && button("Repair", () => api.repair(piece.id).then(refresh), "primary"),
    iconButton("trash", `Delete ${title}`, () => askToDelete({ id: piece.id, title }, refresh)),
  );
}

/** @param {{take: (files: File[]) => unknown, photograph: () => unknown, open: (piece: Piece) => void, refresh: () => unknown}} actions */
export async function home({ take, photograph, open, refresh }) {
  const { pieces, deleted, library } = await api.list();
  const [whole, broken] = [pieces.filter((piece) => !piece.problem), pieces.filter((piece) => piece.problem)];
  const what = library
    ? "Photograph a page, and its MIDI file is found in your folder."
    : "Bring photos or a PDF of your music. Its MIDI or score file helps, if you have one.";
  const welcome = h(
    "section",
    `welcome ${pieces.length ? "" : "first"}`,
    h("h1", {}, "Tap the paper to hear it"),
    h("p", {}, what, h("span", "pointer-only", " You can drop them here.")),
    h(
      "div",
      "actions",
      button("Choose files", () => chooseFiles(take), "primary", "plus"),
      button("Take photos", photograph, "", "camera"),
      button("Try the example", () => api.example().then(open), "", "play"),
    ),
  );
  const content = h(
    "div",
    "content",
    h(
      "header",
      "top",
      h("img", { src: "icon.svg", alt: "", width: 36, height: 36 }),
      h("strong", "brand", "scoregaze"),
    ),
    welcome,
    broken.length > 0 &&
      h("section", "box", h("h2", {}, "These need attention"), ...broken.map((piece) => problemRow(piece, refresh))),
    whole.length > 0 &&
      h(
        "section",
        {},
        h("div", "heading", h("h2", {}, "Your pieces"), button("Save all", saveAll, "", "share")),
        h("ul", "tiles pieces", ...whole.map((piece) => pieceTile(piece, refresh))),
      ),
    pieces.length === 0 &&
      h("ul", "promises", ...PROMISES.map(([sign, title, text]) => h("li", {}, icon(sign), h("h2", {}, title), text))),
    removedBox(
      "Deleted pieces",
      deleted.map((piece) => ({ id: piece.id, name: titleOf(piece) })),
      (id) => api.undelete(id).then(refresh),
      (id) => api.purge(id).then(refresh),
    ),
    h("p", "hint centred", "Your music stays on the computer that runs scoregaze."),
  );
  const element = h("div", "screen", content);
  acceptDrops(element, take);
  return { element };
}
