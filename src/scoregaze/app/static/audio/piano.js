// A piano and a sound that holds, in a small room, and a metronome. Times are the audio clock's.
import { hertz, struckString } from "./strings.js";

const SEMITONES_A_SAMPLE = 3;
const SAMPLE_RATE = 32000;
const MOST_VOICES = 64;
const HELD_PARTIALS = [0, 1, 0.5, 0.36, 0.16, 0.12, 0.06, 0.04, 0.02];
const [HELD_LEVEL, SWELL_SEC] = [0.2, 0.018];
const BREATH_SEC = 0.04; // so that a repeated note is heard again
const ROOM_SEC = 1.3;
const ROOM_LEVEL = 0.2;

/** @typedef {{source: AudioScheduledSourceNode, level: GainNode, at: number, dampSec: number}} Voice */

export class Piano {
  /** @type {Map<number, AudioBuffer>} */
  #strings = new Map();
  /** @type {Set<Voice>} */
  #voices = new Set();
  #bus;
  #reed;

  /** @param {BaseAudioContext} audio */
  constructor(audio) {
    this.audio = audio;
    this.#reed = new PeriodicWave(audio, { imag: HELD_PARTIALS });
    this.#bus = new GainNode(audio);
    const limiter = new DynamicsCompressorNode(audio, { threshold: -9, knee: 6, ratio: 12, attack: 0.002 });
    const room = new ConvolverNode(audio, { buffer: roomEcho(audio.sampleRate) });
    this.#bus.connect(limiter).connect(audio.destination);
    this.#bus
      .connect(room)
      .connect(new GainNode(audio, { gain: ROOM_LEVEL }))
      .connect(limiter);
  }

  /** Computes these strings ahead of need, one at a time so that the page stays lively. @param {Iterable<number>} pitches */
  async tune(pitches) {
    for (const pitch of new Set(pitches)) {
      if (this.#strings.has(sampledPitch(pitch))) continue;
      await new Promise((resolve) => setTimeout(resolve));
      this.#string(sampledPitch(pitch));
    }
  }

  /** @param {number} pitch @param {number} velocity @param {number} at @returns {(at: number) => void} lets the key go */
  strike(pitch, velocity, at, volume = 1) {
    const { audio } = this;
    const [sampled, force] = [sampledPitch(pitch), velocity / 127];
    const source = new AudioBufferSourceNode(audio, {
      buffer: this.#string(sampled),
      playbackRate: 2 ** ((pitch - sampled) / 12),
    });
    const brightness = Math.min(1.5 * hertz(pitch) + 500 + 8000 * force ** 2.5, audio.sampleRate / 2);
    const level = new GainNode(audio, { gain: volume * (0.03 + force ** 1.7) });
    source
      .connect(new BiquadFilterNode(audio, { frequency: brightness, Q: -4 }))
      .connect(level)
      .connect(new StereoPannerNode(audio, { pan: (pitch - 64) / 90 }))
      .connect(this.#bus);
    const voice = this.#start({ source, level, at, dampSec: pitch > 88 ? 0.3 : 0.11 - pitch / 1500 }); // the top has no dampers
    return (when) => this.#damp(voice, when);
  }

  /** For voices, strings and winds. @param {number} pitch @param {number} velocity @param {number} at @returns {(at: number) => void} ends it */
  hold(pitch, velocity, at, volume = 1) {
    const { audio } = this;
    const source = new OscillatorNode(audio, { frequency: hertz(pitch), periodicWave: this.#reed });
    const level = new GainNode(audio, { gain: 0 });
    level.gain.setTargetAtTime(volume * HELD_LEVEL * (0.1 + velocity / 127), at, SWELL_SEC);
    source
      .connect(
        new BiquadFilterNode(audio, { frequency: Math.min(1400 + 1.5 * hertz(pitch), audio.sampleRate / 2), Q: -3 }),
      )
      .connect(level)
      .connect(this.#bus);
    const voice = this.#start({ source, level, at, dampSec: 0.03 });
    return (when) => this.#damp(voice, Math.max(when - BREATH_SEC, (at + when) / 2));
  }

  /** @param {number} at @param {boolean} isDownbeat */
  click(at, isDownbeat) {
    const source = new OscillatorNode(this.audio, { frequency: isDownbeat ? 1760 : 1250 });
    const level = new GainNode(this.audio, { gain: isDownbeat ? 0.4 : 0.25 });
    source.connect(level).connect(this.audio.destination);
    this.#damp(this.#start({ source, level, at, dampSec: 0.012 }), at + 0.002);
  }

  hush() {
    for (const voice of this.#voices) this.#damp(voice, this.audio.currentTime);
    this.#voices.clear();
  }

  /** @param {Voice} voice */
  #start(voice) {
    voice.source.start(voice.at);
    voice.source.onended = () => this.#voices.delete(voice);
    this.#voices.add(voice);
    if (this.#voices.size > MOST_VOICES) {
      const [oldest] = this.#voices;
      this.#damp(oldest, voice.at);
      this.#voices.delete(oldest);
    }
    return voice;
  }

  /** @param {Voice} voice @param {number} when */
  #damp({ source, level, at, dampSec }, when) {
    level.gain.setTargetAtTime(0, when, dampSec);
    source.stop(when < at ? when : when + 7 * dampSec);
  }

  /** @param {number} pitch */
  #string(pitch) {
    let buffer = this.#strings.get(pitch);
    if (!buffer) {
      const samples = struckString(pitch, SAMPLE_RATE);
      buffer = new AudioBuffer({ length: samples.length, sampleRate: SAMPLE_RATE });
      buffer.copyToChannel(samples, 0);
      this.#strings.set(pitch, buffer);
    }
    return buffer;
  }
}

/** @param {number} pitch */
const sampledPitch = (pitch) => SEMITONES_A_SAMPLE * Math.round(pitch / SEMITONES_A_SAMPLE);

/** Noise that fades and darkens. @param {number} sampleRate */
function roomEcho(sampleRate) {
  const echo = new AudioBuffer({ length: Math.round(ROOM_SEC * sampleRate), numberOfChannels: 2, sampleRate });
  for (const channel of [0, 1]) {
    const samples = echo.getChannelData(channel);
    let smooth = 0;
    for (let at = Math.round(0.012 * sampleRate); at < samples.length; at++) {
      const age = at / samples.length;
      smooth += (0.5 - 0.42 * age) * (2 * Math.random() - 1 - smooth);
      samples[at] = smooth * Math.exp(-6.5 * age);
    }
  }
  return echo;
}
