// The panels for what is shown over the music, and for help.
import { choice, h, iconButton, panel, row, toggle } from "../core/dom.js";
import { prefs, setPrefs } from "../core/prefs.js";

const ZOOM_STEP = 1.15;

/** @param {import("../core/session.js").Session} session */
export function viewPanel(session) {
  /** @type {[import("../core/names.js").Naming | null, string][]} */
  const namings = [
    [null, "Off"],
    ["letters", "C D E"],
    ["solfege", "do re mi"],
    ["german", "A H C"],
  ];
  const names = choice("Note names", namings, prefs.names ? prefs.naming : null, (naming) => {
    setPrefs({ names: naming !== null, naming: naming ?? prefs.naming });
    session.keyboard.span(session.music.heads.map((head) => head.pitch));
  });
  /** @type {[string, string][]} */
  const themes = [
    ["auto", "Auto"],
    ["light", "Light"],
    ["dark", "Dark"],
  ];
  const hasPhoto = session.piece.pages.some((page) => page.flat.length && page.photo.image);
  panel(
    "Show",
    row("Note names", names),
    toggle("Note values and counts", prefs.rhythm, (rhythm) => setPrefs({ rhythm })),
    toggle("Keyboard", prefs.keyboard, (keyboard) => setPrefs({ keyboard })),
    hasPhoto && toggle("Flatten the photo", prefs.flat, (flat) => setPrefs({ flat })),
    row(
      "Size",
      iconButton("minus", "Smaller", () => session.stand.zoom(1 / ZOOM_STEP), "filled"),
      iconButton("screen", "Fit the screen", () => session.stand.zoom(1 / prefs.zoom), "filled"),
      iconButton("plus", "Larger", () => session.stand.zoom(ZOOM_STEP), "filled"),
    ),
    row(
      "Colours",
      choice("Colours", themes, prefs.theme, (theme) => setPrefs({ theme })),
    ),
  );
}

export function helpPanel() {
  const lines = [
    ["Tap a note", "Hear it"],
    ["Tap a bar", "Play from there"],
    ["Drag across bars", "Loop them"],
    ["Space", "Play or pause"],
    ["Arrow keys, or a pedal", "Turn the page"],
    [", and .", "A bar back or on"],
    ["− and +", "Slower or faster"],
    ["G", "Go to a bar"],
    ["L", "Loop this bar"],
    ["M", "Metronome"],
    ["1, 2, 3", "Listen, Play, Quiz"],
  ];
  panel("Taps and keys", h("dl", {}, ...lines.flatMap(([how, what]) => [h("dt", {}, how), h("dd", {}, what)])));
}
