// The first screen: open a piece, or go back to one.
import * as api from "./api.js";
import { ask, button, confirmFirst, h, iconButton, menu } from "./dom.js";
import { icon } from "./icons.js";
import { acceptDrops, chooseFiles } from "./intake.js";

/** @type {[import("./icons.js").IconName, string, string][]} */
const PROMISES = [
  ["sound", "Listen", "Hear any note or bar of your own page, slowly, looped, one hand at a time."],
  ["labels", "Read", "See note names and counts beside the print, then try yourself in a quiz."],
  ["keys", "Play", "The page follows you at your keyboard, and shows which bars need work."],
];

/** @param {{id: string, title: string}} piece @param {(title: string) => unknown} save */
export async function rename(piece, save) {
  const title = await ask("Rename", "Title", { value: piece.title });
  if (title) await save(title);
}

/** @param {{id: string, title: string}} piece @param {() => unknown} then */
export function askToDelete(piece, then) {
  const text = `“${piece.title || "New piece"}” goes, with its corrections, its loops and scoregaze’s copies of its files.`;
  confirmFirst("Delete this piece?", text, "Delete", () => api.remove(piece.id).then(then));
}

/** @param {api.Listed} piece @param {() => unknown} refresh */
function pieceTile(piece, refresh) {
  const title = piece.title || "New piece";
  const cover = piece.pictures
    ? h("img", { loading: "lazy", src: `/api/pieces/${piece.id}/cover`, alt: "", className: "flat" })
    : icon("note");
  const day = new Date(1000 * piece.changed).toLocaleDateString(undefined, { day: "numeric", month: "long" });
  const more = iconButton("more", `More for ${title}`, () =>
    menu(title, [
      ["pencil", "Rename", () => rename(piece, (wanted) => api.change(piece.id, { title: wanted }).then(refresh))],
      ["trash", "Delete", () => askToDelete(piece, refresh)],
    ]),
  );
  const words = h("div", "words", h("a", { href: `#${piece.id}` }, title), day);
  return h("li", "tile", cover, h("div", "caption", words, more));
}

/** @param {{begin: () => import("./setup.js").Setup, open: (piece: Piece) => void, refresh: () => unknown}} actions */
export async function home({ begin, open, refresh }) {
  const { pieces, library } = await api.list();
  const take = (/** @type {File[]} */ files) => files.length && begin().add(files);
  const what = library
    ? "Photograph a page, and its MIDI file is found in your folder."
    : "Bring photos or a PDF of your music, and the piece’s MIDI file.";
  const welcome = h(
    "section",
    `welcome ${pieces.length ? "" : "first"}`,
    h("h1", {}, "Tap the paper to hear it"),
    h("p", {}, what, h("span", "pointer-only", " You can drop them here.")),
    h(
      "div",
      "actions",
      button("Choose files", () => chooseFiles(take), "primary", "plus"),
      button("Take photos", () => begin().photograph(), "", "camera"),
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
    pieces.length > 0 &&
      h(
        "section",
        {},
        h("h2", {}, "Your pieces"),
        h("ul", "tiles", ...pieces.map((piece) => pieceTile(piece, refresh))),
      ),
    pieces.length === 0 &&
      h("ul", "promises", ...PROMISES.map(([sign, title, text]) => h("li", {}, icon(sign), h("h2", {}, title), text))),
    h("p", "hint centred", "Your music stays on the computer that runs scoregaze."),
  );
  const element = h("div", "screen", content);
  acceptDrops(element, take);
  return { element };
}
