/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The index of the first item that passes, where all after it pass too. @template T @param {T[]} items @param {(item: T) => boolean} passes */
export function firstIndex(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** @template T @param {Iterable<T>} items @param {(item: T) => number} cost @returns {T | null} */
export function cheapest(items, cost, limit = Infinity) {
  let best = null;
  for (const item of items) {
    const own = cost(item);
    if (own < limit) [best, limit] = [item, own];
  }
  return best;
}

/** Cuts a list wherever an item does not belong with the first of its run. @template T @param {T[]} items @param {(first: T, item: T) => boolean} belongs */
export function runs(items, belongs) {
  /** @type {T[][]} */
  const found = [];
  for (const item of items) {
    const last = found.at(-1);
    if (last && belongs(last[0], item)) last.push(item);
    else found.push([item]);
  }
  return found;
}
