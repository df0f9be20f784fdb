// What notes and bars are called.

/** @typedef {"letters" | "solfege" | "german"} Naming */

export const LETTERS = "CDEFGAB";
const SEMITONES = [0, 2, 4, 5, 7, 9, 11];
const FIFTHS = [0, 2, 4, -1, 1, 3, 5];
const SYLLABLES = ["do", "re", "mi", "fa", "sol", "la", "si"];
/** @type {Record<string, string>} */
const SIGNS = { "": "", "#": "♯", "##": "♯♯", b: "♭", bb: "♭♭" };
/** @type {Record<string, string>} */
const GERMAN_EXCEPTIONS = { B: "H", Bb: "B", Bbb: "Heses", Eb: "Es", Ebb: "Eses", Ab: "As", Abb: "Ases" };
const KEYS = ["C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"];

/** "F#4" without its octave. @param {string} name */
export const spelling = (name) => name.replace(/-?\d+$/, "");

/** @param {string} name as printed, like "F#4" @param {Naming} naming */
export function noteName(name, naming) {
  const [letter, signs] = [name[0], spelling(name).slice(1)];
  if (naming === "german") {
    const endings = signs.replaceAll("b", "es").replaceAll("#", "is");
    return GERMAN_EXCEPTIONS[letter + signs] ?? letter.replace("B", "H") + endings;
  }
  return (naming === "solfege" ? SYLLABLES[LETTERS.indexOf(letter)] : letter) + SIGNS[signs];
}

/** @param {number} pitch @param {Naming} naming */
export const keyName = (pitch, naming) => noteName(KEYS[pitch % 12], naming);

/** @param {number | null} first @param {number | null} last */
export function barsName(first, last) {
  return first === last ? `Bar ${first ?? "?"}` : `Bars ${first ?? "?"}–${last ?? "?"}`;
}

/** The white keys from MIDI pitch 0, and the semitones by which it is altered. @param {string} name */
export function degreeOf(name) {
  const signs = spelling(name).slice(1);
  const octave = Number(name.slice(1 + signs.length)) + 1;
  return { degree: 7 * octave + LETTERS.indexOf(name[0]), alteration: signs.length * (signs[0] === "b" ? -1 : 1) };
}

/** @param {number} degree @param {number} alteration */
export const nameOf = (degree, alteration) =>
  LETTERS[degree % 7] + (alteration < 0 ? "b" : "#").repeat(Math.abs(alteration)) + (Math.floor(degree / 7) - 1);

/** By a key of so many sharps. @param {number} degree @param {number} sharps */
export const keyAlteration = (degree, sharps) => Math.floor((sharps + 5 - FIFTHS[degree % 7]) / 7);

/** @param {string} name */
export function pitchOf(name) {
  const { degree, alteration } = degreeOf(name);
  return 12 * Math.floor(degree / 7) + SEMITONES[degree % 7] + alteration;
}
