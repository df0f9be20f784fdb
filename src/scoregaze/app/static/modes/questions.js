// Chooses the quiz's next note.
const MISS_WEIGHT = 4;
const MOST_MISSES = 4;

/** Reading a note is the same task wherever it stands on the page. @param {Head} head */
export const kindOf = (head) => `${head.clef} ${head.name}`;

/** @param {Record<string, number>} misses @param {Head} head @param {boolean} isRight */
export function remembered(misses, head, isRight) {
  const count = misses[kindOf(head)] ?? 0;
  return { ...misses, [kindOf(head)]: isRight ? count / 2 : Math.min(count + 1, MOST_MISSES) };
}

/** A note that may have been misread is asked only if there is no other. @param {Head[]} heads */
export function askable(heads) {
  const plain = heads.filter((head) => !head.grace && !head.tied && !head.isExtra);
  const sure = plain.filter((head) => !head.bar.sent.flagged);
  return sure.length ? sure : plain;
}

/**
 * Each kind of note is as likely as any other, however often it is printed, until it is missed.
 * @param {Head[]} heads @param {Record<string, number>} misses @param {Head | null} last @param {() => number} random
 */
export function drawQuestion(heads, misses, last, random) {
  const all = [...new Set(heads.map(kindOf))];
  const kinds = all.filter((kind) => all.length === 1 || !last || kind !== kindOf(last));
  const weights = kinds.map((kind) => 1 + MISS_WEIGHT * (misses[kind] ?? 0));
  let left = random() * weights.reduce((sum, weight) => sum + weight, 0);
  const kind = kinds.find((_, index) => {
    left -= weights[index];
    return left < 0;
  });
  const candidates = heads.filter((head) => kindOf(head) === kind);
  return candidates.at(Math.floor(random() * candidates.length)) ?? null;
}
