// The controls for tempo and loops, and their panels.

import { TEMPOS } from "../audio/player.js";
import { ask, button, fill, h, iconButton, panel, row, toast, toggle } from "../core/dom.js";
import { barsName } from "../core/names.js";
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
    show();
  }
  function show() {
    slider.value = String(percent());
    figure.textContent = open.textContent = `${percent()}%`;
    open.title = open.ariaLabel = `Tempo ${percent()}%`;
  }
  show();
  const [slower, faster] = steppers();
  return Object.assign(h("div", "tempo", slower, open, faster), { nudge, show });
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
  /** @param {Loop} loop */
  function resume({ start, end, tempo, volumes, faster = false }) {
    session.memory.set({ faster, volumes: volumes ? Object.fromEntries(volumes) : session.memory.volumes });
    session.playback.tempo = clamp(tempo ?? session.playback.tempo, TEMPOS.least, TEMPOS.most);
    begin({ start, end });
  }
  async function keep() {
    const span = chosen();
    dialog.close();
    const name = span && (await ask("Keep this loop", "Name", { value: loopName(session, span) }));
    if (!span || !name) return;
    const { faster, volumes } = session.memory;
    await session.save([
      "loops",
      { name, ...span, tempo: session.playback.tempo, volumes: Object.entries(volumes), faster },
    ]);
    toast(`Kept “${name}”`);
  }
  const kept = h("div");
  function showKept() {
    const rows = session.piece.loops.map((loop) =>
      h(
        "div",
        "row",
        button(loop.name, () => resume(loop), "entry", "loop"),
        h("small", {}, loopName(session, loop), loop.tempo ? `, ${Math.round(100 * loop.tempo)}%` : ""),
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
    h("p", "hint", "Or drag across the bars on the page. A kept loop has its tempo and parts too."),
    toggle("A step faster each round, up to 100%", session.memory.faster, (faster) => session.memory.set({ faster })),
    h(
      "div",
      "actions",
      button("Keep…", keep),
      button("Loop these", () => begin(chosen()), "primary"),
    ),
  );
}
