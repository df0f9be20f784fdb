// The piano keyboard on the screen: it shows keys, and can be played by finger, mouse or the computer's keys.
import { fill, h } from "../core/dom.js";
import { keyName } from "../core/names.js";
import { prefs } from "../core/prefs.js";

const BLACK = new Set([1, 3, 6, 8, 10]);
const TYPED = "A W S E D F T G Y H U J K O L P".split(" ").map((letter) => `Key${letter}`);
const VELOCITY = 80;

export class Keyboard {
  #board = h("div", "board");
  element = h("div", { className: "keyboard", role: "group", ariaLabel: "Piano keyboard" }, this.#board);
  /** @type {Map<number, HTMLElement>} */
  #keys = new Map();
  /** @type {Map<number | string, number>} The pitch that each finger or typed key holds. */
  #held = new Map();
  #typedFrom = 60;
  /** @type {number[]} */
  #revealed = [];
  #onkey;

  /** @param {(pitch: number, velocity: number) => void} onkey velocity 0 is a release */
  constructor(onkey) {
    this.#onkey = onkey;
    new ResizeObserver(() => this.reveal(this.#revealed)).observe(this.element);
    this.#board.onpointerdown = ({ target, pointerId }) => {
      const pitch = /** @type {HTMLElement} */ (target).dataset.pitch;
      if (pitch) this.#press(pointerId, Number(pitch));
    };
    for (const ending of /** @type {const} */ (["pointerup", "pointercancel", "pointerout"])) {
      this.#board.addEventListener(ending, ({ pointerId }) => this.release(pointerId));
    }
  }

  /** Whole octaves around these. @param {number[]} pitches */
  span(pitches) {
    const low = Math.max(12 * Math.floor(Math.min(48, ...new Set(pitches)) / 12), 21);
    const high = Math.min(12 * Math.ceil(Math.max(72, ...new Set(pitches)) / 12), 108);
    this.#keys.clear();
    for (let pitch = low; pitch <= high; pitch++) {
      const name = keyName(pitch, prefs.naming) + (Math.floor(pitch / 12) - 1);
      const key = h("div", BLACK.has(pitch % 12) ? "black" : "white", pitch % 12 === 0 && name);
      key.dataset.pitch = String(pitch);
      this.#keys.set(pitch, key);
    }
    fill(this.#board, ...this.#keys.values());
    this.#board.style.setProperty("--whites", String(this.#board.querySelectorAll(".white").length));
  }

  /** @param {Map<number, number | null>} hues of the keys to light */
  light(hues) {
    for (const [pitch, key] of this.#keys) {
      const state = String(hues.get(pitch) ?? "");
      if ((key.dataset.hue ?? "") !== state) key.dataset.hue = state;
    }
  }

  /** Where the keyboard is wider than the screen, brings these keys into view. @param {number[]} pitches */
  reveal(pitches) {
    this.#revealed = pitches;
    const places = pitches.flatMap((pitch) => this.#keys.get(pitch)?.offsetLeft ?? []);
    const [left, right] = [Math.min(...places), Math.max(...places) + 30];
    const { scrollLeft, clientWidth } = this.element;
    if (!places.length || (left >= scrollLeft && right <= scrollLeft + clientWidth)) return;
    this.element.scrollTo({
      left: Math.max((left + right - clientWidth) / 2, right - clientWidth),
      behavior: "smooth",
    });
  }

  /** @param {number} pitch @param {boolean} isDown */
  depress(pitch, isDown) {
    this.#keys.get(pitch)?.classList.toggle("down", isDown);
  }

  /** The home row is the white keys; Z and X change the octave. @param {KeyboardEvent} event @returns whether it was one of them */
  type({ code, repeat }) {
    const shift = { KeyZ: -12, KeyX: 12 }[code];
    if (shift) this.#typedFrom = Math.max(24, Math.min(this.#typedFrom + shift, 96));
    else if (TYPED.includes(code) && !repeat) this.#press(code, this.#typedFrom + TYPED.indexOf(code));
    return Boolean(shift) || TYPED.includes(code);
  }

  /** @param {number | string} holder */
  release(holder) {
    const pitch = this.#held.get(holder);
    this.#held.delete(holder);
    if (pitch !== undefined) this.#onkey(pitch, 0);
  }

  /** @param {number | string} holder @param {number} pitch */
  #press(holder, pitch) {
    this.release(holder);
    this.#held.set(holder, pitch);
    this.#onkey(pitch, VELOCITY);
  }
}
