// Chooses the screen from the address: "" for home, "#ID" to practise, "#ID/pages" and "#ID/live".

import { instruments } from "./audio/instruments.js";
import * as api from "./core/api.js";
import { h, reportFailures, toast } from "./core/dom.js";
import { doubtsOf, doubtsPanel } from "./modes/doubts.js";
import { askToDelete, home, offerRepair, rename } from "./screens/home.js";
import { acceptDrops, isRecording } from "./screens/intake.js";
import { Practice } from "./screens/practice.js";
import { addRecording } from "./screens/recordings.js";
import { savePanel } from "./screens/saving.js";
import { isPlayable, Setup } from "./screens/setup.js";
import { sortOut } from "./screens/sorting.js";
import { Live } from "./view/live.js";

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
    save: (change) => api.change(id, change),
    performances: api.performances(id),
    back: () => go(""),
    camera: Live.open,
    actions: ({ session }) => [
      ["live", session.stage === session.stand ? "Live camera" : "Close the camera", () => screen.toggleCamera()],
      ["pages", "Pages and MIDI file", () => go(`${id}/pages`, session.piece)],
      ["check", "Correct the reading", () => correct()],
      ["share", "Save or send", () => savePanel(session.piece)],
      [
        "pencil",
        "Rename",
        () => rename(session.piece, (title) => session.save(["settings", { title }]).then(() => screen.showTitle())),
      ],
      ["trash", "Delete", () => askToDelete(session.piece, () => go(""))],
    ],
  });
  async function correct() {
    if (screen.session.stage !== screen.session.stand) await screen.toggleCamera();
    screen.enter("correct");
  }
  acceptDrops(screen.element, async (files) => {
    for (const file of files.filter(isRecording)) await addRecording(screen, file);
    await take(
      screen.session.piece,
      files.filter((file) => !isRecording(file)),
    );
  });
  const doubts = doubtsOf(screen.session).length;
  if (doubts) {
    const text = `${doubts} of your corrections need${doubts > 1 ? "" : "s"} a look.`;
    setTimeout(() => toast(text, true, ["Check", () => correct().then(() => doubtsPanel(screen.session))]));
  }
  return screen;
}

/** @param {Piece | null} piece */
function setUp(piece) {
  const place = piece ? `#${piece.id}/pages` : "#";
  if (location.hash !== place) history.pushState(null, "", place);
  return show(() => new Setup(piece, go, take));
}

/** @param {Piece | null} open @param {File[]} files @returns {Promise<unknown>} */
function take(open, files) {
  return sortOut(open, files, { add: (piece, own) => setUp(piece).add(own), showAll: () => go(""), open: go });
}

/** @param {Piece} [known] @returns {Promise<unknown>} */
async function route(known = undefined) {
  const turn = ++latest;
  const [id, part] = location.hash.slice(1).split("/");
  if (!id) {
    const screen = await home({
      take: (files) => take(null, files),
      photograph: () => setUp(null).photograph(),
      open: (piece) => go(piece.id, piece),
      refresh: () => route(),
    });
    return turn === latest && show(() => screen);
  }
  if (!known) show(() => ({ element: h("div", "screen", h("div", "spinner")) }));
  const piece = known ?? (await api.read(encodeURIComponent(id)).catch((/** @type {Error} */ error) => error));
  if (turn !== latest) return;
  if (piece instanceof Error) {
    await go("", undefined, true);
    if (!("isDamaged" in piece && piece.isDamaged)) return toast(piece.message, true);
    return offerRepair(id, piece.message, (repaired) => go(`${id}/pages`, repaired));
  }
  if (part === "live" && piece.performance) return show(() => practice(piece)).toggleCamera();
  return show(() => (part === "pages" || !isPlayable(piece) ? new Setup(piece, go, take) : practice(piece)));
}

reportFailures();
addEventListener("popstate", () => route());
// The piano is built while the user chooses their files.
route().then(() => instruments().piano.tune(Array.from({ length: location.hash ? 0 : 88 }, (_, key) => 21 + key)));
