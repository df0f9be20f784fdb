// The practice screen: the music, a bar above it, and the controls of the present mode below.

import { instruments } from "../audio/instruments.js";
import { ask, choice, fill, h, iconButton, menu, toast } from "../core/dom.js";
import { prefs, setPrefs } from "../core/prefs.js";
import { Session } from "../core/session.js";
import { Correct } from "../modes/correct.js";
import { historyPanel } from "../modes/history.js";
import { Listen } from "../modes/listen.js";
import { DIFFERENCES } from "../modes/mixer.js";
import { Perform } from "../modes/perform.js";
import { Quiz } from "../modes/quiz.js";
import { recordingsPanel } from "./recordings.js";
import { helpPanel, viewPanel } from "./settings.js";

/** @type {Record<string, 1 | -1>} A page-turn pedal sends one pair of these. */
const TURNS = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1 };
/** @type {[string, string][]} */
const TABS = [
  ["listen", "Listen"],
  ["play", "Play"],
  ["quiz", "Quiz"],
];

/**
 * @typedef {object} Host What the page around the screen can do. An exported file has no server, and can only save.
 * @property {import("../core/session.js").Save} save
 * @property {Performances} performances
 * @property {() => void} [back]
 * @property {(session: Session) => Promise<Stage>} [camera]
 * @property {(screen: Practice) => [import("../core/icons.js").IconName, string, () => unknown][]} [actions]
 */

export class Practice {
  #host;
  #tabs = choice("Mode", TABS, "listen", (name) => this.enter(name));
  #title = h("h1");
  #dock = h("footer", "dock");
  #liveButton = iconButton("live", "Live camera", () => this.toggleCamera(), "optional");
  #isAwake = false;
  #open = new AbortController();

  /** @param {Piece} piece @param {Host} host */
  constructor(piece, host) {
    this.#host = host;
    this.session = new Session(piece, host.save, host.performances);
    const { session } = this;
    const left = h("div", "side", host.back && iconButton("back", "All pieces", host.back), this.#title);
    const right = h("div", "side", host.camera && this.#liveButton);
    right.append(
      iconButton("labels", "Show", () => viewPanel(session)),
      iconButton("more", "More", () => this.#more()),
    );
    const bar = h("header", "bar", left, this.#tabs, right);
    this.element = h("div", "practice", bar, session.stand.element, session.keyboard.element, this.#dock);
    this.showTitle();
    this.enter("listen");
    this.#listen();
    this.#stayAwake();
    if (!prefs.welcomed && piece.pages.length) {
      setTimeout(() => toast("Tap a note to hear it, tap a bar to play from it, drag across bars to loop."));
      setPrefs({ welcomed: true });
    } else if (piece.id && piece.difference && piece.sounds === "print" && !session.memory.bar) {
      setTimeout(() =>
        toast(`${DIFFERENCES[piece.difference ?? ""]} You hear the print; the speaker button has the choice.`),
      );
    }
  }

  showTitle() {
    document.title = this.#title.textContent = this.session.piece.title;
  }

  get closed() {
    return this.#open.signal;
  }

  /** Shows that the server is at work. @template T @param {string} text @param {Promise<T>} work */
  busy(text, work) {
    const sign = h("div", { className: "busy", role: "status" }, h("div", "spinner"), h("span", {}, text));
    this.element.append(sign);
    return work.finally(() => sign.remove());
  }

  /** @param {string} name @param {() => unknown} [between] called once the mode before has been left */
  enter(name, between = undefined) {
    if (this.closed.aborted) return;
    const mode = this.session.enter((session) => {
      between?.();
      if (name === "play") return new Perform(session, this.#practise);
      if (name === "correct") return new Correct(session, () => this.enter("listen"));
      return name === "quiz" ? new Quiz(session) : new Listen(session, () => recordingsPanel(this));
    });
    this.#tabs.show(name);
    fill(this.#dock, mode.dock);
    this.#showKeyboard();
  }

  async toggleCamera() {
    const { session } = this;
    const before = session.stage;
    const stage = before === session.stand ? await this.#host.camera?.(session) : session.stand;
    if (!stage) return;
    if (this.#open.signal.aborted || session.stage !== before) return stage.close();
    if (before !== session.stand) before.close();
    if (stage === session.stand && !session.piece.pages.some((page) => !page.problem)) return history.back();
    before.element.replaceWith(stage.element);
    session.stage = stage;
    this.#liveButton.ariaPressed = String(stage !== session.stand);
    if (stage === session.stand && session.glimpsed.splice(0).length) session.rebuild();
    if (session.scene.fixing) this.enter("listen");
  }

  close() {
    this.#open.abort();
    this.session.close();
  }

  /** @param {Span} loop */
  #practise = ({ start, end }) => {
    this.enter("listen");
    this.session.setLoop({ start, end });
  };

  async #goToBar() {
    const { music, position } = this.session;
    const answer = await ask("Go to a bar", "Bar number", { type: "number", min: "0" }, { action: "Go" });
    if (answer === null) return;
    const bar = music.barNumbered(Number(answer), position);
    if (bar) return this.session.goTo(bar);
    const known = music.bars.flatMap(({ number }) => number ?? []);
    const advice = known.length
      ? `These pages have bars ${Math.min(...known)} to ${Math.max(...known)}, and no bar ${answer}.`
      : "These bars’ numbers are not known. Give one under “Correct the reading”, and the others follow.";
    toast(advice, true);
  }

  #showKeyboard() {
    const { keyboard, mode } = this.session;
    keyboard.element.hidden = !(prefs.keyboard || mode?.wantsKeyboard);
    keyboard.element.classList.toggle("whole", mode instanceof Listen);
  }

  #more() {
    const fullScreen = () =>
      document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen();
    const items = this.#host.actions?.(this) ?? [];
    const { id, recordings } = this.session.piece;
    if (id || recordings.length) items.unshift(["record", "Recordings and takes", () => recordingsPanel(this)]);
    items.unshift(
      ["target", "Go to a bar", () => this.#goToBar()],
      ["flag", "Past performances", () => historyPanel(this.session, this.#practise)],
    );
    if (document.fullscreenEnabled) items.push(["screen", "Full screen", fullScreen]);
    menu(this.session.piece.title, [...items, ["help", "Taps and keys", helpPanel]]);
  }

  #listen() {
    const { session } = this;
    const options = { signal: this.#open.signal };
    for (const gesture of ["pointerdown", "pointerup", "keydown"]) {
      addEventListener(gesture, () => instruments().wake(), { ...options, capture: true });
    }
    addEventListener("click", () => this.#stayAwake(), options);
    addEventListener("inputchange", () => this.#showKeyboard(), options);
    addEventListener("keydown", (event) => this.#key(event) && event.preventDefault(), options);
    addEventListener("keyup", ({ code }) => session.keyboard.release(code), options);
    addEventListener("keyboardwanted", () => this.#showKeyboard(), options);
    for (const change of ["prefs", "resize"])
      addEventListener(change, () => [this.#showKeyboard(), session.fit()], options);
    document.addEventListener("visibilitychange", () => this.#stayAwake(), options);
    // A button that was clicked must not take the focus, and with it the space bar.
    this.element.addEventListener("mousedown", (event) => {
      if (/** @type {Element} */ (event.target).closest("button")) event.preventDefault();
    });
  }

  /** @param {KeyboardEvent} event @returns whether it was used */
  #key(event) {
    // A dialog's button keeps the focus for a moment after the dialog has closed.
    const onButton = event.target instanceof HTMLButtonElement && !event.target.closest("dialog");
    const isForButton = onButton && [" ", "Enter"].includes(event.key);
    if (event.ctrlKey || event.metaKey || event.altKey || isForButton || document.querySelector("dialog[open]"))
      return false;
    if (this.session.mode?.key?.(event)) return true;
    const tab = TABS[Number(event.key) - 1];
    if (tab) this.enter(tab[0]);
    else if (event.key in TURNS) this.session.stand.turn(TURNS[event.key]);
    else if (event.key === "g") this.#goToBar();
    else if (event.key === "?") helpPanel();
    else if (event.key === "Escape") this.session.setLoop(null);
    else return false;
    return true;
  }

  /** The browser lets go of the lock whenever the page is hidden. Safari grants it only on a tap. */
  async #stayAwake() {
    if (document.hidden || this.#isAwake) return;
    this.#isAwake = true;
    const lock = await navigator.wakeLock?.request().catch(() => null);
    this.#isAwake = Boolean(lock);
    if (!lock) return;
    lock.onrelease = () => {
      this.#isAwake = false;
    };
    if (this.closed.aborted) lock.release();
    this.closed.addEventListener("abort", () => lock.release());
  }
}
