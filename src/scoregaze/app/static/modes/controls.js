// The controls for tempo, loops and sound, and their panels.

import { instruments } from "../audio/instruments.js";
import { TEMPOS } from "../audio/player.js";
import { ask, button, choice, fill, h, iconButton, panel, row, toast, toggle } from "../core/dom.js";
import { barsName, staffName } from "../core/names.js";
import { clamp } from "../core/numbers.js";
import { prefs, setPrefs } from "../core/prefs.js";

/** @typedef {import("../core/session.js").Session} Session */

/** @param {{tempo: number}} player */
export function tempoControl(player) {
  const percent = () => Math.round(100 * player.tempo);
  const range = { min: String(100 * TEMPOS.least), max: String(100 * TEMPOS.most), step: "5" };
  const slider = h("input", {
    type: "range",
    ...range,
    ariaLabel: "Tempo in percent",
    oninput: () => set(Number(slider.value)),
  });
  const figure = h("output", "figure");
  const nudge = (/** @type {number} */ steps) => set(percent() + 5 * steps);
  const steppers = () => [iconButton("minus", "Slower", () => nudge(-1)), iconButton("plus", "Faster", () => nudge(1))];
  const open = button("", () => {
    const [slower, faster] = steppers();
    const countIn = toggle("Count in", prefs.countIn, (countIn) => setPrefs({ countIn }));
    const metronome = toggle("Metronome", prefs.metronome, (metronome) => setPrefs({ metronome }));
    panel("Tempo", figure, h("div", "row", slower, slider, faster), countIn, metronome);
  });
  /** @param {number} wanted */
  function set(wanted) {
    player.tempo = clamp(wanted / 100, TEMPOS.least, TEMPOS.most);
    slider.value = String(percent());
    figure.textContent = open.textContent = `${percent()}%`;
    open.title = open.ariaLabel = `Tempo ${percent()}%`;
  }
  set(percent());
  const [slower, faster] = steppers();
  return Object.assign(h("div", "tempo", slower, open, faster), { nudge });
}

/** @param {Session} session @param {Span} span */
function loopName(session, span) {
  const bars = session.music.barsIn(span);
  return barsName(bars[0]?.number ?? null, bars.at(-1)?.number ?? null);
}

/** Shows the loop, and opens its panel. @param {Session} session */
export function loopControl(session) {
  const open = () => loopPanel(session);
  const element = h("div", "loop");
  function show() {
    element.classList.toggle("on", Boolean(session.loop));
    if (!session.loop) return fill(element, iconButton("loop", "Loop", open));
    const end = iconButton("close", "Stop looping", () => session.setLoop(null));
    return fill(element, button(loopName(session, session.loop), open, "", "loop"), end);
  }
  return Object.assign(show(), { show });
}

/** @param {Session} session */
function loopPanel(session) {
  const { bars } = session.music;
  if (!bars.length) return;
  const here = session.music.passAt(session.position)?.bar ?? bars[0];
  const looped = session.loop ? session.music.barsIn(session.loop) : [here];
  const [from, to] = [looped[0], looped[looped.length - 1]].map((chosen, end) => {
    const options = bars.map(
      (bar, place) => new Option(String(bar.number ?? `(${place + 1})`), "", false, bar === chosen),
    );
    return h("select", { ariaLabel: end ? "Last bar" : "First bar" }, ...options);
  });
  const chosen = () => session.music.spanOf(bars[from.selectedIndex], bars[to.selectedIndex]);
  /** @param {Span | null} span */
  function begin(span) {
    dialog.close();
    session.setLoop(span);
  }
  async function keep() {
    const span = chosen();
    dialog.close();
    const name = span && (await ask("Keep this loop", "Name", { value: loopName(session, span) }));
    if (!span || !name) return;
    await session.save(["loops", { name, ...span }]);
    toast(`Kept “${name}”`);
  }
  const kept = h("div");
  function showKept() {
    const rows = session.piece.loops.map((loop) =>
      h(
        "div",
        "row",
        button(loop.name, () => begin({ start: loop.start, end: loop.end }), "entry", "loop"),
        h("small", {}, loopName(session, loop)),
        iconButton("trash", `Forget ${loop.name}`, () => session.remove({ loop }, showKept)),
      ),
    );
    fill(kept, ...rows);
  }
  showKept();
  const dialog = panel(
    "Loop",
    kept,
    row("Bars", from, "to", to),
    h("p", "hint", "Or drag across the bars on the page."),
    h(
      "div",
      "actions",
      button("Keep…", keep),
      button("Loop these", () => begin(chosen()), "primary"),
    ),
  );
}

/** @param {Session} session */
export function soundPanel({ music, player }) {
  const staves = [...new Set(music.sounds.map((sound) => sound.staff))].sort((a, b) => (a >>> 0) - (b >>> 0));
  const mixer = h("div");
  const devices = h("div");
  /** @param {string} label @param {string} name @param {boolean} isOn @param {() => unknown} act */
  function switchFor(label, name, isOn, act) {
    const element = button(label, () => {
      act();
      showMixer();
      [...mixer.querySelectorAll("button")].find((one) => one.ariaLabel === element.ariaLabel)?.focus();
    });
    return Object.assign(element, { ariaPressed: String(isOn), ariaLabel: `${label} ${name.toLowerCase()}` });
  }
  function showMixer() {
    const rows = staves.map((staff) => {
      const name = staffName(staff, music.staves);
      const mute = switchFor(
        "Mute",
        name,
        player.muted.has(staff),
        () => player.muted.delete(staff) || player.muted.add(staff),
      );
      const solo = switchFor("Solo", name, player.solo === staff, () => {
        player.solo = player.solo === staff ? null : staff;
      });
      return row(name, mute, solo);
    });
    fill(mixer, ...rows);
  }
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
        : row("Built-in piano", look),
      hasAsked && !ports.length && h("p", "hint", none),
      all.inputs.length > 0 && toggle("Sound my keyboard here", prefs.echo, (echo) => setPrefs({ echo })),
    );
  }
  showMixer();
  showDevices();
  panel("Sound", mixer, devices);
}
