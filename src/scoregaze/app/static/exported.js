// Starts an exported file, which carries its piece and has no server. The pupil's loops are kept in the browser.
import { reportFailures } from "./core/dom.js";
import { readStored, writeStored } from "./core/prefs.js";
import { Practice } from "./screens/practice.js";
import { hear } from "./screens/recordings.js";

/** @type {Piece} */
const piece = JSON.parse(document.getElementById("piece")?.textContent ?? "");

const images = document.querySelectorAll("img");
for (const sheet of piece.pages.flatMap((page) => page.flat)) sheet.image = images[Number(sheet.image.slice(1))].src;

// Loops are times in the MIDI file, so they hold for any file that is sent with it.
const [KEY, PLAYED_KEY] = ["loops", "played"].map((kind) => `scoregaze.${kind}.${piece.midi?.id}`);
const MOST_PERFORMANCES = 100;

/** @returns {{added: Loop[], forgotten: Loop[]}} as against the loops that came with the file */
const stored = () => ({ added: [], forgotten: [], ...readStored(KEY) });

/** @type {KeptPerformance[]} */
let played = Object.values(readStored(PLAYED_KEY));
/** @type {Performances} */
const performances = {
  list: async () => played,
  add(performance) {
    played = [performance, ...played].slice(0, MOST_PERFORMANCES);
    writeStored(PLAYED_KEY, played);
  },
};

/** Takes out one loop like this, and says whether there was one. @param {Loop[]} loops @param {Loop} loop */
function takeOut(loops, { name, start, end }) {
  const index = loops.findIndex((one) => one.name === name && one.start === start && one.end === end);
  return index >= 0 && Boolean(loops.splice(index, 1));
}

function withOwnLoops() {
  const [{ added, forgotten }, loops] = [stored(), [...piece.loops]];
  for (const loop of forgotten) takeOut(loops, loop);
  return { ...piece, loops: [...loops, ...added] };
}

/** What is stored is read again for each change, since another tab may have changed it. @param {Change} change */
async function save([kind, what]) {
  const { added, forgotten } = stored();
  const removals = [];
  if (kind === "removals" && "loop" in what) {
    if (!takeOut(added, what.loop)) forgotten.push(what.loop);
    removals.push({ id: JSON.stringify(what.loop), name: `Loop “${what.loop.name}”` });
  } else if (kind === "loops") added.push(what);
  else if (kind === "undo" && !takeOut(forgotten, JSON.parse(what.id))) added.push(JSON.parse(what.id));
  if (!writeStored(KEY, { added, forgotten }))
    throw new Error("This browser lets a page that is opened from a file keep nothing.");
  return { ...withOwnLoops(), removals };
}

reportFailures();
const screen = new Practice(withOwnLoops(), { save, performances });
document.body.replaceChildren(screen.element);
if (piece.recordings.length) hear(screen, piece.recordings[0]);
