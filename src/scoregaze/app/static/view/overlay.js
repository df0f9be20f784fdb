// Draws the scene over a sheet: cursor, lit heads, the loop, mistakes. The kept pages and the camera share it.

import { prefs } from "../core/prefs.js";
import { labelsOf } from "./labels.js";
import { headsOf, hueOf, shareAt, shifted, upright } from "./layout.js";
import { stamp } from "./stamps.js";

const ON_WHITE = {
  staves: ["#2c49d6", "#c2410c"],
  ...{ rhythm: "#0b7a63", value: "#6b5a9e", halo: "#fffffff0", cursor: "#3b55d9", loop: "#f5b301" },
  ...{ right: "#12965a", missed: "#e0263c", asked: "#a22fe0", number: "#44454d", doubt: "#e09400" },
};
const ON_BLACK = {
  staves: ["#8fa4ff", "#ffa163"],
  ...{ rhythm: "#4fd6b5", value: "#bfaef2", halo: "#1b1c20f0", cursor: "#8fa4ff", loop: "#f5c542" },
  ...{ right: "#46d68f", missed: "#ff6b7a", asked: "#dc96ff", number: "#c9cad2", doubt: "#f5c542" },
};
const DOUBTFUL = 0.6; // a system's confidence

/** @typedef {{pen: CanvasRenderingContext2D, colours: typeof ON_WHITE, pxPerUnit: number}} Brush */

/** @param {HTMLCanvasElement} canvas @param {Box} crop @param {number} pxPerUnit on the screen @param {boolean} onBlack @returns {Brush} */
export function clearedBrush(canvas, crop, pxPerUnit, onBlack) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const scale = canvas.width / (crop.right - crop.left);
  pen.resetTransform();
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.setTransform(scale, 0, 0, scale, -crop.left * scale, -crop.top * scale);
  return { pen, pxPerUnit, colours: onBlack ? ON_BLACK : ON_WHITE };
}

/** @param {Brush} brush @param {Point[]} points @param {string} colour @param {number} alpha @param {number} [width] filled if none */
function shape({ pen }, points, colour, alpha, width = 0) {
  Object.assign(pen, {
    fillStyle: colour,
    strokeStyle: colour,
    globalAlpha: alpha,
    lineWidth: width,
    lineCap: "round",
  });
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  if (width) pen.stroke();
  else pen.fill();
  pen.globalAlpha = 1;
}

/** @param {Brush} brush @param {Head} head @param {string} colour @param {number} glow in spaces */
function light({ pen }, head, colour, glow) {
  const { along, space } = head.bar.system;
  pen.fillStyle = colour;
  for (const [alpha, long, short] of [
    [0.24, glow * space, glow * space],
    [1, 0.74 * head.size, 0.55 * head.size],
  ]) {
    pen.globalAlpha = alpha;
    pen.beginPath();
    pen.ellipse(head.x, head.y, long, short, Math.atan2(along[1], along[0]) - 0.35, 0, 2 * Math.PI);
    pen.fill();
  }
}

/** @param {Brush} brush @param {Head} head @param {string} colour @param {number} radius in spaces */
function ring({ pen }, head, colour, radius) {
  const { space } = head.bar.system;
  Object.assign(pen, { strokeStyle: colour, lineWidth: 0.22 * space });
  pen.beginPath();
  pen.arc(head.x, head.y, radius * space, 0, 2 * Math.PI);
  pen.stroke();
}

/** @param {Brush} brush @param {Point} place @param {number} space */
function cross(brush, place, space) {
  for (const slant of [-1, 1]) {
    const ends = [-0.45, 0.45].map((reach) => shifted(place, [1, slant], reach * space));
    shape(brush, ends, brush.colours.missed, 1, 0.28 * space);
  }
}

/** @param {Brush} brush @param {Head} head @param {Scene} scene */
function drawHead(brush, head, scene) {
  const { colours } = brush;
  const [state, own, time] = [scene.lit.get(head.key), colours.staves[head.hue], scene.cursor ?? -1];
  if (state === "missed") ring(brush, head, colours.missed, 0.95);
  else if (state === "right") light(brush, head, colours.right, 0);
  else if (state === "asked") {
    ring(brush, head, colours.asked, 1.7);
    light(brush, head, colours.asked, 1.7);
  } else if (state || (scene.sounding && head.plays.some(([start, end]) => start <= time && time < end))) {
    light(brush, head, own, 1.3);
  } else if (scene.fixing) ring(brush, head, own, 0.85);
  for (const { key, pitch } of scene.wrong) {
    if (key !== head.key) continue;
    const { along, down, space } = head.bar.system;
    const steps = Math.max(-12, Math.min(Math.round(((pitch - head.pitch) * 7) / 12), 12));
    cross(brush, shifted(shifted([head.x, head.y], down, (-steps * space) / 2), along, 1.6 * space), space);
  }
}

/** Says where a system was placed, so that a wrong place can be seen and put right. @param {Brush} brush @param {System} system */
function drawPlacement(brush, system) {
  const { pen, colours } = brush;
  const { start, confidence, signs } = system.sent;
  const number = system.bars[0]?.number ?? "?";
  const doubt = system.isPinned ? " · set by you" : confidence < DOUBTFUL && !signs ? " · unsure" : "";
  const text = start === null ? (system.bars.length ? "Not found in the file" : "Not read") : number + doubt;
  const size = Math.max(1.5 * system.space, 12 / brush.pxPerUnit);
  // Over the clef, where there are no notes.
  const { crop, kind } = system.sheet;
  const [left, above] = shifted(system.sent.staves[0].lines[0][0], system.down, -1.9 * system.space - 0.6 * size);
  const [x, y] = [kind === "wrapped" ? crop.left : Math.max(left - size, crop.left), Math.max(above, crop.top + size)];
  Object.assign(pen, { font: `650 ${size}px system-ui, sans-serif`, textAlign: "left", textBaseline: "middle" });
  pen.fillStyle = start === null || doubt.includes("unsure") ? colours.missed : colours.cursor;
  pen.beginPath();
  pen.roundRect(x, y - 0.9 * size, pen.measureText(text).width + 1.4 * size, 1.8 * size, size);
  pen.fill();
  pen.fillStyle = colours.halo;
  pen.fillText(text, x + 0.7 * size, y + 0.05 * size);
}

/** Whether `drawScene` has anything to draw. @param {Sheet} sheet @param {Scene} scene */
export function isMarked({ systems }, { cursor, fixing, looped, weak, lit, wrong }) {
  const isNow = (/** @type {number[]} */ [start, end]) => cursor !== null && start - 0.01 <= cursor && cursor < end;
  /** @param {Bar} bar */
  const marks = ({ key, sent, heads }) =>
    looped.has(key) ||
    weak.has(key) ||
    sent.passes.some(isNow) ||
    heads.some((head) => lit.has(head.key) || head.plays.some(isNow) || wrong.some((one) => one.key === head.key));
  return fixing || systems.some(({ bars }) => bars.some(marks));
}

/** Whether `drawChosenLabels` has. @param {Sheet} sheet @param {Scene} scene */
export const hasLabels = ({ labels, systems }, scene) =>
  Boolean(labels?.length || wantedLabels(scene)) || systems.some(({ bars }) => bars.some((bar) => bar.sent.flagged));

/** What changes from frame to frame. @param {Brush} brush @param {Sheet} sheet @param {Scene} scene */
export function drawScene(brush, sheet, scene) {
  const { colours } = brush;
  const time = scene.cursor ?? -1;
  for (const system of sheet.systems) {
    for (const bar of system.bars) {
      if (scene.looped.has(bar.key)) shape(brush, bar.outline, colours.loop, 0.17);
      else if (scene.weak.has(bar.key)) shape(brush, bar.outline, colours.missed, 0.1);
      else if (scene.fixing && bar.sent.flagged) shape(brush, bar.outline, colours.loop, 0.14);
      const pass = bar.passes.find(({ start, end }) => start <= time + 0.005 && time + 0.005 < end);
      if (!pass) continue;
      const cursor = upright(bar, shareAt(bar, pass, time));
      shape(brush, cursor, colours.cursor, 0.14, 2.4 * system.space);
      if (scene.sounding) shape(brush, cursor, colours.cursor, 0.75, 0.2 * system.space);
    }
    for (const head of headsOf(system)) drawHead(brush, head, scene);
    if (!scene.fixing) continue;
    for (const head of system.removed) {
      cross(brush, [head.x, head.y], 1.5 * system.space);
      if (scene.lit.has(head.key)) ring(brush, head, colours.asked, 1.7);
    }
    for (const head of system.sent.start === null ? [] : system.spare) ring(brush, head, colours.doubt, 0.85);
    drawPlacement(brush, system);
  }
}

/** The labels that the user has asked for. @param {Scene} scene */
export function wantedLabels(scene) {
  const isAny = scene.labelled && (prefs.names || prefs.rhythm);
  return isAny ? { names: prefs.names ? prefs.naming : null, rhythm: prefs.rhythm } : null;
}

/** What changes only with the settings. A row has its labels ready. @param {Brush} brush @param {Sheet} sheet @param {Scene} scene @param {Beat[]} beats */
export function drawChosenLabels(brush, sheet, scene, beats) {
  const { colours, pxPerUnit } = brush;
  const shown = wantedLabels(scene);
  const labels = sheet.labels ?? (shown ? labelsOf(sheet.systems, beats, shown, pxPerUnit) : []);
  for (const { text, place, size, system, staff, colour } of scene.fixing ? [] : labels)
    stamp(
      brush,
      text,
      place,
      system.along,
      size,
      colour === "name" ? colours.staves[hueOf(system, staff)] : colours[colour],
    );
  for (const { outline, system } of sheet.systems.flatMap(({ bars }) => bars.filter((bar) => bar.sent.flagged))) {
    brush.pen.setLineDash([0, 0.9 * system.space]);
    shape(brush, outline.slice(3), colours.doubt, 1, 0.42 * system.space);
    brush.pen.setLineDash([]);
  }
}
