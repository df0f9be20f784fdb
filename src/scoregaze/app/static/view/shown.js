// One sheet or row on the stand: its print, and the canvases over it.
import { h } from "../core/dom.js";
import { isDark } from "../core/prefs.js";
import { clearedBrush, drawChosenLabels, drawScene, hasLabels, isMarked } from "./overlay.js";

const MOST_CANVAS_PIXELS = 6e6;
const FADE_SPACES = 1.4;

/** @param {Box} box */
export const widthOf = (box) => box.right - box.left;

export class Shown {
  #labels = h("canvas", "labels");
  #marks = h("canvas", "marks");
  #print;
  #image;
  pxPerUnit = 1;
  isNear = false;

  /** @param {Sheet} sheet @param {HTMLImageElement} image which the rows of one sheet share @param {import("../core/session.js").Session} session */
  constructor(sheet, image, session) {
    this.sheet = sheet;
    this.session = session;
    this.#image = image;
    this.#print = sheet.tiles ? h("canvas", "print") : image;
    this.element = h("div", `sheet ${sheet.kind}`, this.#print, this.#marks, this.#labels);
    this.element.style.aspectRatio = `${widthOf(sheet.crop)} / ${sheet.crop.bottom - sheet.crop.top}`;
  }

  /** Only what is on or near the screen has pixels, so a long book takes no more memory than a page. */
  paint() {
    const { sheet, session } = this;
    if (this.#print instanceof HTMLCanvasElement) this.#fit(this.#print, true);
    if (this.isNear) this.#paintPrint();
    if (this.#fit(this.#labels, hasLabels(sheet, session.scene)))
      drawChosenLabels(this.#brush(this.#labels), sheet, session.scene, session.music.beats);
    this.draw();
  }

  draw() {
    const { sheet, session } = this;
    if (this.#fit(this.#marks, this.isNear && isMarked(sheet, session.scene)))
      drawScene(this.#brush(this.#marks), sheet, session.scene);
  }

  /** An empty canvas costs as much to scroll as a full one, so it gets no pixels. @param {HTMLCanvasElement} canvas @param {boolean} isUsed */
  #fit(canvas, isUsed) {
    const { crop } = this.sheet;
    const sides = [widthOf(crop), crop.bottom - crop.top];
    const scale = Math.min(this.pxPerUnit * devicePixelRatio, Math.sqrt(MOST_CANVAS_PIXELS / sides[0] / sides[1]));
    const [width, height] = sides.map((side) => (isUsed && this.isNear ? Math.round(side * scale) : 0));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    return width > 0;
  }

  #onload = () => this.isNear && this.#paintPrint();

  #paintPrint() {
    const [image, { sent, crop, tiles = [], blank }] = [this.#image, this.sheet];
    if (!image.src) image.src = sent.image;
    const state = !image.complete ? "loading" : image.naturalWidth ? "" : "failed";
    this.element.dataset.state = state;
    if (state === "loading")
      for (const outcome of ["load", "error"]) image.addEventListener(outcome, this.#onload, { once: true });
    if (state || !(this.#print instanceof HTMLCanvasElement)) return;
    const { pen } = clearedBrush(this.#print, crop, this.pxPerUnit, false);
    const scale = image.naturalWidth / sent.width;
    Object.assign(pen, { fillStyle: "white", imageSmoothingQuality: "high" });
    pen.fillRect(crop.left, crop.top, widthOf(crop), crop.bottom - crop.top);
    for (const { left, top, right, bottom, across, down } of tiles) {
      const [width, height] = [right - left, bottom - top + 1 / this.pxPerUnit]; // so that no seam shows
      pen.drawImage(
        image,
        left * scale,
        top * scale,
        width * scale,
        height * scale,
        left + across,
        top + down,
        width,
        height,
      );
    }
    if (blank) pen.fillRect(blank.left, blank.top, widthOf(blank), blank.bottom - blank.top);
    // A row's edge may go through a title or another line's slur, which then fades and does not look broken.
    const fade = FADE_SPACES * this.sheet.systems[0].space;
    for (const [edge, inner] of [
      [crop.top, crop.top + fade],
      [crop.bottom, crop.bottom - fade],
    ]) {
      pen.fillStyle = pen.createLinearGradient(0, edge, 0, inner);
      pen.fillStyle.addColorStop(0.3, "#fff");
      pen.fillStyle.addColorStop(1, "#fff0");
      pen.fillRect(crop.left, edge, widthOf(crop), inner - edge);
    }
  }

  /** @param {HTMLCanvasElement} canvas */
  #brush(canvas) {
    return clearedBrush(canvas, this.sheet.crop, this.pxPerUnit, isDark() && this.sheet.kind !== "photo");
  }
}
