// The music stand: the kept pages, one under the other, scrolled ahead of the music.
import { button, fill, h } from "../core/dom.js";
import { cheapest, clamp } from "../core/numbers.js";
import { prefs, setPrefs } from "../core/prefs.js";
import { listenForGestures, listenForPinch } from "./gestures.js";
import { hitOn } from "./layout.js";
import { Shown, widthOf } from "./shown.js";

const ZOOMS = { least: 0.4, most: 3 };
const WIDE_PX = 900;
const WIDEST_BY_HEIGHT = 1.35; // so that a laptop shows the next system too
const WRAPPED_MARGIN_PX = 8;
const SETTLING_MS = 400;
const SYSTEM_MARGIN_SPACES = 5;

/** Of a sheet on the screen. @param {number} standPx @param {boolean} isWrapped */
export const sheetWidth = (standPx, isWrapped) =>
  isWrapped
    ? standPx - WRAPPED_MARGIN_PX
    : Math.min(standPx, Math.max(WIDEST_BY_HEIGHT * innerHeight, WIDE_PX)) * prefs.zoom;

/** @implements {Stage} */
export class Stand {
  /** @type {Map<Sheet, Shown>} */
  #shown = new Map();
  /** @type {Map<string, HTMLImageElement>} */
  #images = new Map();
  #column = h("div", "column");
  #back = Object.assign(
    button("Back to the music", () => this.#goBack(), "back", "target"),
    { hidden: true },
  );
  element = h("main", { className: "stand", ariaLabel: "The music" }, this.#column, this.#back);
  #session;
  /** @type {{system: System, next?: System, at: number} | null} */
  #revealed = null;
  /** @type {{home: Home, share: number} | null} The first bar in view, and how far down the view it is. */
  #anchor = null;
  #laidOut = "";
  #isAway = false; // the user has scrolled, and the music has not come into view since
  #sizes = new ResizeObserver(() => {
    this.relabel();
    // A mode reveals its system before its controls have taken their room.
    const last = this.#revealed;
    if (last && performance.now() - last.at < SETTLING_MS) this.reveal(last.system, last.next);
  });
  #nearness = new IntersectionObserver((entries) => this.#notice(entries), { root: this.element, rootMargin: "300px" });

  /** @param {import("../core/session.js").Session} session @param {Gestures} gestures */
  constructor(session, gestures) {
    this.#session = session;
    listenForGestures(this.#column, (x, y) => this.#locate(x, y), gestures);
    listenForPinch(this.element, (factor, x, y) => this.zoom(factor, x, y));
    this.#sizes.observe(this.element);
    const leave = () => {
      this.#isAway = true;
    };
    // A browser cancels a finger's pointer when it takes it for scrolling, and a scroll bar is the stand's own.
    for (const kind of ["wheel", "pointercancel"]) this.element.addEventListener(kind, leave, { passive: true });
    this.element.addEventListener("pointerdown", ({ target }) => target === this.element && leave());
    this.element.addEventListener("scroll", () => this.#takeAnchor(), { passive: true });
  }

  /** @param {Sheet[]} sheets */
  show(sheets) {
    const before = this.#images;
    const addresses = new Set(sheets.map(({ sent }) => sent.image));
    this.#images = new Map(
      [...addresses].map((one) => [one, before.get(one) ?? h("img", { alt: "", draggable: false, decoding: "async" })]),
    );
    this.#nearness.disconnect();
    this.#shown = new Map(
      sheets.map((sheet) => [sheet, new Shown(sheet, this.#images.get(sheet.sent.image) ?? h("img"), this.#session)]),
    );
    fill(this.#column, ...[...this.#shown.values()].map((shown) => shown.element));
    for (const { element } of this.#shown.values()) this.#nearness.observe(element);
    [this.#laidOut, this.#revealed] = ["", null];
    this.relabel();
  }

  relabel() {
    const isWrapped = [...this.#shown.keys()].some((sheet) => sheet.kind === "wrapped");
    const { clientWidth, clientHeight } = this.element;
    const width = sheetWidth(clientWidth, isWrapped);
    this.element.classList.toggle("wrapped", isWrapped);
    for (const shown of this.#shown.values()) {
      const own = width * (shown.sheet.share ?? 1);
      shown.element.style.width = `${own}px`;
      shown.pxPerUnit = own / widthOf(shown.sheet.crop);
    }
    if (this.#laidOut !== this.#layout() && clientWidth) this.#returnToAnchor();
    const { scrollTop } = this.element;
    const inView = [...this.#shown.values()].filter(
      ({ element }) =>
        element.offsetTop < scrollTop + clientHeight && element.offsetTop + element.offsetHeight > scrollTop,
    );
    for (const shown of inView) shown.isNear = true; // the observer would say so a frame later
    for (const shown of this.#shown.values()) if (shown.isNear) shown.paint();
  }

  draw() {
    for (const shown of this.#shown.values()) if (shown.isNear) shown.draw();
  }

  /** Puts a bar at the top, now or when there is a layout. @param {Home} home */
  openAt(home) {
    [this.#anchor, this.#laidOut] = [{ home, share: 0 }, ""];
    this.relabel();
  }

  /** Follows the music again after the user has scrolled away. */
  resume() {
    [this.#isAway, this.#back.hidden] = [false, true];
  }

  /** Scrolls if the system, or the next where both fit, is not in full view. @param {System} system @param {System} [next] */
  reveal(system, next = undefined) {
    const [own, other] = [this.#extent(system), next && this.#extent(next)];
    if (!own) return;
    this.#revealed = { system, next, at: performance.now() };
    const { scrollTop, clientHeight } = this.element;
    const isInView = (/** @type {typeof own} */ { top, bottom }) =>
      top > scrollTop - 2 && bottom < scrollTop + clientHeight + 2;
    this.#isAway &&= !isInView(own) && Math.abs(own.top - scrollTop) > 2;
    this.#back.hidden = !this.#isAway;
    const both = other && { top: Math.min(own.top, other.top), bottom: Math.max(own.bottom, other.bottom) };
    const wanted = both && both.bottom - both.top <= clientHeight ? both : own;
    if (!this.#isAway && !isInView(wanted)) this.#scroll(wanted.top);
  }

  /** When zoomed in, keeps a bar between the sides. @param {Bar} bar */
  revealAcross(bar) {
    const shown = this.#shown.get(bar.system.sheet);
    if (!shown || this.#isAway || this.element.scrollWidth <= this.element.clientWidth + 1) return;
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
    this.#isAway = true;
    this.#scroll(target === extents[0] && way < 0 ? 0 : (target?.top ?? scrollTop + way * clientHeight));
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

  #goBack() {
    this.resume();
    if (this.#revealed) this.reveal(this.#revealed.system, this.#revealed.next);
  }

  #layout() {
    return `${this.element.clientWidth} ${this.#column.offsetHeight}`;
  }

  /** A scroll that comes of a new layout says nothing of where the user wants to be. */
  #takeAnchor() {
    if (this.#laidOut !== this.#layout()) return;
    const { scrollTop, clientHeight } = this.element;
    for (const { sheet, element } of this.#shown.values()) {
      for (const system of element.offsetTop + element.offsetHeight > scrollTop ? sheet.systems : []) {
        const { top, bottom } = this.#extent(system) ?? { top: 0, bottom: 0 };
        if ((top + bottom) / 2 < scrollTop || !system.bars.length) continue;
        this.#anchor = scrollTop ? { home: system.bars[0].home, share: (top - scrollTop) / clientHeight } : null;
        if (this.#isAway) this.#session.leaveAt(system.bars[0]);
        return;
      }
    }
  }

  #returnToAnchor() {
    const bar = this.#anchor && this.#session.music.barAt(this.#anchor.home);
    const top = bar && this.#extent(bar.system)?.top;
    if (top) this.element.scrollTop = top - (this.#anchor?.share ?? 0) * this.element.clientHeight;
    this.#laidOut = this.#layout();
  }

  /** A far place is not worth passing all the pages for. @param {number} top */
  #scroll(top) {
    const isFar = Math.abs(top - this.element.scrollTop) > 3 * this.element.clientHeight;
    this.element.scrollTo({
      top,
      behavior: isFar || matchMedia("(prefers-reduced-motion)").matches ? "instant" : "smooth",
    });
  }

  /** @param {System} system */
  #extent(system) {
    const shown = this.#shown.get(system.sheet);
    if (!shown) return undefined;
    const { crop, labels } = system.sheet;
    const margin = SYSTEM_MARGIN_SPACES * system.space;
    const ys = [
      system.box.top - margin,
      system.box.bottom + margin,
      ...(labels ?? []).flatMap(({ place, size }) => [place[1] - size, place[1] + size]),
    ];
    const place = (/** @type {number} */ y) =>
      shown.element.offsetTop + (clamp(y, crop.top, crop.bottom) - crop.top) * shown.pxPerUnit;
    return { top: place(Math.min(...ys)), bottom: place(Math.max(...ys)) };
  }

  /** @param {IntersectionObserverEntry[]} entries */
  #notice(entries) {
    const near = new Map(entries.map((entry) => [entry.target, entry.isIntersecting]));
    for (const shown of this.#shown.values()) {
      if ((near.get(shown.element) ?? shown.isNear) === shown.isNear) continue;
      shown.isNear = !shown.isNear;
      shown.paint();
    }
    // The next page is fetched before it is needed.
    const addresses = [...this.#images.keys()];
    const next =
      addresses[addresses.indexOf([...this.#shown.values()].findLast((one) => one.isNear)?.sheet.sent.image ?? "") + 1];
    const image = this.#images.get(next);
    if (image && !image.src) image.src = next;
  }

  /** @param {number} x @param {number} y */
  #locate(x, y) {
    const near = [...this.#shown.values()].filter((shown) => shown.isNear);
    const boxes = near.map((shown) => ({ shown, box: shown.element.getBoundingClientRect() }));
    const under = cheapest(boxes, ({ box }) => Math.max(box.top - y, y - box.bottom), 20);
    if (!under) return null;
    const { sheet, pxPerUnit } = under.shown;
    const [across, down] = [(x - under.box.left) / pxPerUnit, (y - under.box.top) / pxPerUnit];
    return hitOn(sheet, sheet.crop.left + across, sheet.crop.top + down, pxPerUnit, this.#session.scene.fixing);
  }
}
