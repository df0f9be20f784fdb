// A piece's recordings: to choose one to hear, add one, or record a take.
import { holdMicrophone } from "../audio/microphone.js";
import { RecordingPlayer } from "../audio/recording.js";
import * as api from "../core/api.js";
import { button, confirmFirst, download, fill, h, iconButton, panel, sentence, toast } from "../core/dom.js";
import { setPrefs } from "../core/prefs.js";
import { chooseFiles } from "./intake.js";

const TAKE_BITS_PER_SEC = 192_000;

/** @typedef {import("./practice.js").Practice} Practice */

/** @param {Recording} recording */
const titleOf = ({ name }) => name.replace(/\.m4a$/, "");

/** @param {Practice} screen @param {Recording | null} recording or the built-in piano */
export async function hear(screen, recording) {
  const { session } = screen;
  let player = null;
  if (recording) {
    const address = `pieces/${session.piece.id}/recordings/${recording.id}`;
    const times = recording.times ?? (await screen.busy("Finding the bars in the recording…", api.times(address)));
    const src = recording.sound ? blobAddress(recording.sound) : `/api/${address}/sound`;
    player = new RecordingPlayer(recording.id, src, times, () => session.music);
  }
  screen.enter("listen", () => Object.assign(session, { recording: player }));
}

/** A browser cannot seek in a long data URL. @param {string} dataUrl */
function blobAddress(dataUrl) {
  const bytes = Uint8Array.from(atob(dataUrl.slice(dataUrl.indexOf(",") + 1)), (letter) => letter.charCodeAt(0));
  return URL.createObjectURL(new Blob([bytes], { type: "audio/mp4" }));
}

/** @param {Practice} screen @param {File} file */
export async function addRecording(screen, file) {
  const { session } = screen;
  await screen.busy(`Listening to ${file.name}…`, session.save(["recordings", file]));
  await hear(screen, session.piece.recordings.find(({ id }) => id === session.piece.added) ?? null);
  toast("Tap a bar to hear the recording from there.");
}

/** Records until Stop is pressed or the piece is closed, while the page follows. @param {Practice} screen */
async function recordTake(screen) {
  const held = new AbortController();
  const stream = await holdMicrophone(held.signal).catch((error) => {
    held.abort();
    throw error;
  });
  const recorder = new MediaRecorder(stream, { audioBitsPerSecond: TAKE_BITS_PER_SEC });
  const stop = () => recorder.state !== "inactive" && recorder.stop();
  const sign = h("div", "take", button("Stop the take", stop, "danger", "record"));
  const when = new Date()
    .toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })
    .replaceAll(/[/:]/g, ".");
  recorder.ondataavailable = ({ data }) => {
    held.abort();
    sign.remove();
    const file = new File([data], `Take of ${when}.${data.type.match(/\/(\w+)/)?.[1] ?? "webm"}`, { type: data.type });
    addRecording(screen, file).catch((error) => offerTake(file, error));
  };
  screen.closed.addEventListener("abort", stop);
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal: held.signal });
  recorder.start();
  screen.element.firstElementChild?.after(sign);
  setPrefs({ microphone: true, wait: false });
  screen.enter("play");
}

/** A take exists nowhere else. @param {File} file @param {Error} error */
function offerTake(file, error) {
  const save = () => download(URL.createObjectURL(file), file.name);
  confirmFirst("The take was not kept", sentence(error.message), ["Save it as a file", "primary", save]);
}

/** @param {Practice} screen */
export function recordingsPanel(screen) {
  const { session } = screen;
  const list = h("div");
  /** @param {Recording | null} recording @returns {HTMLElement} */
  function entry(recording) {
    const isHeard = session.recording?.id === recording?.id;
    const choose = () => [dialog.close(), hear(screen, recording)];
    async function remove() {
      await session.remove({ recording: recording?.id ?? "" }, show);
      if (isHeard) await hear(screen, null);
      show();
    }
    const name = recording ? titleOf(recording) : "Built-in piano";
    const own = Object.assign(button(name, choose, "entry", isHeard ? "check" : "play"), {
      ariaPressed: String(isHeard),
    });
    return h("div", "row", own, recording?.id && iconButton("trash", `Remove ${name}`, remove));
  }
  const show = () => fill(list, entry(null), ...session.piece.recordings.map(entry));
  const add = () => chooseFiles(([file]) => file && [dialog.close(), addRecording(screen, file)], { multiple: false });
  const ways = [
    button("Add a file", add, "", "plus"),
    button("Record a take", () => [dialog.close(), recordTake(screen)], "primary", "record"),
  ];
  const dialog = panel("Recordings", show(), session.piece.id && h("div", "actions", ...ways));
}
