// Cuts flat sheets into rows: so that systems wrap on a narrow screen, and so that labels have room.
// A row is put together from tiles of its sheet's picture, and its heads and bars move with their tiles.
import { cheapest, clamp } from "../core/numbers.js";
import { labelsOf } from "./labels.js";
import { bounds, headsOf } from "./layout.js";

// All in staff spaces.
const BRACE = 2.4;
const SIDE = 1.8; // for a long name on the last note
const BARLINE = 0.4;
const SIGN = 1.3; // from the middle of the last opening sign
const CLEF_RISE = 1.9; // a printed bar number stands above that
const MOST_MARGIN = 5.5;
const HEAD_MARGIN = 1.5;
const STEM = 3.8;
const LABEL_MARGIN = 1.5;
const NUMBER_SIZE = 1.7;
const BEFORE_CLEF = 1;
const NUMBER_FOOT = 0.6;

/** @typedef {{widthPx: number, wrapSpaces: number, shown: import("./labels.js").Shown | null, beats: Beat[]}} Plan */

/** @param {Sheet} sheet @param {Plan} plan @returns {Sheet[]} */
export function rowsOf(sheet, plan) {
  if (sheet.kind !== "flat" || !(plan.wrapSpaces || plan.shown)) return [sheet];
  return sheet.systems.flatMap((system, at) => {
    const [above, below] = [sheet.systems[at - 1], sheet.systems[at + 1]];
    const { box, space } = system;
    const band = {
      top: above && above.box.bottom < box.top ? (above.box.bottom + box.top) / 2 : 0,
      bottom: below && below.box.top > box.bottom ? (box.bottom + below.box.top) / 2 : sheet.crop.bottom,
    };
    if (plan.wrapSpaces) {
      band.top = Math.max(band.top, box.top - MOST_MARGIN * space);
      band.bottom = Math.min(band.bottom, box.bottom + MOST_MARGIN * space);
    }
    return groupsOf(system, plan.wrapSpaces).map((bars, place) => rowOf(system, bars, place > 0, band, plan));
  });
}

/** @param {System} system */
const headerWidth = ({ sent, box, space }) => (sent.header ?? 0) * (box.right - box.left) + SIGN * space;

/** Its bars, in the fewest even groups that are about so wide. @param {System} system @param {number} widthSpaces */
function groupsOf(system, widthSpaces) {
  const [left, right] = [system.box.left + headerWidth(system), system.box.right];
  const room = Math.max(widthSpaces * system.space - headerWidth(system), 10 * system.space);
  const count = widthSpaces ? Math.ceil((right - left) / room) : 1;
  const groups = Map.groupBy(system.bars, (bar) =>
    clamp(Math.floor(((bar.outline[1][0] - left) / (right - left)) * count), 0, count - 1),
  );
  return groups.size ? [...groups.values()] : [[]];
}

/** @param {System} line @param {Bar[]} bars @param {boolean} isLater @param {{top: number, bottom: number}} band @param {Plan} plan */
function rowOf(line, bars, isLater, band, plan) {
  const { space, sheet } = line;
  const span = bars.length ? bounds(bars.flatMap((bar) => bar.outline)) : line.box;
  const [left, right] = plan.wrapSpaces
    ? [isLater ? span.left - BARLINE * space : line.box.left - BRACE * space, span.right + BARLINE * space]
    : [sheet.crop.left, sheet.crop.right];
  const sources = isLater ? headerSources(line, bars[0]) : [];
  const header = Math.max(0, ...sources.map((source) => (source ? headerWidth(source.system) + BRACE * space : 0)));
  const crop = { ...band, left: left - header, right: right + (plan.wrapSpaces ? SIDE * space : 0) };
  /** @type {Sheet} */
  const row = { ...sheet, crop, kind: plan.wrapSpaces ? "wrapped" : "strip" };
  const own = (/** @type {Head} */ head) => bars.includes(head.bar);
  /** @type {System} */
  const system = { ...line, sheet: row, bars, removed: line.removed.filter(own), spare: line.spare.filter(own) };
  for (const bar of bars) bar.system = system;
  row.systems = [system];
  row.share = Math.min((crop.right - crop.left) / (plan.wrapSpaces * space), 1);
  const pxPerUnit = (plan.widthPx * row.share) / (crop.right - crop.left);
  row.labels = plan.shown ? labelsOf([system], plan.beats, plan.shown, pxPerUnit, true) : [];
  const staves = line.sent.staves.map(({ lines }) => bounds([...lines[0], ...lines[4]]));
  const slices = slicesOf(system, staves, band, row.labels);
  row.tiles = slices.flatMap(({ top, bottom, down }, staff) => {
    const { system: source, staff: own = 0 } = sources[staff] ?? {};
    const tiles = [{ left, right, top, bottom, across: 0, down }];
    if (!source) return tiles;
    const rise = source.sent.staves[own].lines[0][0][1] - yAt(line.sent.staves[staff].lines[0], left);
    const [from, to] = [source.box.left - BRACE * space, source.box.left + headerWidth(source)];
    const highest = staff ? top : staves[0].top - CLEF_RISE * space;
    const lowest = staff < staves.length - 1 ? bottom : staves[staff].bottom + CLEF_RISE * space;
    const box = { left: from, right: to, top: highest + rise, bottom: lowest + rise };
    return [...tiles, { ...box, across: left - to, down: down - rise }];
  });
  if (plan.wrapSpaces && (bars[0]?.number ?? 0) > 1) {
    const place = [crop.left + (BRACE + 1.2) * space, staves[0].top - (CLEF_RISE + NUMBER_SIZE / 2) * space];
    const text = String(bars[0].number);
    // The line's printed number may stand beside its clef, and is not this row's.
    row.blank = {
      ...crop,
      right: crop.left + (BRACE + BEFORE_CLEF) * space,
      bottom: staves[0].top - NUMBER_FOOT * space,
    };
    row.labels.push({ text, place, size: NUMBER_SIZE * space, width: 0, system, staff: 0, colour: "number" });
  }
  spread(system, slices, row.labels);
  system.box = { ...system.box, left: span.left, right: span.right };
  const reach = row.labels.flatMap(({ place, size }) =>
    [-1, 1].map((way) => place[1] + way * (size / 2 + LABEL_MARGIN * space)),
  );
  const last = slices[slices.length - 1];
  [crop.top, crop.bottom] = [Math.min(slices[0].top, ...reach), Math.max(last.bottom + last.down, ...reach)];
  for (const { place, width } of row.labels) place[0] = clamp(place[0], crop.left + width / 2, crop.right - width / 2);
  return row;
}

/** @param {Point[]} line @param {number} x */
const yAt = (line, x) => (line.find((point) => point[0] >= x) ?? line[line.length - 1])[1];

/** For each staff, one that opens with the clef and key of a bar. A sheet's first line may have a meter too. @param {System} line @param {Bar} bar */
function headerSources(line, bar) {
  const { systems } = line.sheet;
  const openings = systems.flatMap((system) =>
    (system.sent.contexts ?? []).map(([context], staff) => ({ system, staff, context })),
  );
  return (line.sent.contexts ?? []).map((own, staff) =>
    cheapest(
      openings.filter(({ context }) => context === own[line.bars.indexOf(bar) + 1]),
      (one) => 4 * Number(one.staff !== staff) + 2 * Number(one.system === systems[0]) + Number(one.system !== line),
    ),
  );
}

/** A band of the picture for each staff, and how far down it goes to clear the labels above it. @param {System} system @param {Box[]} staves @param {{top: number, bottom: number}} band @param {Label[]} labels */
function slicesOf(system, staves, band, labels) {
  const { space } = system;
  const inked = staves.map((box, staff) => {
    const ys = headsOf(system).flatMap((head) => (head.staff === staff ? head.y : []));
    const margin = HEAD_MARGIN * space;
    return { top: Math.min(box.top, Math.min(...ys) - margin), bottom: Math.max(box.bottom, Math.max(...ys) + margin) };
  });
  const ys = headsOf(system).map((head) => head.y);
  const bottom = Math.max(band.bottom, Math.max(...ys) + STEM * space);
  let [top, down] = [Math.min(band.top, Math.min(...ys) - STEM * space), 0];
  return inked.map((own, staff) => {
    const next = inked[staff + 1];
    const slice = { top, down, bottom: next ? (own.bottom + next.top) / 2 : bottom };
    const lowest = Math.max(
      own.bottom,
      ...labels.flatMap((one) => (one.staff === staff ? one.place[1] + one.size / 2 : [])),
    );
    // As far from the next staff as from their own.
    if (next && staff) down += Math.max(2 * lowest - own.bottom - next.top, 0);
    top = slice.bottom;
    return slice;
  });
}

/** @param {System} system @param {{bottom: number, down: number}[]} slices @param {Label[]} labels */
function spread(system, slices, labels) {
  const { down } = slices[slices.length - 1];
  if (!down) return;
  for (const head of [...headsOf(system), ...system.removed, ...system.spare])
    head.y += slices.find(({ bottom }) => head.y < bottom)?.down ?? down;
  for (const label of labels) label.place[1] += slices[label.staff].down;
  for (const bar of system.bars) bar.outline = bar.outline.map(([x, y], corner) => [x, corner < 3 ? y : y + down]);
  const staves = system.sent.staves.map(({ lines }, staff) => ({
    lines: lines.map((line) => line.map(([x, y]) => [x, y + slices[staff].down])),
  }));
  system.sent = { ...system.sent, staves };
  system.box = { ...system.box, bottom: system.box.bottom + down };
}
