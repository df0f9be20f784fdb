// Listen: tap a note to hear it, a bar to play from it, and drag over bars to loop them.

import { instruments } from "../audio/instruments.js";
import { fill, h, iconButton, toast } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { cheapest, clamp, firstIndex } from "../core/numbers.js";
import { prefs, setPrefs } from "../core/prefs.js";
import { loopControl, tempoControl } from "./controls.js";
import { soundControl } from "./mixer.js";

const TAPPED_SEC = { least: 0.6, most: 2 };
const TAPPED_VELOCITY = 80;
const LONGEST_NOTE_SEC = 16;

/** @implements {Mode} */
export class Listen {
  #session;
  #loop;
  #tempo;
  #sounds;
  /** @type {Span | null} */
  #playingLoop;
  #frame = 0;
  #unlight = 0;
  #listening = new AbortController();
  #playButton = iconButton("play", "Play", () => this.toggle(), "primary big");

  /** @param {import("../core/session.js").Session} session @param {() => void} chooseRecording */
  constructor(session, chooseRecording) {
    this.#session = session;
    this.#playingLoop = session.loop;
    this.#loop = loopControl(session);
    this.#tempo = tempoControl(session.playback);
    this.#sounds = soundControl(session);
    const metronome = iconButton("metronome", "Metronome", () => setPrefs({ metronome: !prefs.metronome }), "optional");
    const showMetronome = () => Object.assign(metronome, { ariaPressed: String(prefs.metronome) });
    addEventListener("prefs", showMetronome, { signal: this.#listening.signal });
    const rewind = iconButton("rewind", "To the beginning", () => this.#rewind(), "rewind");
    const sound = session.recording
      ? Object.assign(iconButton("record", "Recordings", chooseRecording), { ariaPressed: "true" })
      : this.#sounds;
    metronome.hidden = Boolean(session.recording);
    this.dock = h("div", "controls", rewind, this.#playButton, this.#tempo, showMetronome(), this.#loop, sound);
    session.playback.onround = () => session.memory.faster && session.playback.tempo < 1 && this.#tempo.nudge(1);
    session.playback.onend = () => {
      session.position = session.piece.begins;
      session.scene.cursor = null;
      this.#showState();
    };
  }

  toggle() {
    const { playback } = this.#session;
    if (!playback.isPlaying) return this.play();
    this.#session.position = playback.time;
    playback.stop();
    this.#showState();
  }

  play() {
    const { music, playback, loop, position } = this.#session;
    const again = loop ? music.route(loop) : [];
    const route = music.route({ start: position, end: loop?.end ?? Infinity });
    this.#playingLoop = loop;
    this.#session.stand.resume();
    try {
      playback.play(route.length ? route : music.route(loop ?? { start: 0, end: Infinity }), again);
    } catch (error) {
      toast(/** @type {Error} */ (error).message, true);
    }
    this.#showState();
  }

  /** @param {Hit} hit */
  tap({ head, bar }) {
    const session = this.#session;
    if (head && !session.playback.isPlaying) return this.#sound(head);
    if (!bar?.passes.length) return;
    const { loop } = session;
    // Of a repeated bar: the pass in the loop, or else the one nearest to where the music is.
    const looped = loop && bar.passes.find(({ start }) => start >= loop.start && start < loop.end);
    const now = session.playback.isPlaying ? session.playback.time : 0;
    if (loop && !looped) session.setLoop(null);
    session.position = (looped ?? cheapest(bar.passes, ({ start }) => Math.abs(start - now)) ?? bar.passes[0]).start;
    this.play();
  }

  /** @param {KeyboardEvent} event */
  key({ key }) {
    const session = this.#session;
    /** @type {Record<string, () => void>} */
    const actions = {
      " ": () => this.toggle(),
      Home: () => this.#rewind(),
      ",": () => this.#skip(-1),
      ".": () => this.#skip(1),
      "-": () => this.#tempo.nudge(-1),
      "+": () => this.#tempo.nudge(1),
      "=": () => this.#tempo.nudge(1),
      m: () => setPrefs({ metronome: !prefs.metronome }),
      l: () => {
        const pass = session.music.passAt(session.scene.cursor ?? session.position);
        session.setLoop(session.loop || !pass ? null : { start: pass.start, end: pass.end });
      },
    };
    actions[key]?.();
    return key in actions;
  }

  refresh() {
    const session = this.#session;
    for (const control of [this.#loop, this.#tempo, this.#sounds]) control.show();
    if (session.loop === this.#playingLoop) return;
    if (!session.loop && session.playback.isPlaying) session.position = session.playback.time;
    if (session.loop || session.playback.isPlaying) this.play();
    this.#playingLoop = session.loop;
  }

  moved() {
    this.#seek(this.#session.position);
  }

  pause() {
    if (this.#session.playback.isPlaying) this.toggle();
  }

  leave() {
    const { playback, scene } = this.#session;
    this.pause();
    playback.onend = () => {};
    clearTimeout(this.#unlight);
    scene.lit.clear();
    this.#listening.abort();
  }

  #rewind() {
    this.#seek(this.#session.loop?.start ?? this.#session.piece.begins);
  }

  /** @param {number} bars */
  #skip(bars) {
    const { music, scene, position } = this.#session;
    const here = music.placeAt(scene.cursor ?? position);
    this.#seek(music.passes[clamp(here + bars, 0, music.passes.length - 1)]?.start ?? 0);
  }

  /** @param {number} time */
  #seek(time) {
    const session = this.#session;
    session.position = Math.max(time, session.music.passes[0]?.start ?? 0);
    session.stand.resume();
    if (session.playback.isPlaying) this.play();
    else session.follow(session.position);
    session.redraw();
  }

  /** @param {Head} head */
  #sound(head) {
    const { scene, keyboard } = this.#session;
    const [start, end] = head.plays[0] ?? [0, 0];
    const seconds = clamp(end - start, TAPPED_SEC.least, TAPPED_SEC.most);
    const [pitch, isHeld] = [head.sounds + this.#session.memory.semitones, this.#session.isHeld(head.parts[0])];
    instruments().play(pitch, TAPPED_VELOCITY, instruments().now, seconds, { isHeld });
    const light = (/** @type {Head[]} */ heads) => {
      scene.lit = new Map(heads.map((one) => [one.key, "due"]));
      keyboard.light(new Map(heads.map((one) => [pitch, one.hue])));
      this.#session.redraw();
    };
    light([head]);
    keyboard.reveal([pitch]);
    clearTimeout(this.#unlight);
    this.#unlight = setTimeout(() => light([]), 1000 * seconds);
  }

  #showState() {
    const { playback, scene, keyboard } = this.#session;
    scene.sounding = playback.isPlaying;
    this.#playButton.title = this.#playButton.ariaLabel = playback.isPlaying ? "Pause" : "Play";
    fill(this.#playButton, icon(playback.isPlaying ? "pause" : "play"));
    cancelAnimationFrame(this.#frame);
    if (playback.isPlaying) this.#frame = requestAnimationFrame(() => this.#animate());
    else keyboard.light(new Map());
    this.#session.redraw();
  }

  #animate() {
    const session = this.#session;
    const { time } = session.playback;
    session.follow(time);
    session.stage.draw();
    if (prefs.keyboard) {
      const { sounds } = session.music;
      const [first, stop] = [time - LONGEST_NOTE_SEC, time].map((edge) =>
        firstIndex(sounds, ({ start }) => start > edge),
      );
      const held = sounds.slice(first, stop).filter(({ end }) => end > time + 0.03);
      session.keyboard.light(new Map(held.map(({ pitch, hue }) => [pitch + session.memory.semitones, hue])));
    }
    this.#frame = requestAnimationFrame(() => this.#animate());
  }
}
