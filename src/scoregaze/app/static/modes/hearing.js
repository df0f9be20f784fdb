// The microphone's button and level, and what it has to say. The server does the listening.
import { instruments } from "../audio/instruments.js";
import { capture } from "../audio/microphone.js";
import * as api from "../core/api.js";
import { fill, h, iconButton, toast } from "../core/dom.js";
import { keyName } from "../core/names.js";
import { clamp } from "../core/numbers.js";
import { prefs, setPrefs } from "../core/prefs.js";

const LEVELS_DB = { least: -65, most: -12 };
const LEVEL_FALL = 0.03; // of the meter, with each answer
const IN_TUNE_CENTS = 10;
const TUNER_HOLD_MS = 500;
const SILENT_DB = -90;
const SILENT_MS = 3000;
const MOST_WAITING_BLOCKS = 200;
const MOST_AWAITED_BLOCKS = 12; // in a request, so that after a delay the next chord is not heard before it is due

/**
 * @typedef {object} Hearer What a mode does with the microphone.
 * @property {() => Expected} expected asked for once after each `restart`
 * @property {() => Awaiting} awaited asked for with each block of sound
 * @property {(heard: Heard) => void} hear
 * @property {() => boolean} showsTuning
 */

export class Hearing {
  #session;
  #hearer;
  /** @type {AbortController | null} */
  #open = null;
  /** @type {Int16Array<ArrayBuffer>[]} */
  #blocks = [];
  /** @type {Promise<string> | null} The server's listener. */
  #listener = null;
  #isSending = false;
  #level = 0;
  #tunedAtMs = 0;
  #soundedAtMs = 0;
  #button = iconButton("microphone", "Listen by microphone", () => this.toggle(), "microphone");
  #says = h("p", { className: "hearing", role: "status", hidden: true });
  element = h("div", "ear", this.#button, this.#says);

  /** @param {import("../core/session.js").Session} session @param {Hearer} hearer in the print's key, however that is transposed */
  constructor(session, hearer) {
    this.#session = session;
    this.#hearer = hearer;
    this.element.hidden = !session.piece.id; // an exported file has no server
    this.#button.ariaPressed = "false";
    if (session.piece.id && prefs.microphone) this.#start();
  }

  get isOn() {
    return this.#open !== null;
  }

  toggle() {
    if (this.isOn) this.close();
    else this.#start();
    setPrefs({ microphone: this.isOn });
    dispatchEvent(new Event("inputchange"));
  }

  /** What is expected has changed. */
  restart() {
    this.#listener?.then(api.closeListener).catch(() => {});
    [this.#listener, this.#blocks] = [null, []];
  }

  close() {
    this.#open?.abort();
    this.#open = null;
    this.restart();
    this.#says.hidden = true;
    this.#button.ariaPressed = "false";
    this.#button.style.removeProperty("--level");
  }

  #start() {
    const open = new AbortController();
    this.#open = open;
    this.#soundedAtMs = 0;
    this.#button.ariaPressed = "true";
    capture((block) => this.#take(block), open.signal).catch((error) => this.#open === open && this.#fail(error));
  }

  /** @param {Error} error */
  #fail(error) {
    if (this.isOn) this.toggle();
    toast(error.message, true);
  }

  /** One request at a time, with all the sound that has come since the last. @param {Int16Array<ArrayBuffer>} block */
  async #take(block) {
    this.#blocks = [...this.#blocks.slice(-MOST_WAITING_BLOCKS), block];
    if (this.#isSending || !this.isOn) return;
    this.#isSending = true;
    const { piece, memory } = this.#session;
    const moved = (/** @type {number[]} */ pitches = [], way = 1) =>
      pitches.map((pitch) => pitch + way * memory.semitones);
    if (!this.#listener) {
      const { notes = [], ...rest } = this.#hearer.expected();
      const sounded = notes.map(([start, end, pitch, part]) => [
        start,
        end,
        clamp(pitch + memory.semitones, 0, 127),
        part,
      ]);
      this.#listener = api.openListener(piece.id, instruments().audio.sampleRate, { ...rest, notes: sounded });
    }
    const listener = this.#listener;
    try {
      const id = await listener;
      const { due, allowed } = this.#hearer.awaited();
      const pitches = { due: moved(due), allowed: moved(allowed), ignore: instruments().justStruck };
      const heard = await api.listen(id, this.#blocks.splice(0, due ? MOST_AWAITED_BLOCKS : Infinity), pitches);
      if (listener !== this.#listener) return;
      this.#show(heard);
      const marks = heard.marks.map(({ time, right, missed, wrong }) => ({
        time,
        right: moved(right, -1),
        missed: moved(missed, -1),
        wrong: moved(wrong, -1),
      }));
      this.#hearer.hear({ ...heard, marks });
    } catch (error) {
      if (listener !== this.#listener) return;
      // The server forgets a listener while the device sleeps.
      if (api.isNotFound(error) && (await listener.catch(() => null))) this.restart();
      else this.#fail(/** @type {Error} */ (error));
    } finally {
      this.#isSending = false;
    }
  }

  /** @param {Heard} heard */
  #show({ level, lost, pitch, cents }) {
    const now = performance.now();
    const share = clamp((level - LEVELS_DB.least) / (LEVELS_DB.most - LEVELS_DB.least), 0, 1);
    this.#level = Math.max(share, this.#level - LEVEL_FALL);
    this.#button.style.setProperty("--level", this.#level.toFixed(2));
    if (level > SILENT_DB || !this.#soundedAtMs) this.#soundedAtMs = now;
    if (now - this.#soundedAtMs > SILENT_MS) this.#say("The microphone hears nothing. Is it muted?", "bad");
    else if (lost) this.#say("Lost the place. Play on from the start of any bar.", "bad");
    else if (pitch !== null && cents !== null && this.#hearer.showsTuning()) {
      const isInTune = Math.abs(cents) <= IN_TUNE_CENTS;
      const off = `${5 * Math.round(Math.abs(cents) / 5)} cents ${cents > 0 ? "sharp" : "flat"}`;
      this.#say(`${keyName(pitch, prefs.naming)}: ${isInTune ? "in tune" : off}`, isInTune ? "tuner good" : "tuner");
      this.#says.style.setProperty("--cents", String(cents));
      this.#tunedAtMs = now;
    } else if (now - this.#tunedAtMs > TUNER_HOLD_MS) this.#says.hidden = true;
  }

  /** @param {string} text @param {string} tone */
  #say(text, tone) {
    if (this.#says.textContent !== text) fill(this.#says, text);
    Object.assign(this.#says, { className: `hearing ${tone}`, hidden: false });
  }
}
