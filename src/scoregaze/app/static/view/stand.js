// The music stand: the kept pages, one under the other, scrolled ahead of the music.
import { fill, h } from "../core/dom.js";
import { cheapest, clamp } from "../core/numbers.js";
import { isDark, prefs, setPrefs } from "../core/prefs.js";
import { listenForGestures, listenForPinch } from "./gestures.js";
import { hitOn } from "./layout.js";
import { clearedBrush, drawChosenLabels, drawScene } from "./overlay.js";

const ZOOMS = { least: 0.4, most: 3 };
const WIDE_PX = 900;
const WIDEST_BY_HEIGHT = 1.35; // so that a laptop shows the next system too
const SETTLING_MS = 400;
const MOST_CANVAS_PIXELS = 6e6;
const SYSTEM_MARGIN_SPACES = 5;

/** @typedef {{sheet: Sheet, element: HTMLElement, labels: HTMLCanvasElement, marks: HTMLCanvasElement, pxPerUnit: number, near: boolean}} Shown */

/** @param {Box} box */
const widthOf = (box) => box.right - box.left;

/** @implements {Stage} */
export class Stand {
  /** @type {Map<Sheet, Shown>} */
  #shown = new Map();
  #column = h("div", "column");
  element = h("main", { className: "stand", ariaLabel: "The music" }, this.#column);
  #session;
  /** @type {{system: System, next?: System, at: number} | null} */
  #revealed = null;
  #sizes = new ResizeObserver(() => {
    this.relabel();
    // A mode reveals its system before its controls have taken their room.
    const last = this.#revealed;
    if (last && performance.now() - last.at < SETTLING_MS) this.reveal(last.system, last.next);
  });
  // Only sheets on or near the screen have pixels in their canvases, so a long book takes no more memory than a page.
  #nearness = new IntersectionObserver((entries) => this.#notice(entries), { root: this.element, rootMargin: "300px" });

  /** @param {import("../core/session.js").Session} session @param {Gestures} gestures */
  constructor(session, gestures) {
    this.#session = session;
    listenForGestures(this.element, (x, y) => this.#locate(x, y), gestures);
    listenForPinch(this.element, (factor, x, y) => this.zoom(factor, x, y));
    this.#sizes.observe(this.element);
  }

  /** @param {Sheet[]} sheets */
  show(sheets) {
    const before = [...this.#shown.values()];
    this.#nearness.disconnect();
    this.#shown = new Map(sheets.map((sheet, index) => [sheet, shownSheet(sheet, before[index])]));
    const elements = [...this.#shown.values()].map((shown) => shown.element);
    if (elements.length !== before.length || elements.some((one, index) => one !== before[index].element)) {
      fill(this.#column, ...elements);
    }
    for (const element of elements) this.#nearness.observe(element);
    elements[0]?.querySelector("img")?.setAttribute("loading", "eager");
    this.relabel();
  }

  relabel() {
    const sheets = [...this.#shown.keys()];
    const isWrapped = sheets.some((sheet) => sheet.kind === "strip");
    const spaces = (/** @type {Sheet} */ sheet) => widthOf(sheet.crop) / sheet.systems[0].space;
    const strips = sheets
      .filter((sheet) => sheet.kind === "strip")
      .map(spaces)
      .sort((a, b) => a - b);
    const usual = strips[Math.floor(0.8 * strips.length)];
    const width = isWrapped
      ? this.element.clientWidth - 12
      : Math.min(this.element.clientWidth, Math.max(WIDEST_BY_HEIGHT * innerHeight, WIDE_PX)) * prefs.zoom;
    this.element.classList.toggle("wrapped", isWrapped);
    for (const shown of this.#shown.values()) {
      const own = shown.sheet.kind === "strip" ? width * Math.min(spaces(shown.sheet) / usual, 1) : width;
      shown.element.style.width = `${own}px`;
      shown.pxPerUnit = own / widthOf(shown.sheet.crop);
      this.#paint(shown);
    }
  }

  draw() {
    for (const shown of this.#shown.values()) {
      if (shown.near) drawScene(brushFor(shown, shown.marks), shown.sheet, this.#session.scene);
    }
  }

  /** Scrolls if the system, or the next where both fit, is not in full view. @param {System} system @param {System} [next] */
  reveal(system, next = undefined) {
    const [own, other] = [this.#extent(system), next && this.#extent(next)];
    if (!own) return;
    this.#revealed = { system, next, at: performance.now() };
    const { scrollTop, clientHeight } = this.element;
    const both = other && { top: Math.min(own.top, other.top), bottom: Math.max(own.bottom, other.bottom) };
    const wanted = both && both.bottom - both.top <= clientHeight ? both : own;
    if (wanted.top < scrollTop - 2 || wanted.bottom > scrollTop + clientHeight + 2) this.#scroll({ top: wanted.top });
  }

  /** When zoomed in, keeps a bar between the sides. @param {Bar} bar */
  revealAcross(bar) {
    const shown = this.#shown.get(bar.system.sheet);
    if (!shown || this.element.scrollWidth <= this.element.clientWidth + 1) return;
    const [left, right] = [0, 2].map((corner) => shown.element.offsetLeft + bar.outline[corner][0] * shown.pxPerUnit);
    const { scrollLeft, clientWidth } = this.element;
    if (left < scrollLeft || right > scrollLeft + 0.9 * clientWidth) this.element.scrollLeft = left - 0.1 * clientWidth;
  }

  /** A screenful on or back, to the top of a system. @param {1 | -1} way */
  turn(way) {
    const { scrollTop, clientHeight } = this.element;
    const extents = [...this.#shown.keys()].flatMap((sheet) =>
      sheet.systems.flatMap((system) => this.#extent(system) ?? []),
    );
    const target =
      way > 0
        ? extents.find(({ top, bottom }) => bottom > scrollTop + clientHeight + 2 && top > scrollTop + 2)
        : extents.find(({ top }) => top >= scrollTop - clientHeight && top < scrollTop - 2);
    this.#scroll({ top: target === extents[0] && way < 0 ? 0 : (target?.top ?? scrollTop + way * clientHeight) });
  }

  /** About a point of the window. @param {number} factor */
  zoom(factor, x = innerWidth / 2, y = innerHeight / 3) {
    const [zoom, before] = [clamp(prefs.zoom * factor, ZOOMS.least, ZOOMS.most), this.#column.getBoundingClientRect()];
    setPrefs({ zoom });
    const after = this.#column.getBoundingClientRect();
    const left = after.left + ((x - before.left) * after.width) / before.width - x;
    this.element.scrollBy(left, after.top + ((y - before.top) * after.height) / before.height - y);
  }

  close() {
    this.#nearness.disconnect();
    this.#sizes.disconnect();
  }

  /** @param {ScrollToOptions} to */
  #scroll(to) {
    this.element.scrollTo({ ...to, behavior: matchMedia("(prefers-reduced-motion)").matches ? "instant" : "smooth" });
  }

  /** @param {System} system */
  #extent(system) {
    const shown = this.#shown.get(system.sheet);
    if (!shown) return undefined;
    const margin = SYSTEM_MARGIN_SPACES * system.space;
    const place = (/** @type {number} */ y) => shown.element.offsetTop + (y - system.sheet.crop.top) * shown.pxPerUnit;
    return { top: place(system.box.top - margin), bottom: place(system.box.bottom + margin) };
  }

  /** @param {IntersectionObserverEntry[]} entries */
  #notice(entries) {
    const near = new Map(entries.map((entry) => [entry.target, entry.isIntersecting]));
    for (const shown of this.#shown.values()) {
      if (!near.has(shown.element)) continue;
      shown.near = near.get(shown.element) ?? false;
      this.#paint(shown);
    }
  }

  /** @param {Shown} shown */
  #paint(shown) {
    const { crop } = shown.sheet;
    const [width, height] = [widthOf(crop), crop.bottom - crop.top];
    const scale = shown.near
      ? Math.min(shown.pxPerUnit * devicePixelRatio, Math.sqrt(MOST_CANVAS_PIXELS / width / height))
      : 0;
    for (const canvas of [shown.labels, shown.marks]) {
      Object.assign(canvas, { width: Math.round(width * scale), height: Math.round(height * scale) });
    }
    if (!shown.near) return;
    drawChosenLabels(brushFor(shown, shown.labels), shown.sheet, this.#session.scene, this.#session.music.beats);
    drawScene(brushFor(shown, shown.marks), shown.sheet, this.#session.scene);
  }

  /** @param {number} x @param {number} y */
  #locate(x, y) {
    const near = [...this.#shown.values()].filter((shown) => shown.near);
    const boxes = near.map((shown) => ({ shown, box: shown.element.getBoundingClientRect() }));
    const under = cheapest(boxes, ({ box }) => Math.max(box.top - y, y - box.bottom), 20);
    if (!under) return null;
    const { sheet, pxPerUnit } = under.shown;
    const [across, down] = [(x - under.box.left) / pxPerUnit, (y - under.box.top) / pxPerUnit];
    return hitOn(sheet, sheet.crop.left + across, sheet.crop.top + down, pxPerUnit, this.#session.scene.fixing);
  }
}

/** @param {Shown} shown @param {HTMLCanvasElement} canvas */
function brushFor({ sheet, pxPerUnit }, canvas) {
  return clearedBrush(canvas, sheet.crop, pxPerUnit, isDark() && sheet.kind !== "photo");
}

/** @param {Sheet} sheet @param {Shown} [before] kept if it shows the same, so that nothing flickers @returns {Shown} */
function shownSheet(sheet, before = undefined) {
  const { crop, inked, sent } = sheet;
  if (before?.sheet.sent.image === sent.image && JSON.stringify(before.sheet.crop) === JSON.stringify(crop)) {
    return { ...before, sheet };
  }
  const image = h("img", { loading: "lazy", src: sent.image, alt: "", draggable: false });
  const [width, height] = [widthOf(crop), crop.bottom - crop.top];
  const percent = (/** @type {number} */ share) => `${100 * share}%`;
  Object.assign(image.style, { left: percent(-crop.left / width), top: percent(-crop.top / height) });
  Object.assign(image.style, { width: percent(sent.width / width), height: percent(sent.height / height) });
  if (inked)
    image.style.clipPath = `inset(${percent(inked.top / sent.height)} 0 ${percent(1 - inked.bottom / sent.height)})`;
  const [labels, marks] = [h("canvas", "labels"), h("canvas", "marks")];
  const element = h("div", `sheet ${sheet.kind}`, image, marks, labels);
  element.style.aspectRatio = `${width} / ${height}`;
  return { sheet, element, labels, marks, pxPerUnit: 1, near: false };
}
