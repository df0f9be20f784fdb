// Plays simulated performances to the page's follower. Reads {pieces, performances, errors} and writes figures, as JSON.
import { readFileSync } from "node:fs";
import { Music } from "../src/scoregaze/app/static/core/music.js";
import { chordsOf, Follower } from "../src/scoregaze/app/static/modes/follower.js";
import { sheetsOf } from "../src/scoregaze/app/static/view/layout.js";

const CHORDS = 200; // in a performance
const RESTART_EVERY = 40;
const STOP_SHARE = 0.02;
const FOUND_WITHIN = 6;

let seed = 1;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}
const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
const pick = (items) => items[Math.floor(random() * items.length)];

/** Keys in the order struck, each with its true chord and, after a restart, how many keys have been struck since. */
function perform(order, errors, restarts) {
  const openers = [...order.keys()].filter((index) => order[index].chord.opensBar && index < order.length - 12);
  const usual = Math.log(0.8) + random() * Math.log(3); // from 125% to 42% of the file's tempo
  const keys = [];
  let [at, now, drift, restart] = [0, 0, 0, 0];
  for (let played = 1; played <= CHORDS && at < order.length; played++) {
    const { chord, time } = order[at];
    for (const right of chord.pitches) {
      const luck = random();
      if (luck < errors / 2) continue;
      const slip = pick([-1, 1]) * (random() < 0.8 ? pick([1, 2]) : pick([3, 4, 5, 7, 12]));
      keys.push({
        pitch: right + (luck < errors ? slip : 0),
        seconds: now + Math.abs(0.02 * normal()),
        chord,
        restart,
      });
    }
    drift = 0.95 * drift + 0.06 * normal();
    at++;
    now += Math.max(((order[at]?.time ?? time) - time) * Math.exp(usual + drift + 0.15 * normal()), 0.06);
    if (random() < STOP_SHARE) now += 1 + 3 * random();
    if (restarts && (played % RESTART_EVERY === 0 || at === order.length) && played < CHORDS - 12) {
      [at, now, restart] = [pick(openers), now + 0.5 + 2.5 * random(), restart + 1];
    }
  }
  return keys.sort((a, b) => a.seconds - b.seconds);
}

/** Whether the print has the same chords at both places, from the one until so many keys later. No follower can tell. */
function areTwins(order, keys, found) {
  const wanted = [...new Set(keys.map((key) => key.chord))].map((chord) => String(chord.pitches.toSorted()));
  return order.some(({ chord }, index) => {
    const before = order.slice(Math.max(index - wanted.length + 1, 0), index + 1);
    return chord === found && before.map((one) => String(one.chord.pitches.toSorted())).join(" ") === wanted.join(" ");
  });
}

const { pieces, performances, errors } = JSON.parse(readFileSync(0, "utf8"));
const tally = { keys: 0, right: 0, restarts: 0, found: 0, foundOrTwin: 0, heard: 0, ms: 0 };
for (const piece of pieces) {
  const order = chordsOf(new Music(sheetsOf(piece, true), piece.performance, piece.parts), () => true);
  for (let turn = 0; turn < 2 * performances; turn++) {
    const keys = perform(order, errors, turn % 2 === 1);
    const follower = new Follower(
      order.map(({ chord }) => chord),
      order[0].chord,
    );
    const began = performance.now();
    for (const key of keys) key.found = follower.hear(key.pitch, key.seconds);
    tally.ms += performance.now() - began;
    tally.heard += keys.length;
    if (turn % 2 === 0) {
      tally.keys += keys.length;
      tally.right += keys.filter((key) => key.found === key.chord).length;
    }
    for (let restart = 1; restart <= keys.at(-1).restart; restart++) {
      const since = keys.filter((key) => key.restart === restart).slice(0, FOUND_WITHIN);
      const { found, chord } = since.at(-1);
      tally.restarts++;
      tally.found += found === chord;
      tally.foundOrTwin += found === chord || areTwins(order, since, found);
    }
  }
}
const figures = {
  keys: tally.keys,
  right_chord: tally.right / tally.keys,
  restarts: tally.restarts,
  found_within_six: tally.found / tally.restarts,
  found_or_same_notes: tally.foundOrTwin / tally.restarts,
  ms_a_key: tally.ms / tally.heard,
};
console.log(JSON.stringify(figures));
