// The few widgets that the page is built from. Text always goes in as text, never as markup.
import { icon } from "./icons.js";

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {import("./icons.js").IconName} IconName */

const TOAST_MS = 5000;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} [properties] a string is the class
 * @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  return fill(element, ...children);
}

/** @template {Element} T @param {T} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return element;
}

/** @param {string} label @param {() => unknown} act @param {string} [className] @param {IconName} [sign] */
export function button(label, act, className = "", sign = undefined) {
  return h("button", { type: "button", className, onclick: singly(act) }, sign && icon(sign), h("span", {}, label));
}

/** A second click does nothing while the first is still at work. @param {() => unknown} act */
function singly(act) {
  let isBusy = false;
  return async () => {
    if (isBusy) return;
    isBusy = true;
    try {
      await act();
    } finally {
      isBusy = false;
    }
  };
}

/** @param {string} href @param {string} name */
export const download = (href, name) => h("a", { href, download: name }).click();

/** @param {IconName} sign @param {string} label @param {() => unknown} act */
export function iconButton(sign, label, act, className = "") {
  const properties = { className: `round ${className}`, title: label, ariaLabel: label, onclick: () => act() };
  return h("button", { type: "button", ...properties }, icon(sign));
}

/**
 * A row of buttons of which one is pressed.
 * @template T
 * @param {string} label @param {[T, string][]} options @param {T} chosen @param {(value: T) => void} choose
 */
export function choice(label, options, chosen, choose) {
  const buttons = options.map(([value, text]) =>
    button(text, () => {
      show(value);
      choose(value);
    }),
  );
  /** @param {T} value */
  function show(value) {
    for (const [index, one] of buttons.entries()) one.ariaPressed = String(options[index][0] === value);
  }
  show(chosen);
  return Object.assign(h("div", { className: "choice", role: "group", ariaLabel: label }, ...buttons), { show });
}

/** @param {string} label @param {boolean} checked @param {(on: boolean) => void} change */
export function toggle(label, checked, change) {
  const box = h("input", { type: "checkbox", role: "switch", checked, onchange: () => change(box.checked) });
  return h("label", "row", h("span", {}, label), box);
}

/** @param {string} label @param {Child[]} controls */
export function row(label, ...controls) {
  return h("div", "row", h("span", {}, label), ...controls);
}

/** One thing of a list, with a remark under its name. @param {string} name @param {string} remark @param {Child[]} controls */
export function item(name, remark, ...controls) {
  return h("div", "row item", h("span", {}, name, remark && h("small", {}, remark)), ...controls);
}

/** A dialog: a card on a wide screen, a sheet from below on a phone. @param {string} title @param {Child[]} content */
export function panel(title, ...content) {
  const close = iconButton("close", "Close", () => dialog.close());
  const card = h("div", { className: "card", tabIndex: -1 }, h("header", {}, h("h2", {}, title), close), ...content);
  const dialog = h("dialog", { ariaLabel: title }, card);
  dialog.onpointerdown = (event) => {
    if (event.target === dialog) dialog.addEventListener("click", () => dialog.close(), { once: true });
  };
  dialog.addEventListener("close", () => dialog.replaceWith(...dialog.querySelectorAll(".toast")));
  document.body.append(dialog);
  dialog.showModal();
  card.focus();
  return dialog;
}

/** @param {string} title @param {[IconName, string, () => unknown][]} items */
export function menu(title, items) {
  const entries = items.map(([sign, label, act]) => button(label, () => [dialog.close(), act()], "entry", sign));
  const dialog = panel(title, h("div", "entries", ...entries));
}

/**
 * Asks for one value. Resolves to null if the user thinks better of it.
 * @param {string} title @param {string} label @param {Partial<HTMLInputElement>} field
 * @param {{action?: string, beside?: Child}} options
 * @returns {Promise<string | null>}
 */
export function ask(title, label, field, { action = "Save", beside = null } = {}) {
  const input = h("input", { type: "text", required: true, maxLength: 200, ...field });
  const actions = h("div", "actions", beside, h("button", "primary", action));
  const form = h("form", { method: "dialog" }, h("label", "field", label, input), actions);
  const dialog = panel(title, form);
  input.focus();
  input.select();
  return new Promise((resolve) => {
    form.onsubmit = () => resolve(input.value.trim() || null);
    dialog.addEventListener("close", () => resolve(null));
  });
}

/**
 * Asks before doing something. The buttons are given as label, class and action.
 * @param {string} title @param {string} text @param {[string, string, () => unknown][]} ways
 */
export function confirmFirst(title, text, ...ways) {
  const cancel = button("Cancel", () => dialog.close());
  const buttons = ways.map(([label, className, act]) => button(label, () => [dialog.close(), act()], className));
  const dialog = panel(title, h("p", {}, text), h("div", "actions", cancel, ...buttons));
}

/** @param {string} text @param {[string, () => unknown]} [offer] a button's label and action */
export function toast(text, isProblem = false, offer = undefined) {
  document.querySelector(".toast")?.remove();
  /** @type {HTMLElement} */
  const note = h(
    "div",
    { className: "toast", role: isProblem ? "alert" : "status" },
    isProblem && icon("warning"),
    h("span", {}, text),
    offer && button(offer[0], () => [note.remove(), offer[1]()]),
  );
  const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
  (dialog ?? document.body).append(note); // all that is outside an open dialog is inert
  setTimeout(() => note.remove(), TOAST_MS * (isProblem || offer ? 1.6 : 1));
}

/** @param {string} text @param {() => unknown} undo */
export const undoToast = (text, undo) => toast(text, false, ["Undo", undo]);

/** The server's causes are clauses. @param {string} text */
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

/** Whatever fails in the background is told to the user. */
export function reportFailures() {
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    toast(event.reason?.message ?? String(event.reason), true);
  });
}
