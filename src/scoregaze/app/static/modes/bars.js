// Corrections to a bar: its number, key and meter, or that it has been looked at.
import { ask, button, h, panel, row, toast, toggle } from "../core/dom.js";
import { barsName } from "../core/names.js";

const METERS = "2/2 3/2 4/2 2/4 3/4 4/4 5/4 6/4 3/8 5/8 6/8 7/8 9/8 12/8 6/16 9/16 12/16".split(" ");

/** @typedef {import("../core/session.js").Session} Session */

/** @param {number} sharps */
const keyName = (sharps) =>
  sharps
    ? `${Math.abs(sharps)} ${sharps > 0 ? "sharp" : "flat"}${Math.abs(sharps) > 1 ? "s" : ""}`
    : "No sharps or flats";

/** In sharps. @param {Bar} bar */
export function keyOf(bar) {
  const { measures, signs, contexts } = bar.system.sent;
  const place = measures.indexOf(bar.sent);
  return signs?.[place].key ?? Number(contexts?.[0][place + 1].split(" ")[1] ?? 0);
}

/** @param {Session} session @param {Bar} bar */
const correctionsOf = ({ piece, music }, bar) => piece.bars.filter((one) => music.barAt(one) === bar);

/** @param {Session} session @param {Bar} bar @param {(home: Home) => void} play */
export function barPanel(session, bar, play) {
  const { sent } = bar.system;
  const read = sent.signs?.[sent.measures.indexOf(bar.sent)];
  const [said] = correctionsOf(session, bar);
  /** @param {Partial<BarFix>} change */
  async function correct(change) {
    dialog.close();
    const { page, x, y } = said ?? bar.home;
    await session.save(["bars", { page, x, y, ...change }]);
    if (!change.checked) play(bar.home);
  }
  const sharps = keyOf(bar);
  const keys = Array.from(
    { length: 15 },
    (_, at) => new Option(keyName(at - 7), String(at - 7), false, at - 7 === sharps),
  );
  const key = h("select", { ariaLabel: "Key", onchange: () => correct({ key: Number(key.value) }) }, ...keys);
  const meters = [...new Set([read?.meter.join("/") ?? "As in the file", ...METERS])].map((name) => new Option(name));
  const meter = h(
    "select",
    { ariaLabel: "Meter", onchange: () => correct({ meter: meter.value.split("/").map(Number) }) },
    ...meters,
  );
  const dialog = panel(
    barsName(bar.number, bar.number),
    bar.sent.flagged &&
      h("p", "hint", "scoregaze is unsure of this bar. Listen to it, and tap any note that is wrong."),
    row("Key from here", key),
    row("Meter from here", meter),
    read && toggle("A repeat starts here", read.repeat_start, (isOn) => correct({ repeat_start: isOn })),
    read && toggle("A repeat ends here", read.repeat_end, (isOn) => correct({ repeat_end: isOn })),
    h(
      "div",
      "actions",
      said && button("Restore", () => [dialog.close(), session.remove({ bar: said })]),
      button("Renumber", () => [dialog.close(), renumber(session, bar.system, bar)]),
      button("Listen", () => [dialog.close(), play(bar.home)], "", "play"),
      bar.sent.flagged && button("It is right", () => correct({ checked: true }), "primary", "check"),
    ),
  );
}

/** The number is kept for the printed line's first bar. @param {Session} session @param {System} system @param {Bar} [bar] */
export async function renumber(session, system, bar = undefined) {
  const [page, { index, sent }] = [system.sheet.page, system];
  const earlier = sent.measures.slice(0, bar ? sent.measures.indexOf(bar.sent) : 0);
  const number = bar ? bar.number : sent.first_measure;
  const before =
    number !== null && sent.first_measure !== null
      ? number - sent.first_measure
      : earlier.reduce((sum, { count }) => sum + (count ?? 1), 0);
  const pin = session.piece.all_pins.find((one) => one.page === page && one.system === index);
  /** @type {HTMLButtonElement | undefined} */
  const forget =
    pin && button("Let scoregaze decide", () => [forget?.closest("dialog")?.close(), session.remove({ pin: pin.id })]);
  const field = { type: "number", min: String(before), max: "99999", value: String(number ?? "") };
  const label = bar ? "Number of this bar" : "Number of its first bar";
  const answer = await ask(`Line ${index + 1} of this page`, label, field, { beside: forget });
  if (answer === null) return;
  await session.save(["pins", { page, system: index, bar: Number(answer) - before }]);
  const now = session.piece.pages.find((one) => one.key === page)?.photo.systems[index];
  if (now) toast(`This line is now ${barsName(now.first_measure, now.last_measure).toLowerCase()}`);
}
