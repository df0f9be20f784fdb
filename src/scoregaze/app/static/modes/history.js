// Past performances: how one went, and which bars stay weak.
import { button, h, panel } from "../core/dom.js";
import { barsName } from "../core/names.js";

const WEAKEST_BARS = 3;
const RECENT = 5; // of the performances that had a bar
const MOST_LISTED = 20;

/** @typedef {import("../core/session.js").Session} Session @typedef {(loop: Span) => void} Practise */

/** @param {KeptPerformance} performance */
function countsOf({ bars }) {
  const [right, mistakes] = [3, 4].map((column) => bars.reduce((sum, bar) => sum + Number(bar[column]), 0));
  return { right, percent: `${Math.floor((100 * right) / (right + mistakes || 1))}%` };
}

/** @param {Session} session @param {KeptPerformance} performance */
function barsOf({ music }, performance) {
  return performance.bars.flatMap(([page, x, y, , mistakes]) => {
    const bar = music.barAt({ page, x, y });
    return bar?.passes.length ? [{ bar, mistakes }] : [];
  });
}

/** Those that went wrong more than once, and in most of the last times, unless the last two were clean. @param {Session} session @param {KeptPerformance[]} performances latest first */
function stayingWeak(session, performances) {
  const tries = Map.groupBy(
    performances.flatMap((one) => barsOf(session, one)),
    ({ bar }) => bar,
  );
  return [...tries]
    .map(([bar, own]) => ({ bar, own: own.slice(0, RECENT).map(({ mistakes }) => mistakes > 0) }))
    .map(({ bar, own }) => ({
      bar,
      wrong: own.filter(Boolean).length,
      times: own.length,
      isMended: !own[0] && !own[1],
    }))
    .filter(({ wrong, times, isMended }) => wrong > 1 && 2 * wrong >= times && !isMended)
    .sort((a, b) => b.wrong - a.wrong || a.bar.key - b.bar.key);
}

/** @param {string} title @param {[Bar, string][]} bars @param {(bar: Bar) => unknown} act */
function barList(title, bars, act) {
  const entries = bars.map(([bar, remark]) =>
    button(`${barsName(bar.number, bar.number)} · ${remark}`, () => act(bar), "entry", "loop"),
  );
  return bars.length > 0 && h("div", "entries", h("h3", {}, title), ...entries);
}

/** Also marks its mistakes on the page. @param {Session} session @param {KeptPerformance} performance @param {Practise} practise @param {() => unknown} [again] */
export function reportPanel(session, performance, practise, again = undefined) {
  const { scene, music } = session;
  const weakest = barsOf(session, performance)
    .filter(({ mistakes }) => mistakes)
    .sort((a, b) => b.mistakes - a.mistakes || a.bar.key - b.bar.key)
    .slice(0, WEAKEST_BARS);
  Object.assign(scene, { weak: new Set(weakest.map(({ bar }) => bar.key)), wrong: [], cursor: null });
  if (!again) scene.lit.clear();
  for (const [page, x, y, pitch] of performance.mistakes) {
    const { key } = music.headAt({ page, x, y }) ?? { key: "" };
    if (pitch === null) scene.lit.set(key, "missed");
    else scene.wrong.push({ key, pitch });
  }
  session.redraw();
  const { right, percent } = countsOf(performance);
  const missed = performance.mistakes.filter(([, , , pitch]) => pitch === null).length;
  const dialog = panel(
    "How you did",
    h("output", "figure", percent),
    h("p", "hint centred", `${right} right · ${missed} missed · ${performance.mistakes.length - missed} wrong`),
    performance.unsure > 0 &&
      h("p", "hint centred", `${performance.unsure} more could not be heard clearly, and are not counted.`),
    barList(
      "Loop a weak bar",
      weakest.map(({ bar, mistakes }) => [bar, `${mistakes} mistake${mistakes > 1 ? "s" : ""}`]),
      (bar) => [dialog.close(), practise(bar.passes[0])],
    ),
    h(
      "div",
      "actions",
      button("Earlier ones", () => [dialog.close(), historyPanel(session, practise)]),
      button("See the page", () => dialog.close()),
      again && button("Play again", () => [dialog.close(), again()], "primary"),
    ),
  );
}

/** @param {Session} session @param {Practise} practise */
export async function historyPanel(session, practise) {
  const performances = await session.performances.list();
  const weak = stayingWeak(session, performances);
  session.scene.weak = new Set(weak.map(({ bar }) => bar.key));
  session.redraw();
  const entries = performances.slice(0, MOST_LISTED).map((one) => {
    const when = new Date(1000 * one.when).toLocaleString(undefined, {
      day: "numeric",
      month: "short",
      hour: "numeric",
      minute: "2-digit",
    });
    const open = () => [dialog.close(), reportPanel(session, one, practise)];
    return button(`${countsOf(one).percent} · ${when} · ${one.way}`, open, "entry", "flag");
  });
  const dialog = panel(
    "Past performances",
    barList(
      "Bars that stay weak",
      weak.slice(0, 2 * WEAKEST_BARS).map(({ bar, wrong, times }) => [bar, `wrong ${wrong} times of ${times}`]),
      (bar) => [dialog.close(), practise(bar.passes[0])],
    ),
    entries.length
      ? h("div", "entries", h("h3", {}, "Latest first"), ...entries)
      : h("p", {}, "Nothing has been played yet. In Play, start anywhere, at your own tempo."),
  );
}
