// Note names, note values and beat counts, set beside the staves so that they cover no head and no other label.

import { noteName } from "../core/names.js";
import { clamp, firstIndex, runs } from "../core/numbers.js";
import { distanceAlong, footOn, headsOf, shifted } from "./layout.js";
import { textWidth } from "./stamps.js";

const TYPE_SPACES = 1.35;
const LEAST_TYPE_SPACES = 1; // to which a tall chord's names may shrink
const LEAST_TYPE_PX = 10;
const VALUE_TYPE_SHARE = 0.85;

const CHORD_SPACES = 1.4;
const OPEN_ROOM_SPACES = 6.5; // beside a staff with no neighbour
const MOST_STAGGER_ROWS = 3.5;
/** @type {Record<string, string>} */
const VALUES = { whole: "1", half: "1/2", quarter: "1/4", eighth: "1/8", sixteenth: "1/16", shorter: "1/32" };
/** @type {Record<number, string>} By twelfths of a beat. */
const SYLLABLES = { 3: "e", 4: "la", 6: "&", 8: "li", 9: "a" };

/**
 * @typedef {{names: import("../core/names.js").Naming | null, rhythm: boolean}} Shown
 * @typedef {{heads: Head[], system: System, staff: number, foot: Point, outward: Point, clear: number, room: number}} Lane
 *   Where a chord's labels go: outward from `foot` on the staff, between `clear` and `room`. Heads are innermost first.
 */

/** What one says on a note: "2", "&". Nothing if it falls between the usual divisions. @param {Beat[]} beats @param {number} time */
function countOf(beats, time) {
  const index = firstIndex(beats, (beat) => beat.time > time + 0.02) - 1;
  const [beat, next] = [beats[index], beats[index + 1]];
  if (!beat?.parts || !next) return "";
  const twelfths = (12 * (time - beat.time)) / (next.time - beat.time);
  if (Math.abs(twelfths - Math.round(twelfths)) > 0.35) return "";
  return twelfths < 0.5 ? String(beat.number) : (SYLLABLES[Math.round(twelfths)] ?? "");
}

/** The labels of one sheet. None is added where another is. */
class Lettering {
  /** @type {Label[]} */
  labels = [];

  /** @param {number} pxPerUnit */
  constructor(pxPerUnit) {
    this.pxPerUnit = pxPerUnit;
  }

  /** @param {System} system @param {number} spaces */
  size(system, spaces) {
    return Math.max(spaces * system.space, LEAST_TYPE_PX / this.pxPerUnit);
  }

  /** Adds a stack of rows from a point outward, if there is room. @param {string[]} rows @param {Point} from @param {Point} outward @param {Pick<Label, "size" | "system" | "staff" | "colour">} style */
  add(rows, from, outward, style) {
    const { size, system } = style;
    const wanted = rows.map((text, row) => {
      return { ...style, text, place: shifted(from, outward, (row + 0.5) * size), width: textWidth(text) * size };
    });
    const isTaken = this.labels.some((other) =>
      wanted.some(
        ({ place, width }) =>
          Math.abs(distanceAlong(place, other.place, system.down)) < 0.46 * (size + other.size) &&
          Math.abs(distanceAlong(place, other.place, system.along)) < (width + other.width) / 2 + 0.06 * size,
      ),
    );
    if (!isTaken) this.labels.push(...wanted);
    return !isTaken;
  }

  /** As near to the chord as there is room, and not at all if that is far. @param {string[]} rows @param {Lane} lane @param {number} size @param {Label["colour"]} colour @param {number} farthest */
  addBeside(rows, { foot, outward, clear, system, staff }, size, colour, farthest) {
    for (let reach = clear; reach <= Math.max(farthest, clear); reach += size / 3) {
      if (this.add(rows, shifted(foot, outward, reach), outward, { size, system, staff, colour })) return true;
    }
    return false;
  }
}

/** @param {System} system @param {number} staff @param {System | undefined} above @param {System | undefined} below @returns {Lane[]} */
function lanesOf(system, staff, above, below) {
  const { staves } = system.sent;
  const isAbove = staff === 0 && staves.length > 1;
  const outward = system.down.map((part) => (isAbove ? -part : part));
  const facing = isAbove ? above?.sent.staves.at(-1)?.lines[4] : (staves[staff + 1] ?? below?.sent.staves[0])?.lines[0];
  const place = (/** @type {Head} */ head) => distanceAlong([0, 0], [head.x, head.y], system.along);
  const sorted = [...headsOf(system), ...(system.sent.start === null ? system.spare : [])]
    .filter((head) => head.staff === staff)
    .sort((a, b) => place(a) - place(b));
  const chords = runs(
    sorted,
    (first, head) =>
      place(head) - place(first) < CHORD_SPACES * system.space && Math.abs(head.onset - first.onset) < 0.1,
  );
  return chords.map((heads) => {
    heads.sort((a, b) => (isAbove ? a.pitch - b.pitch : b.pitch - a.pitch)); // so that the names read as the chord does
    const outermost = [heads[heads.length - 1].x, heads[heads.length - 1].y];
    const foot = footOn(staves[staff].lines[isAbove ? 0 : 4], outermost, system.along);
    const clear = Math.max(0.6 * system.space, distanceAlong(foot, outermost, outward) + 0.7 * system.space);
    const gap = facing ? distanceAlong(foot, footOn(facing, foot, system.along), outward) : 0;
    return { heads, system, staff, foot, outward, clear, room: gap > 0 ? 0.58 * gap : OPEN_ROOM_SPACES * system.space };
  });
}

/** @param {Lettering} lettering @param {Lane} lane @param {import("../core/names.js").Naming} naming */
function addNames(lettering, lane, naming) {
  const { system, clear, room } = lane;
  const rows = [...new Set(lane.heads.map((head) => head.name))].map((name) => noteName(name, naming));
  const [least, usual] = [LEAST_TYPE_SPACES, TYPE_SPACES].map((spaces) => lettering.size(system, spaces));
  const size = clamp((room - clear) / rows.length, least, usual);
  lettering.addBeside(rows, lane, size, "name", room === Infinity ? room : clear + MOST_STAGGER_ROWS * size);
}

/** A value is given where it changes, and at each barline. @param {Lettering} lettering @param {Lane[]} lanes */
function addValues(lettering, lanes) {
  let said = "";
  for (const lane of lanes) {
    const head = lane.heads[lane.heads.length - 1];
    const value = VALUES[head.value] + (head.dotted ? "·" : "");
    const saying = `${head.bar.key} ${lane.staff} ${value}`;
    if (head.grace || saying === said) continue;
    const size = lettering.size(lane.system, VALUE_TYPE_SHARE * TYPE_SPACES);
    if (lettering.addBeside([value], lane, size, "value", lane.room - size)) said = saying;
  }
}

/** Counts go between the staves, where a teacher would pencil them. @param {Lettering} lettering @param {System} system @param {Beat[]} beats */
function addCounts(lettering, system, beats) {
  const { staves } = system.sent;
  const heads = system.bars.flatMap((bar) => bar.heads.filter((head) => !head.grace).sort((a, b) => a.onset - b.onset));
  const counted = runs(heads, (first, head) => Math.abs(head.onset - first.onset) < 0.02).map((chord) => {
    return { chord, point: [chord[0].x, chord[0].y], count: countOf(beats, chord[0].onset) };
  });
  const style = {
    size: lettering.size(system, TYPE_SPACES),
    system,
    staff: 0,
    colour: /** @type {const} */ ("rhythm"),
  };
  // The beats come first, and what lies between them takes the room that is left.
  for (const { chord, point, count } of counted.sort((a, b) => Number(!Number(a.count)) - Number(!Number(b.count)))) {
    const foot = footOn(staves[0].lines[staves.length > 1 ? 4 : 0], point, system.along);
    const gap =
      staves.length > 1
        ? distanceAlong(foot, footOn(staves[1].lines[0], point, system.along), system.down)
        : -6 * system.space;
    // Off the middle if a head on ledger lines is there.
    const depths = (/** @type {number} */ staff) =>
      chord.filter((head) => head.staff === staff).map((head) => distanceAlong(foot, [head.x, head.y], system.down));
    const clearance = 0.6 * system.space + style.size / 2;
    const depth =
      gap > 0
        ? clamp(gap / 2, Math.max(...depths(0)) + clearance, Math.min(...depths(1)) - clearance)
        : Math.min(gap / 2, Math.min(...depths(0)) - clearance);
    if (count) lettering.add([count], shifted(foot, system.down, depth - style.size / 2), system.down, style);
  }
}

/** @param {System[]} systems @param {Beat[]} beats @param {Shown} shown @param {number} pxPerUnit @param {boolean} hasRoom which will be made for them */
export function labelsOf(systems, beats, { names, rhythm }, pxPerUnit, hasRoom = false) {
  const lettering = new Lettering(pxPerUnit);
  const lanes = systems
    .flatMap((system, at) =>
      system.sent.staves.flatMap((_, staff) => lanesOf(system, staff, systems[at - 1], systems[at + 1])),
    )
    .map((lane) => (hasRoom ? { ...lane, room: Infinity } : lane));
  if (names) for (const lane of lanes) addNames(lettering, lane, names);
  if (rhythm) {
    for (const system of systems) addCounts(lettering, system, beats);
    addValues(lettering, lanes);
  }
  return lettering.labels;
}
