// The microphone. It is open only while something holds it.
import { instruments, useAudioAs } from "./instruments.js";

// What a browser does to make speech clear takes music apart.
const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false, voiceIsolation: false };
/** @type {Record<string, string>} */
const ADVICE = {
  NotAllowedError: "The microphone is blocked. Allow it in this page’s settings, beside the address, and try again.",
  NotFoundError: "No microphone was found. Plug one in and try again.",
  NotReadableError: "The microphone is in use. Close the other program and try again.",
};

/** @type {Promise<MediaStream> | null} */
let opened = null;
let holders = 0;
/** @type {Promise<void> | undefined} */
let worklet;

/** @param {AbortSignal} until @returns {Promise<MediaStream>} */
export function holdMicrophone(until) {
  useAudioAs("play-and-record");
  opened ??= navigator.mediaDevices.getUserMedia({ audio: RAW }).catch((error) => {
    throw new Error(ADVICE[error.name] ?? `The microphone cannot be opened (${error.message}).`);
  });
  holders++;
  until.addEventListener("abort", () => {
    if (--holders) return;
    opened?.then(stop, () => {});
    opened = null;
    useAudioAs("playback");
  });
  return opened;
}

/** @param {MediaStream} stream */
function stop(stream) {
  for (const track of stream.getTracks()) track.stop();
}

/** Rejects if the microphone fails, now or later. @param {(block: Int16Array<ArrayBuffer>) => void} take @param {AbortSignal} until */
export async function capture(take, until) {
  const { audio } = instruments();
  worklet ??= audio.audioWorklet.addModule("/audio/capture.js");
  const [mediaStream] = await Promise.all([holdMicrophone(until), worklet]);
  if (until.aborted) return;
  const source = new MediaStreamAudioSourceNode(audio, { mediaStream });
  const mono = /** @type {const} */ ({ numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
  const node = source.connect(new AudioWorkletNode(audio, "capture", mono));
  /** @type {AudioWorkletNode} */ (node).port.onmessage = ({ data }) => take(data);
  instruments().wake();
  await new Promise((resolve, reject) => {
    until.addEventListener("abort", () => resolve(source.disconnect()));
    mediaStream.getTracks()[0].addEventListener("ended", () => reject(new Error(ADVICE.NotFoundError)));
  });
}
