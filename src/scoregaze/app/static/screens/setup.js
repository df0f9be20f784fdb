// The screen that gathers a piece's MIDI file and pages, and says of each whether it was read.
import * as api from "../core/api.js";
import { button, fill, h, iconButton, sentence, undoToast } from "../core/dom.js";
import { icon } from "../core/icons.js";
import { barsName } from "../core/names.js";
import { acceptDrops, chooseFiles, isRecording, takePhotos } from "./intake.js";
import { removedBox } from "./removed.js";

/** @param {Piece} piece */
export const isPlayable = (piece) => Boolean(piece.performance) && piece.pages.some((page) => !page.problem);

/** @param {Piece} piece @param {SentPage} page */
function verdictOn(piece, page) {
  if (page.cause === "other-music")
    return {
      text: "This is other music than the file’s. Remove this page, or replace or remove the file below.",
      isGood: false,
    };
  if (page.problem) return { text: sentence(page.problem), isGood: false };
  const found = page.photo.systems.filter((system) => system.start !== null);
  const [first, last] = [found[0].first_measure, found[found.length - 1].last_measure];
  const lost = page.photo.systems.length - found.length;
  const unsure = found.flatMap(({ measures }) => measures.filter(({ flagged }) => flagged)).length;
  const notes = `${found.reduce((sum, system) => sum + system.notes.length, 0)} notes`;
  const parts = [
    first === null ? "Bar numbers unknown: give one under “Correct the reading”" : barsName(first, last),
    notes,
    lost && `${lost} line${lost > 1 ? "s" : ""} not ${piece.sounds === "file" ? "in the file" : "read"}`,
    unsure && `${unsure} bar${unsure > 1 ? "s" : ""} to check`,
  ];
  return { text: parts.filter(Boolean).join(" · "), isGood: true };
}

function midiAdvice() {
  /** @param {string} name @param {string} href */
  const link = (name, href) => h("a", { href, target: "_blank", rel: "noreferrer" }, name);
  return h(
    "p",
    "hint",
    "A MIDI file (.mid) lists a piece’s notes, which helps to read difficult print. Most classical pieces have a free one at the ",
    link("Mutopia Project", "https://www.mutopiaproject.org/"),
    " or ",
    link("IMSLP", "https://imslp.org/"),
    ". Notation programs such as MuseScore, Dorico and Sibelius export them, and your teacher can record one on a digital piano. A MusicXML, MEI, kern or ABC file does as well.",
  );
}

export class Setup {
  #piece;
  #go;
  #take;
  #body = h("div", "content");
  /** @type {File[]} */
  #waiting = [];
  /** @type {string[]} */
  #refusals = [];
  #queue = Promise.resolve();
  #isOpen = true;

  /**
   * @param {Piece | null} piece none until a file is given
   * @param {(place: string, piece?: Piece, replace?: boolean) => void} go
   * @param {(piece: Piece | null, files: File[]) => unknown} take decides which piece the files are for
   */
  constructor(piece, go, take) {
    this.#take = (/** @type {File[]} */ files) => this.#queue.then(() => take(this.#piece, files));
    this.#piece = piece;
    this.#go = go;
    this.element = h("div", "screen", this.#body);
    acceptDrops(this.element, this.#take);
    this.#show();
  }

  /** Opens the piece at once if these files make it whole. @param {File[]} files */
  async add(files) {
    const wasPlayable = this.#piece && isPlayable(this.#piece);
    this.#refusals = [];
    await Promise.all(files.map((file) => this.#upload(file)));
    const piece = this.#piece;
    if (!piece || !this.#isOpen || wasPlayable || !isPlayable(piece) || this.#refusals.length) return;
    // A PDF's title page needs no second look; a photo that failed does.
    const isRead = (/** @type {string} */ file) =>
      piece.pages.some((page) => page.key.startsWith(file) && !page.problem);
    if (piece.pictures.every(({ id }) => isRead(id))) this.#go(piece.id, piece, true);
  }

  photograph() {
    return takePhotos(async (photo) => {
      this.#refusals = [];
      await this.#upload(photo);
      const piece = this.#piece;
      const page = piece?.pages.find(({ key }) => key === `${piece.added}-0`);
      return piece && page && !this.#refusals.length
        ? verdictOn(piece, page)
        : { text: this.#refusals.join(" "), isGood: false };
    });
  }

  close() {
    this.#isOpen = false;
  }

  /** One at a time, so that each verdict shows as soon as it is known. @param {File} file */
  #upload(file) {
    this.#waiting.push(file);
    this.#show();
    this.#queue = this.#queue.then(async () => {
      try {
        this.#piece ??= await api.create();
        this.#piece = await (isRecording(file)
          ? api.change(this.#piece.id, ["recordings", file])
          : api.addFile(this.#piece.id, file));
        if (this.#isOpen) history.replaceState(null, "", `#${this.#piece.id}/pages`);
      } catch (error) {
        this.#refusals.push(/** @type {Error} */ (error).message);
      }
      this.#waiting.shift();
      this.#show();
    });
    return this.#queue;
  }

  /** In turn with the uploads, so that the last answer is the newest. @param {() => Promise<Piece>} request */
  async #change(request) {
    const answer = this.#queue.then(request);
    this.#queue = answer.then(
      (piece) => {
        this.#piece = piece;
        this.#show();
      },
      () => {},
    );
    return answer;
  }

  /** @param {Piece} piece @param {SentPage} page */
  #pageCard(piece, page) {
    const { text, isGood } = verdictOn(piece, page);
    const remove = async () => {
      const [{ id }] = (await this.#change(() => api.change(piece.id, ["removals", { page: page.key }]))).removals;
      undoToast(`Removed: ${page.name}`, () => this.#change(() => api.change(piece.id, ["undo", { id }])));
    };
    const isFlat = !page.problem && page.flat.length > 0;
    const image = h("img", {
      loading: "lazy",
      src: (isFlat ? page.flat[0] : page.photo).image,
      alt: "",
      className: isFlat ? "flat" : "",
    });
    const words = h(
      "div",
      "words",
      h("strong", {}, page.name),
      h("span", isGood ? "good" : "bad", icon(isGood ? "check" : "warning"), text),
    );
    const order = piece.pictures.map(({ id }) => id);
    const place = order.findIndex((id) => page.key === `${id}-0`);
    const moved = order.toSpliced(place - 1, 2, order[place], order[place - 1]);
    const earlier = () => this.#change(() => api.change(piece.id, ["settings", { order: moved }]));
    const move = !piece.midi && place > 0 && iconButton("back", `Move ${page.name} earlier`, earlier);
    return h("li", "tile", image, h("div", "caption", words, move, iconButton("trash", `Remove ${page.name}`, remove)));
  }

  #show() {
    const piece = this.#piece;
    const choose = () => chooseFiles(this.#take);
    const replace = () => chooseFiles((files) => this.add(files), { multiple: false });
    const start = button("Practise", () => piece && this.#go(piece.id, piece), "primary", "play");
    start.disabled = !piece || !isPlayable(piece);
    const pending = this.#waiting.map((file) =>
      h(
        "li",
        "tile",
        h("div", "spinner"),
        h("div", "caption", h("div", "words", h("strong", {}, file.name), "Reading…")),
      ),
    );
    const midi = piece?.midi;
    const midiState = midi
      ? h("span", "good", icon("check"), midi.name)
      : h(
          "span",
          "hint",
          `${piece?.library && piece.pages.length ? "None in your folder fits" : "None"}. The pages play as they are read.`,
        );
    const removeMidi = () => piece && midi && this.#change(() => api.change(piece.id, ["files", midi]));
    const pages = piece?.pages.map((page) => this.#pageCard(piece, page)) ?? [];
    fill(
      this.#body,
      h(
        "header",
        "top",
        iconButton("back", "All pieces", () => this.#go("")),
        h("h1", {}, piece?.title || "New piece"),
        start,
      ),
      ...this.#refusals.map((text) => h("p", { className: "refusal", role: "alert" }, icon("warning"), text)),
      h(
        "section",
        "box",
        h(
          "div",
          "heading",
          h("h2", {}, "Pages"),
          button("Take photos", () => this.photograph(), "", "camera"),
          button("Add files", choose, "", "plus"),
        ),
        pages.length + pending.length
          ? h("ul", "tiles", ...pages, ...pending)
          : h("p", "hint", "Add photos or a PDF. With a MIDI file, the pages sort themselves."),
        piece &&
          midi &&
          !isPlayable(piece) &&
          button("Or use the live camera", () => this.#go(`${piece.id}/live`, piece), "", "live"),
      ),
      h(
        "section",
        "box",
        h(
          "div",
          "heading",
          h("h2", {}, "MIDI or score file"),
          button(midi ? "Replace" : "Choose", midi ? replace : choose, "", "note"),
          midi && iconButton("trash", "Remove the MIDI file", removeMidi),
        ),
        h("p", {}, midiState),
        !midi && midiAdvice(),
      ),
      piece &&
        removedBox(
          "Removed",
          piece.removals,
          (id) => this.#change(() => api.change(piece.id, ["undo", { id }])),
          (id) => this.#change(() => api.forget(piece.id, id)),
        ),
    );
  }
}
