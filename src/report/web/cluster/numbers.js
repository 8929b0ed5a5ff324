// Arithmetic on arrays of any length.

/**
 * Without the zeros that would pad it to a number of decimals.
 * @type {(value: number, digits?: number) => string}
 */
export const toDigits = (value, digits = 3) => String(Number(value.toPrecision(digits)));

/** @param {number[]} values */
export const sum = (values) => values.reduce((a, b) => a + b, 0);

/** @param {number[]} values */
export const mean = (values) => sum(values) / values.length;

/** @param {number[]} values */
export const largest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

/** @param {number[]} values */
export const smallest = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);

/**
 * Of two, the smaller: one slow rank of a pair is not its own yardstick.
 * @param {number[]} values
 */
export const lowerMedian = (values) => Float64Array.from(values).sort()[(values.length - 1) >> 1];

/**
 * The first item with the highest score.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} score
 * @returns {T | undefined}
 */
export function best(items, score) {
  const scores = items.map(score);
  return items[scores.indexOf(largest(scores))];
}

/**
 * @template T, Key
 * @param {T[]} items
 * @param {(item: T) => Key} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<Key, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
