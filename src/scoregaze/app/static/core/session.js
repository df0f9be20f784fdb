// One open piece: what the modes share.
import { instruments } from "../audio/instruments.js";
import { Player } from "../audio/player.js";
import { Keyboard } from "../view/keyboard.js";
import { sheetsOf } from "../view/layout.js";
import { wantedLabels } from "../view/overlay.js";
import { rowsOf } from "../view/rows.js";
import { Stand, sheetWidth } from "../view/stand.js";
import { undoToast } from "./dom.js";
import { Memory } from "./memory.js";
import { beatsIn, Music } from "./music.js";
import { prefs } from "./prefs.js";

const WRAP_BELOW_PX = 620;
const WRAPPED_SPACE_PX = 6.4;
const ZOOM_STEP = 0.15; // as a logarithm, within which the labels keep their places
const TURN_AHEAD_SEC = 0.7; // of a jump to a system that cannot be shown beside this one
const SILENCE = { notes: [], beats: [] };

/** @typedef {(change: Change) => Promise<Piece>} Save */

const plainScene = () => ({
  ...{ cursor: null, sounding: false, labelled: true, fixing: false },
  ...{ lit: new Map(), wrong: [], weak: new Set() },
});

export class Session {
  /** @type {Scene} */
  scene = { ...plainScene(), looped: new Set() };
  /** @type {Span | null} */
  loop = null;
  position = 0; // where playing starts
  /** @type {Mode | null} */
  mode = null;
  /** @type {Sheet[]} Seen by the camera, and not among the kept pages. */
  glimpsed = [];
  player = new Player(this);
  /** @type {import("../audio/recording.js").RecordingPlayer | null} */
  recording = null;
  keyboard = new Keyboard((pitch, velocity) => this.#key(pitch, velocity, performance.now() / 1000, true));
  /** @type {Gestures} */
  gestures = {
    tap: (hit) => this.mode?.tap?.(hit),
    grabs: (hit) => this.mode?.grabs?.(hit) ?? false,
    drag: (from, to, done) => (this.mode?.drag ? this.mode.drag(from, to, done) : this.#dragLoop(from, to, done)),
  };
  stand = new Stand(this, this.gestures);
  /** @type {Stage} */
  stage = this.stand;
  #save;
  /** @type {Promise<unknown>} */
  #saved = Promise.resolve();
  #layout = "";
  #frame = 0;
  #followed = "";
  /** @type {Map<number, {letGo: (at: number) => void, isHeld: boolean}>} */
  #ringing = new Map();
  #isPedalDown = false;

  /** @param {Piece} piece @param {Save} save @param {Performances} performances */
  constructor(piece, save, performances) {
    this.piece = piece;
    this.#save = save;
    this.performances = performances;
    this.memory = new Memory(piece);
    this.music = new Music([], SILENCE);
    this.rebuild();
    this.#recall();
    const here = this.memory.bar ?? this.music.passAt(this.position)?.bar.home;
    if (here && this.position > (this.music.passes[0]?.start ?? 0)) this.stand.openAt(here);
    instruments().onkey = (pitch, velocity, seconds) => this.#key(pitch, velocity, seconds, prefs.echo);
    instruments().onpedal = (isDown) => {
      this.#isPedalDown = isDown;
      this.#damp();
    };
  }

  /** What Listen plays. */
  get playback() {
    return this.recording ?? this.player;
  }

  /** One at a time, so that the last answer is the newest. It brings other devices' changes too. @param {Change} change */
  save(change) {
    const drawnFrom = (/** @type {Piece} */ { midi, pages, heads, bars, all_pins }) =>
      JSON.stringify([midi, pages.map((page) => page.photo.image), heads, bars, all_pins]);
    const saving = this.#saved.then(async () => {
      const before = this.piece;
      this.piece = await this.#save(change);
      if (drawnFrom(before) === drawnFrom(this.piece)) return;
      if (JSON.stringify(before.performance) === JSON.stringify(this.piece.performance)) return this.rebuild();
      // All times have changed.
      this.mode?.pause?.();
      [this.glimpsed, this.recording] = [[], null];
      this.scene.cursor = null;
      this.rebuild(() => this.#recall());
    });
    this.#saved = saving.catch(() => {});
    return saving;
  }

  /** @param {Removable} what @param {() => unknown} [show] called after the removal, and after its undoing */
  async remove(what, show = () => {}) {
    await this.save(["removals", what]);
    show();
    const { id, name } = this.piece.removals[0];
    undoToast(`Removed: ${name}`, () => this.save(["undo", { id }]).then(show));
  }

  /** After the window or the settings have changed. */
  fit() {
    if (this.#layout === layoutName(this.scene)) this.stage.relabel();
    else this.rebuild();
  }

  /** @param {() => void} [settle] called before the mode hears of it */
  rebuild(settle = undefined) {
    this.#layout = layoutName(this.scene);
    const [whole, playback] = [sheetsOf(this.piece, prefs.flat), this.piece.performance ?? SILENCE];
    const plan = { ...wantedRows(this.scene), beats: prefs.rhythm ? beatsIn(whole, playback) : [] };
    const sheets = whole.flatMap((sheet) => rowsOf(sheet, plan));
    this.music = new Music([...sheets, ...this.glimpsed], playback, this.piece.parts);
    settle?.();
    this.stand.show(sheets);
    const pitches = this.music.heads.map((head) => head.pitch);
    this.keyboard.span(pitches);
    instruments().piano.tune([...pitches, ...this.music.sounds.map((sound) => sound.pitch)]);
    this.#followed = "";
    this.mode?.refresh?.();
  }

  /** @param {string} part */
  isHeld(part) {
    const { held } = this.memory;
    return Object.hasOwn(held, part)
      ? held[part]
      : this.music.parts.some(({ name, isHeld }) => name === part && isHeld);
  }

  /** The piece will open here the next time. @param {Bar} bar */
  leaveAt({ home }) {
    if (home.page && home !== this.memory.bar) this.memory.set({ bar: home });
  }

  /** Makes a bar the place to start from, and shows it. @param {Bar} bar */
  goTo(bar) {
    if (!this.scene.looped.has(bar.key)) this.setLoop(null);
    this.position = bar.passes[0].start;
    this.stand.resume();
    this.mode?.moved?.();
  }

  /** @param {(session: Session) => Mode} begin */
  enter(begin) {
    this.mode?.leave();
    Object.assign(this.scene, plainScene());
    this.keyboard.light(new Map());
    this.#followed = "";
    this.mode = null;
    this.stand.resume();
    this.mode = begin(this);
    this.fit();
    return this.mode;
  }

  /** @param {Span | null} loop */
  setLoop(loop) {
    this.loop = loop;
    this.#shade(loop);
    if (loop) this.position = loop.start;
    const bars = loop ? this.music.barsIn(loop) : [];
    this.memory.set({ loop: bars.length ? [bars[0].home, bars[bars.length - 1].home] : null });
    this.mode?.refresh?.();
  }

  /** Moves the cursor, and turns the page ahead of it. @param {number} time */
  follow(time) {
    this.scene.cursor = time;
    const pass = this.music.passAt(time);
    if (!pass) return;
    const { loop } = this;
    let next = this.music.nextSystem(pass);
    let due = next?.start ?? Infinity;
    if (loop && time < loop.end && due > loop.end - 0.01) [next, due] = [this.music.passAt(loop.start), loop.end];
    const isTurning = this.scene.sounding && due - time < TURN_AHEAD_SEC * this.playback.tempo;
    if (this.#followed === `${pass.start} ${isTurning}`) return;
    this.#followed = `${pass.start} ${isTurning}`;
    this.leaveAt(pass.bar);
    if (next && isTurning) this.stage.reveal(next.bar.system, pass.bar.system);
    else this.stage.reveal(pass.bar.system, next?.bar.system);
    this.stand.revealAcross(next && isTurning ? next.bar : pass.bar);
  }

  redraw() {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      this.stage.draw();
    });
  }

  close() {
    this.mode?.leave();
    this.mode = null;
    this.stage.close();
    this.stand.close();
    instruments().onkey = () => {};
    instruments().hush();
  }

  /** The loop and the place, from their bars. */
  #recall() {
    const { memory, music } = this;
    const [here, first, last] = [memory.bar, ...(memory.loop ?? [])].map((home) => home && music.barAt(home));
    this.loop = (first?.passes.length && last?.passes.length && music.spanOf(first, last)) || null;
    this.position = this.loop?.start ?? here?.passes[0]?.start ?? this.piece.begins;
    this.#shade(this.loop);
  }

  /** @param {Span | null} span */
  #shade(span) {
    this.scene.looped = new Set(span ? this.music.barsIn(span).map((bar) => bar.key) : []);
    this.redraw();
  }

  /** @param {Hit} from @param {Hit} to @param {boolean} done */
  #dragLoop(from, to, done) {
    const span = from.bar && to.bar && this.music.spanOf(from.bar, to.bar);
    if (done) this.setLoop(span ?? this.loop);
    else if (span) this.#shade(span);
  }

  /** @param {number} pitch @param {number} velocity @param {number} seconds @param {boolean} isSounded here, and not by the instrument itself */
  #key(pitch, velocity, seconds, isSounded) {
    const { piano, now } = instruments();
    const ringing = this.#ringing.get(pitch);
    if (ringing) ringing.isHeld = false;
    if (velocity && isSounded) {
      ringing?.letGo(now);
      this.#ringing.set(pitch, { letGo: piano.strike(pitch, velocity, now), isHeld: true });
    }
    this.#damp();
    this.keyboard.depress(pitch, velocity > 0);
    if (velocity) this.mode?.note?.(pitch, seconds);
  }

  #damp() {
    for (const [pitch, { letGo, isHeld }] of this.#ringing) {
      if (isHeld || this.#isPedalDown) continue;
      letGo(instruments().now);
      this.#ringing.delete(pitch);
    }
  }
}

/** @param {Scene} scene */
function wantedRows(scene) {
  const wraps = innerWidth < WRAP_BELOW_PX && prefs.flat && prefs.zoom > 0.75;
  const wrapSpaces = wraps ? 4 * Math.round(innerWidth / WRAPPED_SPACE_PX / prefs.zoom / 4) : 0;
  return { wrapSpaces, widthPx: sheetWidth(innerWidth, wraps), shown: wantedLabels(scene) };
}

/** It differs whenever the rows would. @param {Scene} scene */
function layoutName(scene) {
  const { wrapSpaces, widthPx, shown } = wantedRows(scene);
  return JSON.stringify([prefs.flat, wrapSpaces, shown, shown && Math.round(Math.log(widthPx) / ZOOM_STEP)]);
}
