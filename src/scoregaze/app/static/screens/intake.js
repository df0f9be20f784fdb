// Ways to bring files in: the file chooser, dropping, and the camera.

import { button, fill, h, panel } from "../core/dom.js";
import { grab, jpegOf, openCamera } from "../view/camera.js";

const MIDI_NAME = /\.(midi?|rmi|kar|smf|musicxml|mxl|xml|mei|krn|kern|abc)$/i; // a score file stands in for a MIDI file
const HEAD_BYTES = 1024;
const STILL_WIDTH_PX = 3840;

/** @param {File} file */
export const isRecording = ({ type, name }) => /^(audio|video)\//.test(type) && !MIDI_NAME.test(name);

/** Tells them apart as the server does, by their first bytes, since endings lie. @param {File[]} files */
export async function sortedByKind(files) {
  const openings = await Promise.all(
    files.map((file) =>
      file
        .slice(0, HEAD_BYTES)
        .text()
        .catch(() => ""),
    ),
  );
  const archives = files.filter((file, at) => openings[at].startsWith("PK") && !MIDI_NAME.test(file.name));
  const isMidi = (/** @type {File} */ file, /** @type {number} */ at) =>
    openings[at].includes("MThd\0\0\0") || MIDI_NAME.test(file.name);
  const midis = files.filter((file, at) => isMidi(file, at) && !archives.includes(file));
  // Cameras and scanners number their files in order, and a browser may hand them over in any.
  const pictures = files
    .filter((file) => !midis.includes(file) && !archives.includes(file))
    .sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  return { midis, pictures, archives };
}

/** @param {(files: File[]) => unknown} take @param {Partial<HTMLInputElement>} [options] */
export function chooseFiles(take, options = {}, fromCamera = false) {
  const input = h("input", {
    type: "file",
    multiple: true,
    ...options,
    onchange: () => take([...(input.files ?? [])]),
  });
  if (fromCamera) input.setAttribute("capture", "environment");
  input.click();
}

/** Files may be dropped anywhere on the element. @param {HTMLElement} element @param {(files: File[]) => unknown} take */
export function acceptDrops(element, take) {
  element.ondragover = (event) => {
    event.preventDefault();
    element.classList.add("dropping");
  };
  element.ondragleave = () => element.classList.remove("dropping");
  element.ondrop = (event) => {
    event.preventDefault();
    element.classList.remove("dropping");
    if (event.dataTransfer?.files.length) take([...event.dataTransfer.files]);
  };
}

/** @param {(photo: File) => Promise<{text: string, isGood: boolean}>} take says what became of the photo */
export async function takePhotos(take) {
  // A phone's own camera app focuses better and gives more pixels than a video frame.
  if (matchMedia("(pointer: coarse)").matches) {
    return chooseFiles(([photo]) => photo && take(photo), { accept: "image/*", multiple: false }, true);
  }
  const { video, close } = await openCamera(STILL_WIDTH_PX);
  const verdict = h("p", { className: "prompt", role: "status" }, "Fill the picture with one page, or an open book.");
  async function shoot() {
    const name = `Photo ${new Date().toLocaleTimeString()}.jpg`;
    fill(verdict, "Reading…").className = "prompt";
    const { text, isGood } = await take(new File([await jpegOf(grab(video, h("canvas")), 0.93)], name));
    fill(verdict, text).className = `prompt ${isGood ? "good" : "bad"}`;
  }
  const actions = h(
    "div",
    "actions",
    verdict,
    button("Done", () => dialog.close()),
    button("Take photo", shoot, "primary", "camera"),
  );
  const dialog = panel("Take photos", video, actions);
  dialog.classList.add("wide");
  dialog.addEventListener("close", close);
  video.play();
}
