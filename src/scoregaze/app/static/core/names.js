// What notes, bars and staves are called.

/** @typedef {"letters" | "solfege" | "german"} Naming */

export const LETTERS = "CDEFGAB";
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

/** @param {number} staff @param {number} staves */
export function staffName(staff, staves) {
  if (staff < 0) return "Parts not printed";
  return staves === 2 ? ["Right hand", "Left hand"][staff] : `Staff ${staff + 1}`;
}
