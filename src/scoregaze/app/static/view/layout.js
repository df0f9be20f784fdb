// The geometry of the music: sheets, their systems, bars and heads, and what lies under a finger.
import { pitchOf } from "../core/names.js";
import { cheapest, clamp } from "../core/numbers.js";

const HEAD_REACH_SPACES = 1.1;
const HEAD_REACH_PX = 9;
const SYSTEM_REACH_SPACES = 6;
const SAME_HEAD_SPACES = 0.45; // heads of a chord are a space apart

/** @param {Point} a @param {Point} b @param {number} share */
const between = (a, b, share) => [a[0] + (b[0] - a[0]) * share, a[1] + (b[1] - a[1]) * share];

/** @param {Point} from @param {Point} way @param {number} distance */
export const shifted = (from, way, distance) => [from[0] + way[0] * distance, from[1] + way[1] * distance];

/** @param {Point} from @param {Point} to @param {Point} way */
export const distanceAlong = (from, to, way) => (to[0] - from[0]) * way[0] + (to[1] - from[1]) * way[1];

/** @param {Point[]} points @returns {Box} */
export function bounds(points) {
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

/** Staves take two colours in turn, so that a left hand always has the second. @param {System} system @param {number} staff */
export const hueOf = ({ sent: { staves } }, staff) => (staves.length > 1 ? (staves.length - staff) % 2 : 0);

/** A head that nothing plays gets its times from its place in its bar. @param {SentHead} head @param {Bar} bar @returns {SentNote} */
function unplayed(head, bar) {
  const shares = [head.beat ?? 0, (head.beat ?? 0) + (head.quarters ?? 0)].map((beat) =>
    Math.min(beat / (bar.sent.quarters || 4), 1),
  );
  const plays = bar.passes.map(({ start, end }) => shares.map((share) => start + share * (end - start)));
  return { ...head, pitch: pitchOf(head.name), onset: plays[0]?.[0] ?? -1, plays, midi: [] };
}

/** @param {Sheet} sheet @param {number} place @param {SentSystem} original as photographed @param {HeadFix[]} fixes @param {Piece} [piece] @returns {System} */
function systemOf(sheet, place, original, fixes, piece) {
  const [sent, index] = [sheet.sent.systems[place], sheet.sent.indices[place]];
  const isPinned = Boolean(piece?.all_pins.some((pin) => pin.page === sheet.page && pin.system === index));
  /** @type {System} */
  const system = { sheet, sent, original, index, isPinned, ...frameOf(sent), bars: [], removed: [], spare: [] };
  system.bars = sent.measures.map((measure, at) => {
    const passes = measure.passes.map(([start, end]) => ({ start, end }));
    const corners = original.measures[at].outline;
    const [x, y] = [0, 1].map((axis) =>
      Math.round(corners.reduce((sum, point) => sum + point[axis], 0) / corners.length),
    );
    const { number, outline } = measure;
    return {
      key: passes[0]?.start ?? -1,
      number,
      outline,
      passes,
      heads: [],
      system,
      sent: measure,
      home: { page: sheet.page, x, y },
    };
  });
  const photographed = frameOf(original);
  const homes = [...original.notes, ...original.unmatched];
  for (const [index, seen] of [...sent.notes, ...sent.unmatched].entries()) {
    const [home, bar] = [homes[index], barOf(system.bars, [seen.x, seen.y])];
    if (!bar) continue;
    const fix = cheapest(fixes, (one) => Math.hypot(one.x - home.x, one.y - home.y), SAME_HEAD_SPACES * home.size) ?? {
      ...{ page: sheet.page, x: home.x, y: home.y },
      ...{ along: 0, down: 0, removed: false },
    };
    // A move counts from the place on the page that it was made at, wherever the head is found now.
    const [along, down] = [photographed.along, photographed.down].map(
      (way) => distanceAlong([home.x, home.y], [fix.x, fix.y], way) / photographed.space,
    );
    const [x, y] = shifted(
      shifted([seen.x, seen.y], system.along, (along + fix.along) * system.space),
      system.down,
      (down + fix.down) * system.space,
    );
    const note = sent.notes[index] ?? { ...unplayed(seen, bar), size: system.space };
    // A note that the file does not strike again, nor hold, has been taken for tied.
    const isExtra = index >= sent.notes.length || (note.tied && note.plays[0][0] === note.plays[0][1]);
    const [key, share] = [`${note.onset}:${note.pitch}:${note.staff}`, clamp(shareAcross(bar.outline, [x, y]), 0, 1)];
    const pitch = pitchOf(note.name);
    const pitches = { pitch, sounds: note.pitch, alias: sent.transposition ? pitch : note.pitch };
    const isSpare = isExtra && (piece?.sounds !== "file" || !bar.passes.length);
    const list = fix.removed ? system.removed : isSpare ? system.spare : bar.heads;
    list.push({ ...note, ...pitches, x, y, key, bar, share, fix, isExtra, parts: [], hue: hueOf(system, note.staff) });
  }
  return system;
}

/** The place in the photo of the line or space nearest to a point. @param {System} system @param {Point} point */
export function photoPlace({ sent, original, along, down, space }, point) {
  const stepsOn = (/** @type {number} */ staff) =>
    distanceAlong(footOn(sent.staves[staff].lines[2], point, along), point, down) / (space / 2);
  const staff = cheapest(sent.staves.keys(), (one) => Math.abs(stepsOn(one))) ?? 0;
  const line = sent.staves[staff].lines[2];
  const after = clamp(line.findIndex((one) => distanceAlong(point, one, along) > 0) >>> 0, 1, line.length - 1);
  const share = distanceAlong(line[after - 1], point, along) / distanceAlong(line[after - 1], line[after], along);
  const [top, bottom] = [0, 4]
    .map((one) => original.staves[staff].lines[one])
    .map((own) => between(own[after - 1], own[after], share));
  return between(top, bottom, (Math.round(stepsOn(staff)) + 4) / 8).map((part) => Math.round(10 * part) / 10);
}

/** @param {SentSheet} sent @param {Sheet["kind"]} kind @param {SentPage} [page] @param {Piece} [piece] */
export function sheetOf(sent, kind, page = undefined, piece = undefined) {
  const crop = { left: 0, top: 0, right: sent.width, bottom: sent.height };
  /** @type {Sheet} */
  const sheet = { page: page?.key ?? "", sent, crop, systems: [], kind };
  const own = piece?.heads.filter((fix) => fix.page === sheet.page) ?? [];
  sheet.systems = sent.indices.map((index, place) =>
    systemOf(sheet, place, (page?.photo ?? sent).systems[index], own, piece),
  );
  return sheet;
}

/** @param {Piece} piece @param {boolean} flat */
export function sheetsOf(piece, flat) {
  return piece.pages
    .filter((page) => !page.problem)
    .flatMap((page) =>
      page.flat.length && (flat || !page.photo.image)
        ? page.flat.map((sent) => sheetOf(sent, "flat", page, piece))
        : [sheetOf(page.photo, page.flat.length ? "photo" : "flat", page, piece)],
    );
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
  const heads = sheet.systems.flatMap((one) =>
    withRemoved ? [...headsOf(one), ...one.removed, ...one.spare] : headsOf(one),
  );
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
