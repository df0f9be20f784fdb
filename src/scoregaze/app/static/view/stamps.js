// Short texts on a halo. Each is drawn once and then stamped: outlining glyphs anew is too slow for live video.
const MOST_STAMPS = 600;
const HALO = 0.15; // of the type size, on each side
const SHARPNESS = 1.5; // pixels of a stamp for each of the canvas

/** @type {Map<string, HTMLCanvasElement>} */
const stamps = new Map();
/** @type {Map<string, number>} */
const widths = new Map();

/** @param {HTMLCanvasElement} canvas @param {number} sizePx */
function penFor(canvas, sizePx) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  return Object.assign(pen, {
    font: `650 ${sizePx}px system-ui, sans-serif`,
    textAlign: "center",
    textBaseline: "middle",
  });
}

/** At a type size of 1. @param {string} text */
export function textWidth(text) {
  const width = widths.get(text) ?? penFor(document.createElement("canvas"), 100).measureText(text).width / 100;
  widths.set(text, width);
  return width;
}

/** @param {string} text @param {number} sizePx @param {string} colour @param {string} halo */
function stampOf(text, sizePx, colour, halo) {
  const key = `${text} ${sizePx} ${colour} ${halo}`;
  const known = stamps.get(key);
  if (known) return known;
  const [width, height] = [textWidth(text), 1.1].map((side) => Math.ceil((side + 2 * HALO) * sizePx) + 2);
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const pen = Object.assign(penFor(canvas, sizePx), { lineJoin: "round", lineWidth: 2 * HALO * sizePx });
  Object.assign(pen, { strokeStyle: halo, fillStyle: colour });
  pen.strokeText(text, width / 2, height / 2);
  pen.fillText(text, width / 2, height / 2);
  if (stamps.size >= MOST_STAMPS) stamps.clear();
  stamps.set(key, canvas);
  return canvas;
}

/** Centred on a place, running along a direction. @param {import("./overlay.js").Brush} brush @param {string} text @param {Point} place @param {Point} along @param {number} size @param {string} colour */
export function stamp({ pen, colours, pxPerUnit }, text, place, along, size, colour) {
  const sizePx = 2 * Math.ceil((SHARPNESS * size * pxPerUnit * devicePixelRatio) / 2);
  const image = stampOf(text, sizePx, colour, colours.halo);
  const [cos, sin] = along.map((part) => (part * size) / sizePx);
  pen.save();
  pen.transform(cos, sin, -sin, cos, place[0], place[1]);
  pen.drawImage(image, -image.width / 2, -image.height / 2);
  pen.restore();
}
