// Where notes go and come from: the built-in piano, and MIDI instruments. Times are the audio clock's.
import { Piano } from "./piano.js";

const [NOTE_OFF, NOTE_ON, CONTROLLER, SUSTAIN_PEDAL] = [0x80, 0x90, 0xb0, 64];
const MIDI_AHEAD_MS = 30; // what is sent cannot be taken back, so it is sent late
const ECHO_SEC = 0.4; // within which the microphone hears what was played here

/** Linux has a port that leads nowhere. @param {MIDIPort} port */
const isInstrument = ({ state, name }) => state === "connected" && !/midi through/i.test(name ?? "");

/** An iPhone on silent plays only what says that it is music. @param {"playback" | "play-and-record"} type */
export function useAudioAs(type) {
  if ("audioSession" in navigator) Object.assign(/** @type {object} */ (navigator.audioSession), { type });
}

class Instruments {
  audio = new AudioContext({ latencyHint: "interactive" });
  piano = new Piano(this.audio);
  /** @type {MIDIAccess | null} */
  #midi = null;
  /** @type {MIDIOutput | null} Plays in place of the built-in piano. */
  #output = null;
  /** @type {Set<{timer: number, pitch: number, isOff: boolean}>} */
  #unsent = new Set();
  /** @type {(pitch: number, velocity: number, seconds: number) => void} Velocity 0 is a release. */
  onkey = () => {};
  /** @type {(isDown: boolean) => void} */
  onpedal = () => {};
  /** @type {{pitch: number, at: number}[]} */
  #played = [];
  canConnect = "requestMIDIAccess" in navigator;

  get now() {
    return this.audio.currentTime;
  }

  get inputs() {
    return [...(this.#midi?.inputs.values() ?? [])].filter(isInstrument);
  }

  get outputs() {
    return [...(this.#midi?.outputs.values() ?? [])].filter(isInstrument);
  }

  /** The pitches that this page has just begun to sound. */
  get justStruck() {
    return this.#played.filter(({ at }) => at <= this.now && at > this.now - ECHO_SEC).map(({ pitch }) => pitch);
  }

  get output() {
    return this.#output;
  }

  set output(port) {
    this.hush();
    this.#output = port;
  }

  /** Browsers let sound start only from a tap or a key. */
  wake() {
    if (this.audio.state !== "running") this.audio.resume();
  }

  /** Asks for MIDI. If it is refused there is still the keyboard on the screen. */
  async connect() {
    if (this.#midi || !this.canConnect) return;
    this.#midi = await navigator.requestMIDIAccess().catch(() => null);
    if (this.#midi) this.#midi.onstatechange = () => this.#plugIn();
    this.#plugIn();
  }

  /** @param {number} pitch @param {number} velocity @param {number} at @param {number} seconds */
  play(pitch, velocity, at, seconds, { volume = 1, isHeld = false } = {}) {
    if (pitch < 0 || pitch > 127) return;
    this.#played = [...this.#played.filter((note) => note.at > this.now - ECHO_SEC), { pitch, at }];
    if (this.#output) {
      this.#send([NOTE_ON, pitch, Math.ceil(velocity * volume)], at);
      this.#send([NOTE_OFF, pitch, 0], at + Math.max(seconds - 0.01, 0.02)); // before the same key is struck again
    } else this.piano[isHeld ? "hold" : "strike"](pitch, velocity, at, volume ** 2)(at + seconds);
  }

  hush() {
    this.piano.hush();
    for (const { timer, pitch, isOff } of this.#unsent) {
      clearTimeout(timer);
      if (isOff) this.#output?.send([NOTE_OFF, pitch, 0], performance.now() + MIDI_AHEAD_MS);
    }
    this.#unsent.clear();
  }

  /** @param {number[]} message @param {number} at */
  #send(message, at) {
    const waitMs = 1000 * (at - this.now);
    const due = performance.now() + waitMs;
    const send = () => {
      this.#unsent.delete(entry);
      this.#output?.send(message, due);
    };
    const entry = {
      timer: setTimeout(send, waitMs - MIDI_AHEAD_MS),
      pitch: message[1],
      isOff: message[0] === NOTE_OFF,
    };
    this.#unsent.add(entry);
  }

  #plugIn() {
    if (this.#output?.state === "disconnected") this.#output = null;
    for (const input of this.inputs) {
      input.onmidimessage = ({ data, timeStamp }) => {
        const [status, key, value] = data ?? [];
        const kind = status & 0xf0;
        if (kind === NOTE_ON || kind === NOTE_OFF) this.onkey(key, kind === NOTE_ON ? value : 0, timeStamp / 1000);
        else if (kind === CONTROLLER && key === SUSTAIN_PEDAL) this.onpedal(value >= 64);
      };
    }
    dispatchEvent(new Event("inputchange"));
  }
}

/** @type {Instruments | undefined} */
let shared;

/** There is one set for the page, made when first needed. */
export function instruments() {
  if (!shared) useAudioAs("playback");
  shared ??= new Instruments();
  return shared;
}
