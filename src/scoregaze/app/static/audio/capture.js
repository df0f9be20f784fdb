// Runs on the audio thread, and hands the microphone's sound to the page as 16-bit samples.
const BLOCK_SAMPLES = 1024;

class Capture extends AudioWorkletProcessor {
  #block = new Int16Array(BLOCK_SAMPLES);
  #filled = 0;

  /** @param {Float32Array[][]} inputs */
  process([[samples]]) {
    for (const sample of samples ?? []) {
      this.#block[this.#filled++] = 32767 * Math.max(-1, Math.min(sample, 1));
      if (this.#filled < BLOCK_SAMPLES) continue;
      this.port.postMessage(this.#block);
      this.#filled = 0;
    }
    return true;
  }
}

registerProcessor("capture", Capture);
