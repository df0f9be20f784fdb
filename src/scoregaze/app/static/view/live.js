// The camera view. A frame is held back until the tracker has answered for it, so its overlay never slips.
import { track } from "../core/api.js";
import { fill, h, toast } from "../core/dom.js";
import { grab, jpegOf, openCamera } from "./camera.js";
import { listenForGestures } from "./gestures.js";
import { headsOf, hitOn, sheetOf } from "./layout.js";
import { clearedBrush, drawChosenLabels, drawScene } from "./overlay.js";

// Frames are sent small while the staves stay this clear in them, which is quicker for both sides and the network.
const LONG_SIDE_PX = { full: 1920, small: 1280 };
const SMALL_SPACE_PX = { enough: 8, least: 6.5 };
const LOST_MS = 1000;

const JPEG_QUALITY = 0.75;
const RETRY_MS = 1000;
/** @type {Record<string, string>} */
const ADVICE = {
  unreadable: "Move closer and hold still",
  "other-music": "This is other music. Point the camera at this piece",
};

/** @implements {Stage} */
export class Live {
  #session;
  #camera;
  #name = crypto.randomUUID();
  #picture = h("canvas", "picture");
  #labels = h("canvas", "labels");
  #marks = h("canvas", "marks");
  #advice = h("p", { className: "advice", role: "status" }, "Point the camera at the music");
  element = h("main", "live", this.#picture, this.#marks, this.#labels, this.#advice);
  /** @type {Sheet | null} */
  #sheet = null;
  #isOpen = true;
  #longSidePx = LONG_SIDE_PX.full;
  #clearAtMs = 0;

  /** @param {import("../core/session.js").Session} session */
  static async open(session) {
    return new Live(session, await openCamera(LONG_SIDE_PX.full));
  }

  /** @param {import("../core/session.js").Session} session @param {Awaited<ReturnType<typeof openCamera>>} camera */
  constructor(session, camera) {
    this.#session = session;
    this.#camera = camera;
    listenForGestures(this.element, (x, y) => this.#locate(x, y), session.gestures);
    this.element.prepend(camera.video); // some browsers pause a video that is not in the page
    this.#run();
  }

  draw() {
    if (this.#sheet) drawScene(this.#brush(this.#marks, this.#sheet), this.#sheet, this.#session.scene);
  }

  relabel() {
    const { scene, music } = this.#session;
    if (this.#sheet) drawChosenLabels(this.#brush(this.#labels, this.#sheet), this.#sheet, scene, music.beats);
  }

  /** @param {Head} head */
  shows(head) {
    const { width = 0, height = 0 } = this.#sheet?.sent ?? {};
    const isInside = (/** @type {Head} */ { x, y }) => x > 0 && y > 0 && x < width && y < height;
    return Boolean(this.#sheet?.systems.flatMap(headsOf).some((one) => one.key === head.key && isInside(one)));
  }

  reveal() {} // the user moves the camera

  close() {
    this.#isOpen = false;
    this.#camera.close();
  }

  /** The next frame is encoded while the server works on this one. */
  async #run() {
    const { video } = this.#camera;
    const nextFrame = () => new Promise((resolve) => video.requestVideoFrameCallback(resolve));
    let [fresh, shown] = [nextFrame(), Promise.resolve()];
    /** @type {HTMLCanvasElement[]} */
    const spare = [];
    while (this.#isOpen) {
      await fresh;
      fresh = nextFrame();
      const frame = grab(video, spare.pop() ?? h("canvas", "picture"), this.#longSidePx);
      const jpeg = await jpegOf(frame, JPEG_QUALITY);
      await shown;
      if (!this.#isOpen) return;
      shown = track(this.#session.piece.id, this.#name, jpeg).then(
        ({ pages }) => void spare.push(this.#show(frame, pages[0])),
        (error) => {
          if (this.#isOpen) toast(error.message, true);
          return new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        },
      );
    }
  }

  /** @param {HTMLCanvasElement} frame @param {SentSheet & {problem: string | null}} page @returns the canvas that it replaces */
  #show(frame, page) {
    const before = this.#picture;
    if (!this.#isOpen) return frame;
    before.replaceWith(frame);
    this.#picture = frame;
    const sheet = sheetOf({ ...page, indices: [...page.systems.keys()] }, "photo");
    this.#sheet = sheet;
    this.#chooseSize(sheet);
    this.#advice.hidden = !page.problem;
    const advice = ADVICE[page.problem ?? ""] ?? "Point the camera at the music";
    if (this.#advice.textContent !== advice) fill(this.#advice, advice);
    // Bars that the kept pages lack become playable too.
    const { music, glimpsed } = this.#session;
    const isKnown = (/** @type {Span} */ { start, end }) =>
      (music.passAt((start + end) / 2)?.start ?? Infinity) < end - 0.01;
    if (
      sheet.systems.some((system) =>
        system.bars.some((bar) => bar.passes.some((pass) => pass.end > pass.start + 0.05 && !isKnown(pass))),
      )
    ) {
      glimpsed.push(sheet);
      this.#session.rebuild();
    }
    this.relabel();
    this.draw();
    return before;
  }

  /** @param {Sheet} sheet */
  #chooseSize({ systems, sent }) {
    const space = systems.length ? Math.min(...systems.map((system) => system.space)) : 0;
    const spacePx = space * Math.min(LONG_SIDE_PX.small / Math.max(sent.width, sent.height), 1);
    if (spacePx > SMALL_SPACE_PX.least) this.#clearAtMs = performance.now();
    if (spacePx > SMALL_SPACE_PX.enough) this.#longSidePx = LONG_SIDE_PX.small;
    else if (performance.now() - this.#clearAtMs > LOST_MS) this.#longSidePx = LONG_SIDE_PX.full;
  }

  /** Where the frame lies in the window, which it fits without cropping. @param {Sheet} sheet */
  #placement({ sent }) {
    const box = this.element.getBoundingClientRect();
    const scale = Math.min(box.width / sent.width, box.height / sent.height);
    return {
      scale,
      left: box.left + (box.width - scale * sent.width) / 2,
      top: box.top + (box.height - scale * sent.height) / 2,
    };
  }

  /** @param {HTMLCanvasElement} canvas @param {Sheet} sheet */
  #brush(canvas, sheet) {
    const { scale } = this.#placement(sheet);
    const [width, height] = [sheet.sent.width, sheet.sent.height].map((side) =>
      Math.round(side * scale * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    return clearedBrush(canvas, sheet.crop, scale || 1, false);
  }

  /** @param {number} x @param {number} y */
  #locate(x, y) {
    if (!this.#sheet) return null;
    const { scale, left, top } = this.#placement(this.#sheet);
    return hitOn(this.#sheet, (x - left) / scale, (y - top) / scale, scale);
  }
}
