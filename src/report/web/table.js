// A table that sorts when a heading is clicked, and shows its rows a few at a time.

import { el, fill } from "#web/dom.js";
import { columnFormat } from "#web/format.js";
import { spoken, tr } from "#web/language.js";
import { emptyState } from "#web/parts.js";

/** @import { Content } from "#web/dom.js" */
/** @import { Words } from "#web/language.js" */

/** @typedef {Words | string | number | null} Cell */
/**
 * @typedef {object} Column
 * @property {Words | string} name
 * @property {string} [unit]
 * @property {string} [meaning]
 * @property {(cell: Cell, row: Cell[]) => Content} [draw] in place of the plain value
 */
/**
 * @typedef {object} TableData
 * @property {Column[]} columns
 * @property {Cell[][]} rows
 * @property {number} [rowCount] more than `rows` holds if some were left out
 */

const MORE_ROWS = 100;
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

/** @type {(cell: Cell, formatNumber: (value: number) => string) => Content} */
function plainValue(cell, formatNumber) {
  if (cell === null) return el("span", { className: "muted" }, "–");
  if (typeof cell === "number") return formatNumber(cell);
  if (typeof cell !== "string" || cell.length <= LONG_TEXT) return cell;
  const start = cell.slice(0, LONG_TEXT).split("\n")[0];
  return el("details", { className: "long" }, el("summary", {}, start, "…"), el("pre", {}, cell));
}

/** @param {Column} column */
function headingOf({ name, unit }) {
  const namesUnit = spoken(name).toLowerCase().includes(`(${unit?.toLowerCase()})`);
  return [name, unit && !namesUnit ? ` (${unit})` : null];
}

/**
 * @param {TableData} data
 * @param {number} [firstRows] how many to show until more are asked for
 * @returns {HTMLElement}
 */
export function sortableTable({ columns, rows, rowCount = rows.length }, firstRows = 10) {
  if (rows.length === 0) return emptyState(tr("No rows", "没有数据"));
  const numbers = columns.map((_, i) =>
    rows.map((row) => row[i]).filter((cell) => typeof cell === "number"));
  const formats = columns.map(({ unit }, i) => columnFormat(numbers[i], Boolean(unit)));
  const isNumeric = numbers.map((values) => values.length > 0);
  const alignment = isNumeric.map((numeric) => (numeric ? "number" : ""));
  const body = el("tbody", {});
  const foot = el("div", { className: "table-foot" });
  let ordered = rows;
  let shown = firstRows;

  /** @param {Cell[]} row */
  const drawRow = (row) =>
    el("tr", {}, columns.map(({ draw }, i) =>
      el("td", { className: alignment[i] }, draw ? draw(row[i], row) : plainValue(row[i], formats[i]))));

  function draw() {
    shown = Math.min(shown, rows.length);
    fill(body, ordered.slice(0, shown).map(drawRow));
    const showMore = () => {
      shown += MORE_ROWS;
      draw();
    };
    fill(foot,
      shown < rowCount && tr(`${shown} of ${rowCount} rows`, `共 ${rowCount} 行，显示 ${shown} 行`),
      shown < rows.length && el("button", { onclick: showMore }, tr("Show more", "显示更多")),
      rows.length < rowCount &&
        tr(` · this page holds the first ${rows.length}`, ` · 本页面仅包含前 ${rows.length} 行`));
  }

  /** @param {number} column */
  function sortBy(column) {
    const before = headings[column].ariaSort;
    const descends = before ? before === "ascending" : isNumeric[column];
    for (const heading of headings) heading.ariaSort = null;
    headings[column].ariaSort = descends ? "descending" : "ascending";
    ordered = [...rows].sort(byColumn(column, descends ? -1 : 1));
    draw();
  }

  const headings = columns.map((column, i) =>
    el("th", { className: alignment[i], title: column.meaning ?? "" },
      el("button", { onclick: () => sortBy(i) }, headingOf(column))));
  draw();
  const table = el("table", {}, el("thead", {}, el("tr", {}, headings)), body);
  return el("div", { className: "table" }, el("div", { className: "scroll" }, table), foot);
}
