// Numbers as people read them.

import { tr } from "#web/language.js";

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/**
 * One format for all `values`, so that their digits line up. Ids and counts get no commas.
 * @param {number[]} values
 * @param {boolean} hasUnit
 * @returns {(value: number) => string}
 */
export function columnFormat(values, hasUnit) {
  const isWhole = values.every(Number.isInteger);
  const decimals = isWhole ? 0 : values.every((value) => Math.abs(value) >= 100) ? 1 : 3;
  return new Intl.NumberFormat("en", {
    minimumFractionDigits: decimals,
    maximumFractionDigits: decimals,
    useGrouping: hasUnit || !isWhole,
  }).format;
}

/**
 * `12,345.7` or `0.125`.
 * @param {number} value
 */
export const formatNumber = (value) => columnFormat([value], true)(value);

/**
 * Three digits, in the largest of `units` that fits. Each is 1,000 of the one before.
 * @param {number} value in the first unit
 * @param {string[]} units
 */
function scaled(value, units) {
  let power = 0;
  while (power + 1 < units.length && Math.abs(value) >= 999.5 * 1000 ** power) power++;
  return `${threeDigits.format(value / 1000 ** power)} ${units[power]}`;
}

/** @param {number} microseconds */
export const formatDuration = (microseconds) => scaled(microseconds, ["µs", "ms", "s"]);

/** @param {number} microseconds */
export const formatDifference = (microseconds) => (microseconds > 0 ? "+" : "") + formatDuration(microseconds);

/** @param {number} bytes */
export const formatBytes = (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB"]);

/** @param {number} share 0 to 1 */
export function formatShare(share) {
  return share > 0 && share < 0.001 ? "<0.1%" : `${(share * 100).toFixed(1)}%`;
}

/**
 * `0-7, 64`, cut short after `maxRanges` ranges.
 * @param {number[]} ascending
 */
export function formatRanges(ascending, maxRanges = 8) {
  /** @type {[number, number][]} */
  const ranges = [];
  for (const value of ascending) {
    const last = ranges.at(-1);
    if (last && last[1] + 1 === value) last[1] = value;
    else ranges.push([value, value]);
  }
  const shown = ranges.slice(0, maxRanges).map(([a, b]) => (a === b ? `${a}` : `${a}-${b}`));
  return shown.join(", ") + (ranges.length > maxRanges ? ", …" : "");
}

/** @type {(noun: string, chinese: string) => (ascending: number[], maxRanges?: number) => import("#web/language.js").Words} */
const listOf = (noun, chinese) => (ascending, maxRanges) => {
  const ranges = formatRanges(ascending, maxRanges);
  return tr(`${noun}${ascending.length === 1 ? "" : "s"} ${ranges}`, `${chinese} ${ranges}`);
};

export const formatRanks = listOf("rank", "rank");
export const formatSteps = listOf("step", "迭代");
export const formatStages = listOf("stage", "流水线阶段");
