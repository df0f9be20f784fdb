// What this browser remembers of a piece: where it was left, and how it was set.
import { readStored, writeStored } from "./prefs.js";

export class Memory {
  /** @type {Home | null} */
  bar = null;
  /** @type {Home[] | null} Its first and last bar. */
  loop = null;
  tempo = 1;
  faster = false;
  semitones = 0;
  /** @type {Record<string, number>} By part, from 0 to 1. */
  volumes = {};
  /** @type {Record<string, boolean>} By part, whether its sound holds, where the user has chosen. */
  held = {};
  /** @type {string[] | null} The parts that the user plays, or null for all. */
  mine = null;
  #key;

  /** @param {Piece} piece */
  constructor(piece) {
    this.#key = `scoregaze.piece.${piece.id || piece.midi?.id}`;
    Object.assign(this, readStored(this.#key));
  }

  /** @param {Partial<Memory>} changes */
  set(changes) {
    Object.assign(this, changes);
    writeStored(this.#key, this);
  }

  /** A sound that two parts share is as loud as the louder. @param {string[]} parts */
  volumeOf(parts) {
    return Math.max(...parts.map((part) => (Object.hasOwn(this.volumes, part) ? this.volumes[part] : 1)));
  }
}
