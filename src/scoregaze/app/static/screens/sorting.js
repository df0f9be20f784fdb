// Decides which piece the given files belong to, so that none takes another's place unasked.
import * as api from "../core/api.js";
import { confirmFirst, toast } from "../core/dom.js";
import { isRecording, sortedByKind } from "./intake.js";

/**
 * @typedef {object} Ways
 * @property {(piece: Piece | null, files: File[]) => unknown} add to a piece, or to a new one
 * @property {() => Promise<unknown>} showAll
 * @property {(id: string) => Promise<unknown>} open
 */

/** @param {Piece | null} piece the open one @param {File[]} files @param {Ways} ways */
export async function sortOut(piece, files, { add, showAll, open }) {
  const { midis, pictures, archives } = await sortedByKind(files);
  const unpacked = [];
  for (const archive of archives) unpacked.push(...(await api.unpack(archive)));
  if (unpacked.length) await (unpacked.length === 1 ? open(unpacked[0]) : showAll());
  if (unpacked.length > 1) toast(`Opened ${unpacked.length} pieces.`);
  if (!midis.length && !pictures.length) return;
  if (midis.length > 1) {
    toast(`Sorting the pages into ${midis.length} pieces…`);
    const { made, refusals } = await makePieces(midis, pictures);
    await showAll();
    return toast([`Added ${made} piece${made === 1 ? "" : "s"}.`, ...refusals].join(" "), refusals.length > 0);
  }
  const inOrder = [...midis, ...pictures.toSorted((a, b) => Number(isRecording(a)) - Number(isRecording(b)))];
  if (!piece?.midi || !midis.length) return add(piece, inOrder);
  confirmFirst(
    "Is this another piece?",
    `“${piece.title}” already has a file, ${piece.midi.name}. You have brought ${midis[0].name}.`,
    ["Replace the file", "", () => add(piece, inOrder)],
    ["Open as a new piece", "primary", () => add(null, inOrder)],
  );
}

/** A piece for each MIDI file. A picture joins those whose music it shows, or else the first. @param {File[]} midis @param {File[]} pictures */
async function makePieces(midis, pictures) {
  /** @type {string[][]} */
  const [ids, refusals] = [[], []];
  const refuse = (/** @type {Error} */ error) => refusals.push(`${error.message}.`);
  for (const midi of midis) {
    const { id } = await api.create();
    await api.addFile(id, midi).then(() => ids.push(id), refuse);
  }
  /** @param {File} picture */
  async function place(picture) {
    const fitting = [];
    for (const id of ids) if (await api.matches(id, picture)) fitting.push(id);
    if (!ids.length) ids.push((await api.create()).id);
    for (const id of fitting.length ? fitting : [ids[0]]) await api.addFile(id, picture);
  }
  for (const picture of pictures) await place(picture).catch(refuse);
  return { made: ids.length, refusals };
}
