// Chooses the screen from the address: "" for home, "#ID" to practise, "#ID/pages" and "#ID/live".
import * as api from "./api.js";
import { h, reportFailures, toast } from "./dom.js";
import { askToDelete, home, rename } from "./home.js";
import { instruments } from "./instruments.js";
import { acceptDrops } from "./intake.js";
import { Live } from "./live.js";
import { Practice } from "./practice.js";
import { isPlayable, Setup } from "./setup.js";

/** @typedef {{element: HTMLElement, close?: () => void}} Shown */

/** @type {Shown | null} */
let shown = null;
let latest = 0;

/** @template {Shown} T @param {() => T} make called once the screen before has closed */
function show(make) {
  shown?.close?.();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.title = "scoregaze";
  const screen = make();
  document.body.replaceChildren(screen.element);
  shown = screen;
  return screen;
}

/** @param {string} place @param {Piece} [piece] if it is at hand */
function go(place, piece = undefined, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", `#${place}`);
  return route(piece);
}

/** @param {Piece} piece */
function practice(piece) {
  const { id } = piece;
  /** @type {Practice} */
  const screen = new Practice(piece, {
    save: (changes) => api.change(id, changes),
    back: () => go(""),
    camera: Live.open,
    actions: ({ session }) => [
      ["live", session.stage === session.stand ? "Live camera" : "Close the camera", () => screen.toggleCamera()],
      ["pages", "Pages and MIDI file", () => go(`${id}/pages`, session.piece)],
      ["target", "Correct the reading", () => correct()],
      [
        "share",
        "Save as one file, to send",
        () => h("a", { href: `/api/pieces/${id}/export`, download: `${session.piece.title}.html` }).click(),
      ],
      [
        "pencil",
        "Rename",
        () => rename(session.piece, (title) => session.save({ title }).then(() => screen.showTitle())),
      ],
      ["trash", "Delete", () => askToDelete(session.piece, () => go(""))],
    ],
  });
  async function correct() {
    if (screen.session.stage !== screen.session.stand) await screen.toggleCamera();
    screen.enter("correct");
  }
  acceptDrops(screen.element, (files) => setUp(screen.session.piece).add(files));
  return screen;
}

/** @param {Piece | null} piece */
function setUp(piece) {
  history.pushState(null, "", piece ? `#${piece.id}/pages` : "#");
  return show(() => new Setup(piece, go));
}

/** @param {Piece} [known] @returns {Promise<unknown>} */
async function route(known = undefined) {
  const turn = ++latest;
  const [id, part] = location.hash.slice(1).split("/");
  if (!id) {
    const screen = await home({
      begin: () => setUp(null),
      open: (piece) => go(piece.id, piece),
      refresh: () => route(),
    });
    return turn === latest && show(() => screen);
  }
  if (!known) show(() => ({ element: h("div", "screen", h("div", "spinner")) }));
  const piece = known ?? (await api.read(encodeURIComponent(id)).catch((/** @type {Error} */ error) => error));
  if (turn !== latest) return;
  if (piece instanceof Error) return go("", undefined, true).then(() => toast(piece.message, true));
  if (part === "live" && piece.midi) return show(() => practice(piece)).toggleCamera();
  return show(() => (part === "pages" || !isPlayable(piece) ? new Setup(piece, go) : practice(piece)));
}

reportFailures();
addEventListener("popstate", () => route());
// The piano is built while the user chooses their files.
route().then(() => instruments().piano.tune(Array.from({ length: 88 }, (_, key) => 21 + key)));
