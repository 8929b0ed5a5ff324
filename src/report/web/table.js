// A table that can be sorted and filtered, and shows its rows a few at a time.

import { amend, followAddress, inAddress } from "#web/address.js";
import { el, fill } from "#web/dom.js";
import { columnFormat } from "#web/format.js";
import { spoken, tr } from "#web/language.js";
import { emptyState, searchBox } from "#web/parts.js";

/** @import { Content } from "#web/dom.js" */
/** @import { Words } from "#web/language.js" */

/** @typedef {Words | string | number | null} Cell */
/**
 * @typedef {object} Column
 * @property {Words | string} name
 * @property {Words} [heading] in place of `name`, which is then the workbook's
 * @property {string} [unit]
 * @property {string} [meaning]
 * @property {(cell: Cell, row: Cell[]) => Content} [draw] in place of the plain value
 */
/**
 * @typedef {object} TableData
 * @property {Column[]} columns
 * @property {Cell[][]} rows cells beyond the columns are for `draw` alone
 * @property {number} [rowCount] more than `rows` holds if some were left out
 * @property {string} [id] under which the address keeps its order and filter
 */

const MORE_ROWS = 100;
const FILTERED_ROWS = 6;
const LONG_TEXT = 90;
const collator = new Intl.Collator("en", { numeric: true });

/**
 * Empty cells come last in both directions.
 * @type {(column: number, direction: number) => (a: Cell[], b: Cell[]) => number}
 */
const byColumn = (column, direction) => (rowA, rowB) => {
  const [a, b] = [rowA[column], rowB[column]];
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  if (typeof a === "number" && typeof b === "number") return direction * (a - b);
  const text = (/** @type {Words | string | number} */ cell) =>
    typeof cell === "number" ? String(cell) : spoken(cell);
  return direction * collator.compare(text(a), text(b));
};

/**
 * A number matches only in full, so that 37 finds rank 37 and no duration that has those digits.
 * @type {(cell: Cell, word: string) => boolean}
 */
function matches(cell, word) {
  if (cell === null || typeof cell === "number") return cell !== null && String(cell) === word;
  return (typeof cell === "string" ? cell : `${cell.en} ${cell.cn}`).toLowerCase().includes(word);
}

/** @type {(cell: Cell, formatNumber: (value: number) => string) => Content} */
function plainValue(cell, formatNumber) {
  if (cell === null) return el("span", { className: "muted" }, "–");
  if (typeof cell === "number") return formatNumber(cell);
  // The style sheet shortens it, so a copy has it all.
  return typeof cell === "string" && cell.length > LONG_TEXT
    ? el("details", { className: "long" }, el("summary", {}, cell))
    : cell;
}

/** @param {Column} column */
function headingOf({ name, heading, unit }) {
  const namesUnit = spoken(heading ?? name).toLowerCase().includes(`(${unit?.toLowerCase()})`);
  return [heading ?? name, unit && !namesUnit ? ` (${unit === "us" ? "µs" : unit})` : null];
}

/** @type {(shown: number, matching: number, held: number, all: number) => Content} */
const countsOf = (shown, matching, held, all) => [
  matching < held
    ? tr(`${shown} shown; ${matching} of ${held} rows match`, `${held} 行中有 ${matching} 行匹配，显示 ${shown} 行`)
    : shown < all && tr(`${shown} of ${all} rows`, `共 ${all} 行，显示 ${shown} 行`),
  held < all && tr(` · this page holds the first ${held}`, ` · 本页面仅包含前 ${held} 行`),
];

/**
 * @param {TableData} data
 * @param {number} [firstRows] how many to show until more are asked for
 * @returns {HTMLElement}
 */
export function sortableTable({ columns, rows, rowCount = rows.length, id }, firstRows = 10) {
  if (rows.length === 0) return emptyState(tr("No rows", "没有数据"));
  const numbers = columns.map((_, i) =>
    rows.map((row) => row[i]).filter((cell) => typeof cell === "number"));
  const formats = columns.map(({ unit }, i) => columnFormat(numbers[i], Boolean(unit)));
  const isNumeric = numbers.map((values) => values.length > 0);
  const alignment = isNumeric.map((numeric) => (numeric ? "number" : "text"));
  const body = el("tbody", {});
  const foot = el("div", { className: "table-foot" });
  /** `sort` counts columns from 1, and is negative for a descending order. */
  let view = { sort: 0, filter: "" };
  let shown = firstRows;

  /** @param {Cell[]} row */
  const drawRow = (row) =>
    el("tr", {}, columns.map(({ draw }, i) =>
      el("td", { className: alignment[i] }, draw ? draw(row[i], row) : plainValue(row[i], formats[i]))));

  function draw() {
    const words = view.filter.toLowerCase().split(/\s+/).filter(Boolean);
    const kept = rows.filter((row) => words.every((word) => columns.some((_, i) => matches(row[i], word))));
    const sorted = Math.abs(view.sort) - 1;
    if (sorted in columns) kept.sort(byColumn(sorted, Math.sign(view.sort)));
    headings.forEach((heading, i) =>
      (heading.ariaSort = i !== sorted ? null : view.sort < 0 ? "descending" : "ascending"));
    filter.value = view.filter;
    fill(body, kept.slice(0, shown).map(drawRow));
    const showMore = () => {
      shown += MORE_ROWS;
      draw();
    };
    fill(foot, countsOf(Math.min(shown, kept.length), kept.length, rows.length, rowCount),
      shown < kept.length && el("button", { onclick: showMore }, tr("Show more", "显示更多")));
  }

  /** @param {Partial<typeof view>} changes */
  function change(changes) {
    view = { ...view, ...changes };
    draw();
    if (id) amend(box, { [`${id}.sort`]: view.sort || "", [`${id}.filter`]: view.filter });
  }

  /** @param {number} column */
  function sortBy(column) {
    const first = isNumeric[column] ? -(column + 1) : column + 1;
    change({ sort: view.sort === first ? -first : first });
  }

  function obey() {
    const asked = { sort: Number(inAddress(`${id}.sort`)) || 0, filter: inAddress(`${id}.filter`) };
    if (asked.sort === view.sort && asked.filter === view.filter) return;
    view = asked;
    draw();
  }

  const filter = searchBox(tr("Filter rows", "筛选行"), (text) => change({ filter: text }));
  const headings = columns.map((column, i) =>
    el("th", { className: alignment[i], title: column.heading ? spoken(column.name) : column.meaning ?? "" },
      el("button", { onclick: () => sortBy(i) }, headingOf(column))));
  const table = el("table", {}, el("thead", {}, el("tr", {}, headings)), body);
  const box = el("div", { className: "table" },
    rows.length >= FILTERED_ROWS && filter, el("div", { className: "scroll" }, table), foot);
  draw();
  return id ? followAddress(box, obey) : box;
}
