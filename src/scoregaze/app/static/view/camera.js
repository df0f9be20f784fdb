// The device's camera.
import { h, toast } from "../core/dom.js";

const STOPPED = "The camera has stopped. Check that it is plugged in and allowed, then close it and open it again.";
/** @type {Record<string, string>} */
const REFUSALS = {
  NotAllowedError: "The camera is blocked. Allow it in the browser’s settings for this page.",
  NotFoundError: "This device has no camera. Start “scoregaze serve --lan” to use a phone’s.",
  NotReadableError: "Another program is using the camera. Close that one and try again.",
};

/** The rear camera if there is one, playing in a video element. @param {number} widthPx wished for */
export async function openCamera(widthPx) {
  const wish = { facingMode: "environment", width: { ideal: widthPx }, height: { ideal: (widthPx * 9) / 16 } };
  const stream = await navigator.mediaDevices.getUserMedia({ video: wish }).catch((error) => {
    throw new Error(REFUSALS[error.name] ?? `The camera cannot be opened (${error.message}).`);
  });
  const video = h("video", { srcObject: stream, muted: true, playsInline: true });
  await video.play();
  const close = () => {
    for (const track of stream.getTracks()) track.stop();
  };
  stream.getTracks()[0].addEventListener("ended", () => toast(STOPPED, true));
  return { video, close };
}

/** The present frame. @param {HTMLVideoElement} video @param {HTMLCanvasElement} canvas */
export function grab(video, canvas, longSidePx = Infinity) {
  const scale = Math.min(longSidePx / Math.max(video.videoWidth, video.videoHeight), 1);
  const [width, height] = [Math.round(video.videoWidth * scale), Math.round(video.videoHeight * scale)];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d", { alpha: false })?.drawImage(video, 0, 0, width, height);
  return canvas;
}

/** @type {Worker | undefined} */
let encoder;

/** @param {HTMLCanvasElement} canvas @param {number} quality @returns {Promise<Blob>} */
export async function jpegOf(canvas, quality) {
  const [picture, { port1, port2 }] = [await createImageBitmap(canvas), new MessageChannel()];
  encoder ??= new Worker("view/encoder.js");
  const { promise, resolve, reject } = Promise.withResolvers();
  port1.onmessage = ({ data }) => [port1.close(), resolve(data)];
  encoder.onerror = () => reject(new Error("The camera’s picture cannot be sent. Reload the page and try again."));
  encoder.postMessage({ picture, quality }, [picture, port2]);
  return promise;
}
