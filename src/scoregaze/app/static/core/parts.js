// Who plays what: a hand, a voice or an instrument. A row is a staff, counted down the fullest system.
import { runs } from "./numbers.js";

export const UNPRINTED = "Parts not printed";
const TWO_VOICES_SHARE = 0.75; // of a staff's chords, which have two notes if two voices share it
const UNBRACED_SHARE = 0.4; // no singer has chords, so fewer will do
const TOGETHER_SEC = 0.04;
const NO_NAME = /^\W*(track|staff|part|piano|acoustic|grand|instrument|untitled|midi|\d|$)/i;
const CHOIR = ["Soprano", "Alto", "Tenor", "Bass"];
const QUARTET = ["Violin I", "Violin II", "Viola", "Cello"];

/** @typedef {{name: string, group: string | null, isHeld: boolean}} Part The two hands of a piano have one group. */

/** Gives each head the names of its parts. @param {SentPart[]} sent @param {Head[]} heads @returns {Part[]} */
export function assignParts(sent, heads) {
  const count = heads.reduce((most, { bar }) => Math.max(most, bar.system.sent.staves.length), 1);
  const groups = sent.length ? sent : [{ staves: [...Array(count).keys()], name: null }];
  const rows = groups.flatMap((group) => group.staves).length;
  /** A system that only the camera has seen lacks its upper staves, if any. @param {Head} head */
  const rowOf = ({ bar: { system }, staff }) =>
    system.sent.rows?.[staff] ?? Math.max(rows - system.sent.staves.length + staff, 0);
  const byRow = Array.from({ length: rows }, (_, row) => heads.filter((head) => rowOf(head) === row));
  const chords = byRow.map(chordsOf);
  const singles = groups.flatMap(({ staves }) => (staves.length === 1 ? staves : []));
  const [sung, share] = singles.length ? [singles, UNBRACED_SHARE] : [[...byRow.keys()], TWO_VOICES_SHARE];
  const isChoir = sung.length === 2 && sung.every((row) => hasTwoVoices(chords[row], share));
  return named(groups, byRow).flatMap((part, row) => {
    for (const head of byRow[row]) head.parts = [part.name];
    if (!isChoir || !sung.includes(row)) return part;
    const [upper, lower] = CHOIR.slice(2 * sung.indexOf(row));
    divide(chords[row], upper, lower);
    return [upper, lower].map((name) => ({ name, group: null, isHeld: true }));
  });
}

/** @param {SentPart[]} groups @param {Head[][]} byRow @returns {Part[]} */
function named(groups, byRow) {
  const singles = groups.filter(({ staves }) => staves.length === 1);
  const usual = byRow[singles[2]?.staves[0]]?.[0]?.clef === "alto" ? QUARTET : CHOIR;
  const parts = groups.flatMap((group) => {
    const isOwn = groups.length > 1 && groups.every((other) => other === group || other.name !== group.name); // and not the piece's title
    const given = group.name && isOwn && !NO_NAME.test(group.name) ? group.name.trim().slice(0, 40) : null;
    const place = singles.indexOf(group);
    const guess = singles.length === 4 ? usual[place] : singles.length === 1 ? "Melody" : `Part ${place + 1}`;
    if (place >= 0) return /** @type {Part[]} */ ([{ name: given ?? guess, group: null, isHeld: true }]);
    const hands = ["Right hand", "Left hand", "Pedals"];
    return group.staves.map((_, hand) => ({
      name: hands[hand] ?? `Staff ${hand + 1}`,
      group: `${group.staves}`,
      isHeld: false,
    }));
  });
  return parts.map((part, row) => {
    const alike = parts.filter(({ name }) => name === part.name);
    return alike.length > 1 ? { ...part, name: `${part.name} ${alike.indexOf(parts[row]) + 1}` } : part;
  });
}

/** At each onset of a staff: the heads that start, and all that sound. @param {Head[]} heads */
function chordsOf(heads) {
  /** @type {Head[]} */
  let sounding = [];
  const sorted = heads.toSorted((a, b) => a.onset - b.onset);
  return runs(sorted, (first, head) => head.onset - first.onset < TOGETHER_SEC).map((starting) => {
    sounding = [...sounding.filter((head) => head.plays[0][1] > starting[0].onset + TOGETHER_SEC), ...starting];
    return { starting, pitches: sounding.map((head) => head.pitch) };
  });
}

/** @param {ReturnType<typeof chordsOf>} chords @param {number} share */
const hasTwoVoices = (chords, share) =>
  chords.filter(({ pitches }) => pitches.length === 2).length > share * chords.length;

/** A unison is both voices'. @param {ReturnType<typeof chordsOf>} chords @param {string} upper @param {string} lower */
function divide(chords, upper, lower) {
  for (const { starting, pitches } of chords) {
    for (const head of starting) {
      const isTop = head.pitch === Math.max(...pitches);
      head.parts = [...(isTop ? [upper] : []), ...(!isTop || pitches.length === 1 ? [lower] : [])];
    }
  }
}

/** What one can choose to play: all, a piano's two hands, or one part. @param {Part[]} parts @returns {[string[] | null, string][]} */
export function choicesOf(parts) {
  const groups = [...Map.groupBy(parts, ({ group }) => group)].filter(([group]) => group !== null);
  const isOnePiano = groups.length === 1 && groups[0][1].length === parts.length;
  /** @type {[string[] | null, string][]} */
  const together = groups.map(([, own], at) => [own.map(({ name }) => name), `Both hands${at ? ` ${at + 1}` : ""}`]);
  /** @type {[string[] | null, string][]} */
  const alone = parts.length > 1 ? parts.map(({ name }) => [[name], name]) : [];
  return [[null, isOnePiano ? "Both" : "All"], ...(isOnePiano ? [] : together), ...alone];
}
