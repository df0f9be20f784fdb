// The Sound panel: each part's volume and sound, the key, what the notes come from, and where they go.
import { instruments } from "../audio/instruments.js";
import { button, choice, fill, h, iconButton, panel, row, toggle } from "../core/dom.js";
import { clamp } from "../core/numbers.js";
import { UNPRINTED } from "../core/parts.js";
import { prefs, setPrefs } from "../core/prefs.js";

const MOST_SEMITONES = 12;
/** @type {Record<string, string>} */
export const DIFFERENCES = {
  key: "The file is in another key.",
  lines: "The file lacks some of this music.",
  arrangement: "The file is another arrangement.",
};

/** @typedef {import("../core/session.js").Session} Session */

/** @param {Session} session */
function partNames({ music }) {
  const hasOthers = music.sounds.some(({ parts }) => parts[0] === UNPRINTED);
  return [...music.parts.map(({ name }) => name), ...(hasOthers ? [UNPRINTED] : [])];
}

/** Opens the panel, and says if a part is off or the key is changed. @param {Session} session */
export function soundControl(session) {
  const element = h("div", "sound");
  function show() {
    const { memory } = session;
    const [names, open] = [partNames(session), () => soundPanel(session)];
    const heard = names.filter((name) => memory.volumeOf([name]) > 0);
    const off = names.filter((name) => !heard.includes(name));
    const mix =
      heard.length === 1 ? `${heard[0]} only` : off.length === 1 ? `${off[0]} off` : `${off.length} parts off`;
    const words = [off.length && mix, memory.semitones && signed(memory.semitones)].filter(Boolean).join(", ");
    const own = words ? button(words, open, "", off.length ? "muted" : "sound") : iconButton("sound", "Sound", open);
    return fill(element, Object.assign(own, words && { ariaLabel: `Sound: ${words}`, ariaPressed: "true" }));
  }
  return Object.assign(show(), { show });
}

/** @param {number} semitones */
const signed = (semitones) => (semitones > 0 ? `+${semitones}` : `${semitones}`.replace("-", "−"));

/** @param {Session} session */
function soundPanel(session) {
  const { memory } = session;
  const [mixer, devices, shift] = [h("div"), h("div"), h("output", "shift")];
  /** @param {Partial<import("../core/memory.js").Memory>} changes */
  function change(changes) {
    const focused = document.activeElement?.ariaLabel;
    memory.set(changes);
    session.mode?.refresh?.();
    showMixer();
    /** @type {HTMLElement | undefined} */ (
      [...mixer.querySelectorAll("[aria-label]")].find((one) => one.ariaLabel === focused)
    )?.focus();
  }
  /** @param {string} name @param {string[]} names */
  function partRow(name, names) {
    const volume = memory.volumeOf([name]);
    const isSolo = volume > 0 && names.every((other) => other === name || !memory.volumeOf([other]));
    const at = (/** @type {number} */ level) => ({ volumes: { ...memory.volumes, [name]: level } });
    /** @param {string} label @param {boolean} isOn @param {Parameters<typeof change>[0]} changes */
    const switchFor = (label, isOn, changes) =>
      Object.assign(
        button(label, () => change(changes)),
        { ariaPressed: String(isOn), ariaLabel: `${label} ${name.toLowerCase()}` },
      );
    const slider = h("input", {
      type: "range",
      max: "100",
      value: String(100 * volume),
      ariaLabel: `Volume of ${name.toLowerCase()}`,
    });
    slider.oninput = () => memory.set(at(slider.valueAsNumber / 100));
    slider.onchange = () => change({});
    const alone = Object.fromEntries(names.map((other) => [other, Number(other === name)]));
    const isHeld = session.isHeld(name);
    return h(
      "div",
      "row part",
      h("span", {}, name),
      slider,
      switchFor("Holds", isHeld, { held: { ...memory.held, [name]: !isHeld } }),
      names.length > 1 && switchFor("Mute", !volume, at(Number(!volume))),
      names.length > 1 && switchFor("Solo", isSolo, { volumes: isSolo ? {} : alone }),
    );
  }
  function showMixer() {
    const names = partNames(session);
    fill(mixer, ...names.map((name) => partRow(name, names)));
    shift.textContent = signed(memory.semitones);
  }
  /** @param {number} step */
  const transpose = (step) => change({ semitones: clamp(memory.semitones + step, -MOST_SEMITONES, MOST_SEMITONES) });
  function showDevices(hasAsked = false) {
    const all = instruments();
    /** @type {[MIDIOutput | null, string][]} */
    const ports = all.outputs.map((port) => [port, port.name ?? "MIDI instrument"]);
    const setOutput = (/** @type {MIDIOutput | null} */ port) => Object.assign(all, { output: port });
    const look = button("Use a digital piano", () => all.connect().then(() => showDevices(true)), "", "keys");
    const none = all.canConnect
      ? "No MIDI instrument was found. Plug it in by USB."
      : "This browser has no MIDI. Chrome, Edge and Firefox do.";
    fill(
      devices,
      ports.length
        ? row("Play on", choice("Play on", [[null, "This device"], ...ports], all.output, setOutput))
        : row("Built-in sounds", look),
      hasAsked && !ports.length && h("p", "hint", none),
      all.inputs.length > 0 && toggle("Sound my keyboard here", prefs.echo, (echo) => setPrefs({ echo })),
    );
  }
  showMixer();
  showDevices();
  const { id, midi, sounds, difference } = session.piece;
  /** @type {[Piece["sounds"], string][]} */
  const sources = [
    ["print", "The print"],
    ["file", "The file"],
  ];
  const source = choice("Notes from", sources, sounds, (one) =>
    session.save(["settings", { sounds: one }]).then(showMixer),
  );
  const [lower, higher] = [
    iconButton("minus", "Lower", () => transpose(-1), "filled"),
    iconButton("plus", "Higher", () => transpose(1), "filled"),
  ];
  const dialog = panel(
    "Sound",
    mixer,
    row("Transpose by semitones", h("div", "group", lower, shift, higher)),
    id && midi && row("Notes from", source),
    id && difference && h("p", "hint", DIFFERENCES[difference]),
    devices,
  );
  const onPlug = () => showDevices();
  addEventListener("inputchange", onPlug);
  dialog.addEventListener("close", () => removeEventListener("inputchange", onPlug));
}
