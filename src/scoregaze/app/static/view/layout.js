// The geometry of the music: sheets, their systems, bars and heads, and what lies under a finger.
import { cheapest, clamp } from "../core/numbers.js";

const HEAD_REACH_SPACES = 1.1;
const HEAD_REACH_PX = 9;
const SYSTEM_REACH_SPACES = 6;
const SAME_HEAD_SPACES = 0.45; // heads of a chord are a space apart
const STRIP_MARGIN_SPACES = 6;
const STRIP_INK_SPACES = 4.2;

/** @param {Point} a @param {Point} b @param {number} share */
const between = (a, b, share) => [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share];

/** @param {Point} from @param {Point} way @param {number} distance */
export const shifted = (from, way, distance) => [from[0] + way[0] * distance, from[1] + way[1] * distance];

/** @param {Point} from @param {Point} to @param {Point} way */
export const distanceAlong = (from, to, way) => (to[0] - from[0]) * way[0] + (to[1] - from[1]) * way[1];

/** @param {Point[]} points @returns {Box} */
function bounds(points) {
  const [xs, ys] = [points.map((point) => point[0]), points.map((point) => point[1])];
  return { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
}

/** How far a point is to the left of the way from a to b. @param {Point} a @param {Point} b @param {Point} point */
function side(a, b, point) {
  const [dx, dy] = [b[0] - a[0], b[1] - a[1]];
  return ((point[0] - a[0]) * dy - (point[1] - a[1]) * dx) / (Math.hypot(dx, dy) || 1);
}

/** 0 on the left barline and 1 on the right. An outline has three points along the top and three back. @param {Point[]} outline @param {Point} point */
function shareAcross(outline, point) {
  const [past, beyond] = [side(outline[0], outline[5], point), side(outline[2], outline[3], point)];
  return past / (past - beyond || 1);
}

/** @template {{outline: Point[]}} T @param {T[]} bars @param {Point} point */
const barOf = (bars, point) => bars.find((bar) => shareAcross(bar.outline, point) < 1) ?? bars.at(-1) ?? null;

/** The top and bottom of an upright line through a bar. @param {Bar} bar @param {number} share */
export function upright({ outline }, share) {
  const half = share < 0.5 ? 0 : 1;
  const part = 2 * share - half;
  return [between(outline[half], outline[half + 1], part), between(outline[5 - half], outline[4 - half], part)];
}

/** The point of a staff line that is level with a head. @param {Point[]} staffLine @param {Point} point @param {Point} along */
export function footOn(staffLine, point, along) {
  const nearest = cheapest(staffLine, (one) => Math.abs(distanceAlong(one, point, along))) ?? point;
  return shifted(nearest, along, distanceAlong(nearest, point, along));
}

/** @param {SentSystem} system */
function frameOf(system) {
  const [top, bottom] = [system.staves[0].lines[0], system.staves[0].lines[4]];
  const [first, last, middle] = [top[0], top[top.length - 1], top.length >> 1];
  const length = Math.hypot(last[0] - first[0], last[1] - first[1]);
  const along = [(last[0] - first[0]) / length, (last[1] - first[1]) / length];
  const down = [-along[1], along[0]];
  const box = bounds([...top, ...system.staves[system.staves.length - 1].lines[4]]);
  return { along, down, box, space: Math.abs(distanceAlong(top[middle], bottom[middle], down)) / 4 };
}

/** @param {Sheet} sheet @param {number} place @param {SentSystem} original as photographed @param {HeadFix[]} fixes @returns {System} */
function systemOf(sheet, place, original, fixes) {
  const sent = sheet.sent.systems[place];
  /** @type {System} */
  const system = { sheet, sent, index: sheet.sent.indices[place], ...frameOf(sent), bars: [], removed: [] };
  system.bars = sent.measures.map(({ number, outline, passes }) => {
    const spans = passes.map(([start, end]) => ({ start, end }));
    return { key: spans[0]?.start ?? -1, number, outline, passes: spans, heads: [], system };
  });
  const photographed = frameOf(original);
  for (const [index, note] of sent.notes.entries()) {
    const home = original.notes[index];
    const fix = cheapest(fixes, (one) => Math.hypot(one.x - home.x, one.y - home.y), SAME_HEAD_SPACES * home.size) ?? {
      ...{ page: sheet.page, x: home.x, y: home.y },
      ...{ along: 0, down: 0, removed: false },
    };
    // A move counts from the place on the page that it was made at, wherever the head is found now.
    const [along, down] = [photographed.along, photographed.down].map(
      (way) => distanceAlong([home.x, home.y], [fix.x, fix.y], way) / photographed.space,
    );
    const moved = shifted(
      shifted([note.x, note.y], system.along, (along + fix.along) * system.space),
      system.down,
      (down + fix.down) * system.space,
    );
    const bar = barOf(system.bars, [note.x, note.y]);
    if (!bar) continue;
    const [key, share] = [`${note.onset}:${note.pitch}:${note.staff}`, clamp(shareAcross(bar.outline, moved), 0, 1)];
    (fix.removed ? system.removed : bar.heads).push({ ...note, x: moved[0], y: moved[1], key, bar, share, fix });
  }
  return system;
}

/** @param {SentSheet} sent @param {Sheet["kind"]} kind @param {SentPage} [page] @param {HeadFix[]} [fixes] */
export function sheetOf(sent, kind, page = undefined, fixes = []) {
  const crop = { left: 0, top: 0, right: sent.width, bottom: sent.height };
  /** @type {Sheet} */
  const sheet = { page: page?.key ?? "", sent, crop, systems: [], kind };
  const own = fixes.filter((fix) => fix.page === sheet.page);
  sheet.systems = sent.indices.map((index, place) => systemOf(sheet, place, (page?.photo ?? sent).systems[index], own));
  return sheet;
}

/** @param {Piece} piece @param {boolean} flat */
export function sheetsOf(piece, flat) {
  return piece.pages
    .filter((page) => !page.problem)
    .flatMap((page) =>
      page.flat.length && (flat || !page.photo.image)
        ? page.flat.map((sent) => sheetOf(sent, "flat", page, piece.heads))
        : [sheetOf(page.photo, page.flat.length ? "photo" : "flat", page, piece.heads)],
    );
}

/** Breaks each system at barlines into strips about so wide, as text wraps on a narrow screen. @param {Sheet} sheet @param {number} widthSpaces @returns {Sheet[]} */
export function wrapped(sheet, widthSpaces) {
  if (sheet.kind !== "flat") return [sheet];
  return sheet.systems.flatMap((system) => {
    const { left, right } = system.box;
    const count = Math.ceil((right - left) / system.space / widthSpaces);
    const groups = Array.from({ length: count }, (_, group) =>
      system.bars.filter(
        (bar) => clamp(Math.floor(((bar.outline[1][0] - left) / (right - left)) * count), 0, count - 1) === group,
      ),
    ).filter((bars) => bars.length);
    return (groups.length ? groups : [[]]).map((bars, place) => {
      const span = bars.length ? bounds(bars.flatMap((bar) => bar.outline)) : system.box;
      const heads = bounds(bars.flatMap((bar) => bar.heads.map((head) => [head.x, head.y])));
      const crop = {
        left: Math.max(place ? span.left - 0.4 * system.space : left - 2.2 * system.space, 0),
        right: Math.min(span.right + 0.4 * system.space, sheet.crop.right),
        top: Math.max(Math.min(system.box.top - STRIP_MARGIN_SPACES * system.space, heads.top - 4 * system.space), 0),
        bottom: Math.max(system.box.bottom + STRIP_MARGIN_SPACES * system.space, heads.bottom + 4 * system.space),
      };
      /** @type {Sheet} */
      const strip = { ...sheet, crop, kind: "strip" };
      const top = Math.min(system.box.top - STRIP_INK_SPACES * system.space, heads.top - 1.5 * system.space);
      const bottom = Math.max(system.box.bottom + STRIP_INK_SPACES * system.space, heads.bottom + 1.5 * system.space);
      strip.inked = { ...crop, top, bottom };
      const removed = system.removed.filter((head) => bars.includes(head.bar));
      strip.systems = [
        { ...system, sheet: strip, bars, removed, box: { ...system.box, left: span.left, right: span.right } },
      ];
      for (const bar of bars) bar.system = strip.systems[0];
      return strip;
    });
  });
}

/** @param {System} system */
export const headsOf = (system) => system.bars.flatMap((bar) => bar.heads);

/** In spaces, 0 between the system's outer staff lines. @param {System} system @param {Point} point */
function distanceFrom(system, point) {
  const { staves } = system.sent;
  const [top, bottom] = [staves[0].lines[0], staves[staves.length - 1].lines[4]];
  const above = distanceAlong(point, footOn(top, point, system.along), system.down);
  const below = distanceAlong(footOn(bottom, point, system.along), point, system.down);
  const beside = Math.max(
    distanceAlong(point, top[0], system.along),
    distanceAlong(top[top.length - 1], point, system.along),
  );
  return Math.max(above, below, beside, 0) / system.space;
}

/** @param {Sheet} sheet @param {number} x @param {number} y @param {number} pxPerUnit @returns {Hit} */
export function hitOn(sheet, x, y, pxPerUnit, withRemoved = false) {
  const system = cheapest(sheet.systems, (one) => distanceFrom(one, [x, y]), SYSTEM_REACH_SPACES);
  const heads = sheet.systems.flatMap((one) => (withRemoved ? [...headsOf(one), ...one.removed] : headsOf(one)));
  const reach = Math.max(HEAD_REACH_SPACES * (sheet.systems[0]?.space ?? 0), HEAD_REACH_PX / pxPerUnit);
  const head = cheapest(heads, (one) => Math.hypot(one.x - x, one.y - y), reach);
  return { x, y, head, system: head?.bar.system ?? system, bar: head?.bar ?? (system && barOf(system.bars, [x, y])) };
}

/** How far across a bar the music is at a time in one of its passes. @param {Bar} bar @param {Span} pass @param {number} time */
export function shareAt(bar, pass, time) {
  let before = { time: -Infinity, share: 0 };
  let after = { time: pass.end, share: 1 };
  for (const head of bar.heads) {
    const start = head.plays.find(([one]) => one > pass.start - 0.05 && one < pass.end - 0.01)?.[0];
    if (start === undefined || head.grace) continue;
    if (start <= time + 0.01 && start > before.time) before = { time: start, share: head.share };
    if (start > time + 0.01 && start < after.time) after = { time: start, share: head.share };
  }
  const since = Math.max(before.time, pass.start);
  return before.share + (after.share - before.share) * clamp((time - since) / (after.time - since || 1), 0, 1);
}
