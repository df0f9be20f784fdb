// The user's settings, kept in the browser.
const KEY = "scoregaze.1";

export const prefs = {
  theme: "auto",
  flat: true,
  zoom: 1,
  naming: /** @type {import("./names.js").Naming} */ ("letters"),
  names: false,
  rhythm: false,
  keyboard: false,
  metronome: false,
  countIn: false,
  wait: false,
  accompany: true,
  echo: false,
  microphone: false,
  welcomed: false,
  misses: /** @type {Record<string, number>} */ ({}),
};

/** A browser may deny storage, as some do to a page opened from a file. Settings then last until it is closed. @param {string} key */
export function readStored(key) {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "{}") ?? {};
  } catch {
    return {};
  }
}

/** @param {string} key @param {object} value @returns whether it was kept */
export function writeStored(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

const stored = () => readStored(KEY);
Object.assign(prefs, stored());
// Each tab keeps its own view, but the quiz has one memory.
addEventListener("storage", () => Object.assign(prefs, { misses: stored().misses ?? prefs.misses }));

const darkSystem = matchMedia("(prefers-color-scheme: dark)");

export const isDark = () => prefs.theme === "dark" || (prefs.theme === "auto" && darkSystem.matches);

function announce() {
  document.documentElement.classList.toggle("dark", isDark());
  dispatchEvent(new Event("prefs"));
}

/** @param {Partial<typeof prefs>} changes */
export function setPrefs(changes) {
  Object.assign(prefs, changes);
  writeStored(KEY, { ...stored(), ...changes });
  announce();
}

darkSystem.addEventListener("change", announce);
announce();
