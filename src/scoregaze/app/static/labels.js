// Note names, note values and beat counts, set beside the staves so that they cover no head and no other label.
import { distanceAlong, footOn, headsOf, shifted } from "./layout.js";
import { noteName } from "./names.js";
import { firstIndex, runs } from "./numbers.js";

const TYPE_SPACES = 1.45;
const LEAST_TYPE_PX = 10;
const CHORD_SPACES = 1.4;
const MOST_STAGGER_ROWS = 4;
/** @type {Record<string, string>} */
const VALUES = { whole: "1", half: "1/2", quarter: "1/4", eighth: "1/8", sixteenth: "1/16", shorter: "1/32" };
/** @type {Record<number, string>} By twelfths of a beat. */
const SYLLABLES = { 3: "e", 4: "la", 6: "&", 8: "li", 9: "a" };

/** @typedef {import("./overlay.js").Brush} Brush */

/** What one says on a note: "2", "&". Nothing if it falls between the usual divisions. @param {Beat[]} beats @param {number} time */
export function countOf(beats, time) {
  const index = firstIndex(beats, (beat) => beat.time > time + 0.02) - 1;
  const [beat, next] = [beats[index], beats[index + 1]];
  if (!beat?.parts || !next) return "";
  const twelfths = (12 * (time - beat.time)) / (next.time - beat.time);
  if (Math.abs(twelfths - Math.round(twelfths)) > 0.35) return "";
  return twelfths < 0.5 ? String(beat.number) : (SYLLABLES[Math.round(twelfths)] ?? "");
}

/** @param {Brush} brush @param {string} text @param {Point} place @param {Line} line @param {string} colour */
function write({ pen, colours }, text, [x, y], line, colour) {
  const [cos, sin] = line.along;
  pen.save();
  pen.transform(cos, sin, -sin, cos, x, y);
  pen.strokeStyle = colours.halo;
  pen.strokeText(text, 0, 0);
  pen.fillStyle = colour;
  pen.fillText(text, 0, 0);
  pen.restore();
}

/** @param {Line} line @param {Head[]} heads */
function chordsOf(line, heads) {
  const place = (/** @type {Head} */ head) => distanceAlong([0, 0], [head.x, head.y], line.along);
  const sorted = heads.sort((a, b) => place(a) - place(b));
  const chords = runs(
    sorted,
    (first, head) => place(head) - place(first) < CHORD_SPACES * line.space && Math.abs(head.onset - first.onset) < 0.1,
  );
  return chords.map((chord) => ({ place: place(chord[0]), heads: chord.sort((a, b) => a.pitch - b.pitch) }));
}

/** @param {Brush} brush @param {Line} line @param {number} staff @param {number} size @param {{names: import("./names.js").Naming | null, rhythm: boolean}} shown */
function labelStaff(brush, line, staff, size, shown) {
  const { staves } = line.system;
  const isAbove = staff === 0 && staves.length > 1;
  const outward = line.down.map((part) => (isAbove ? -part : part));
  const heads = headsOf(line).filter((head) => head.staff === staff);
  /** @type {{right: number, near: number, far: number}[]} */
  let taken = [];
  let said = "";
  for (const chord of chordsOf(line, heads)) {
    const inOrder = isAbove ? chord.heads : chord.heads.toReversed(); // so that they read as the chord does
    const outermost = inOrder[inOrder.length - 1];
    const names = shown.names;
    const rows = names ? [...new Map(inOrder.map((head) => [head.name, noteName(head.name, names)])).values()] : [];
    const named = rows.length;
    const value = VALUES[outermost.value] + (outermost.dotted ? "·" : "");
    // A value is given where it changes, and at each barline.
    if (shown.rhythm && !outermost.grace && said !== `${outermost.bar.key} ${value}`) {
      rows.push(value);
      said = `${outermost.bar.key} ${value}`;
    }
    if (!rows.length) continue;
    const foot = footOn(staves[staff].lines[isAbove ? 0 : 4], [outermost.x, outermost.y], line.along);
    const half = Math.max(...rows.map((text) => brush.pen.measureText(text).width)) / 2 + 0.04 * size;
    const lowest = Math.max(
      0.7 * line.space,
      distanceAlong(foot, [outermost.x, outermost.y], outward) + 0.8 * line.space,
    );
    const height = rows.length * size;
    taken = taken.filter((other) => other.right > chord.place - half).sort((a, b) => a.near - b.near);
    let near = lowest;
    for (const other of taken) if (near < other.far - 0.01 && near + height > other.near + 0.01) near = other.far;
    if (near > lowest + MOST_STAGGER_ROWS * size) continue; // better unsaid than far from its note
    taken.push({ right: chord.place + half, near, far: near + height });
    for (const [row, text] of rows.entries()) {
      const colour = row < named ? brush.colours.staves[staff % 2] : brush.colours.rhythm;
      write(brush, text, shifted(foot, outward, near + (row + 0.5) * size), line, colour);
    }
  }
}

/** Counts go between the staves, where a teacher would pencil them. @param {Brush} brush @param {Line} line @param {Beat[]} beats */
function countLine(brush, line, beats) {
  const { staves } = line.system;
  const heads = line.bars.flatMap((bar) => bar.heads.filter((head) => !head.grace).sort((a, b) => a.onset - b.onset));
  let edge = -Infinity;
  for (const [head] of runs(heads, (first, one) => Math.abs(one.onset - first.onset) < 0.02)) {
    const count = countOf(beats, head.onset);
    const point = [head.x, head.y];
    const [place, half] = [distanceAlong([0, 0], point, line.along), brush.pen.measureText(count).width / 2];
    if (!count || (place - half < edge && !Number(count))) continue;
    edge = place + half;
    const foot = footOn(staves[0].lines[staves.length > 1 ? 4 : 0], point, line.along);
    const gap =
      staves.length > 1
        ? distanceAlong(foot, footOn(staves[1].lines[0], point, line.along), line.down)
        : -6 * line.space;
    write(brush, count, shifted(foot, line.down, gap / 2), line, brush.colours.rhythm);
  }
}

/** @param {Brush} brush @param {Sheet} sheet @param {Beat[]} beats @param {{names: import("./names.js").Naming | null, rhythm: boolean}} shown */
export function drawLabels(brush, sheet, beats, shown) {
  if (!shown.names && !shown.rhythm) return;
  for (const line of sheet.lines) {
    const size = Math.max(TYPE_SPACES * line.space, LEAST_TYPE_PX / brush.pxPerUnit);
    Object.assign(brush.pen, { font: `650 ${size}px system-ui, sans-serif`, lineWidth: 0.3 * size, lineJoin: "round" });
    Object.assign(brush.pen, { textAlign: "center", textBaseline: "middle" });
    for (const staff of line.system.staves.keys()) labelStaff(brush, line, staff, size, shown);
    if (shown.rhythm) countLine(brush, line, beats);
  }
}
