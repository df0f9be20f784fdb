// Starts an exported file, which carries its piece and has no server.
import { reportFailures } from "./dom.js";
import { Practice } from "./practice.js";

/** @type {Piece} */
const piece = JSON.parse(document.getElementById("piece")?.textContent ?? "");

reportFailures();
document.body.append(new Practice(piece, { save: async (changes) => Object.assign(piece, changes) }).element);
