// A worker that makes JPEGs. On the page's own thread, `toBlob` waits for an idle time that a live view never has.
const canvas = new OffscreenCanvas(1, 1);

/** @param {MessageEvent<{picture: ImageBitmap, quality: number}>} event */
self.onmessage = async ({ data: { picture, quality }, ports: [reply] }) => {
  Object.assign(canvas, { width: picture.width, height: picture.height });
  canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(picture);
  reply.postMessage(await canvas.convertToBlob({ type: "image/jpeg", quality }));
};
