// The section that sets one rank's kernels and host calls beside another's.

import { el } from "#web/dom.js";
import { formatDuration } from "#web/format.js";
import { tr } from "#web/language.js";
import { card, emptyState } from "#web/parts.js";
import { sortableTable } from "#web/table.js";

/** @import { Section } from "#web/frame.js" */
/** @import { Words } from "#web/language.js" */
/** @import { Cell, TableData } from "#web/table.js" */

/**
 * @typedef {object} Comparisons
 * @property {{title: Words, summary: Words, table: TableData}[]} comparisons
 * @property {Words[]} not_compared
 * @property {TableData | null} rank_by_rank
 */

/**
 * A bar to the right for time lost, and to the left for time gained.
 * @type {(us: number, widestUs: number) => HTMLElement}
 */
function lossBar(us, widestUs) {
  const bar = el("span", { className: us > 0 ? "lost" : "gained" });
  bar.style.width = `${(50 * Math.abs(us)) / (widestUs || 1)}%`;
  return el("span", { className: "loss" },
    (us > 0 ? "+" : "") + formatDuration(us), el("span", { className: "track" }, bar));
}

/**
 * The workbook's table for reading: the name, then the time lost, which is its last column, then
 * each figure next to the benchmark's. Row numbers, ratios and empty columns are left out.
 * @param {TableData} table
 */
function lossTable({ columns, rows, rowCount }) {
  const names = columns.map((column) => String(column.name));
  const lost = columns.length - 1;
  const shown = names.flatMap((name, i) => {
    if (i === lost || /^(Order Id|Benchmark|Diff|Min|Max)/.test(name)) return [];
    const twin = names.indexOf(`Benchmark  ${name}`);
    return rows.every((row) => row[i] === null) ? [] : twin < 0 ? [i] : [i, twin];
  });
  const firstTime = shown.findIndex((i) => columns[i].unit);
  shown.splice(firstTime < 0 ? shown.length : firstTime, 0, lost);

  const widest = Math.max(...rows.map((row) => Math.abs(Number(row[lost]))));
  const lostColumn = {
    name: tr("Time lost per step", "每个迭代损失的时间"),
    draw: (/** @type {Cell} */ us) => lossBar(Number(us), widest),
  };
  return sortableTable({
    columns: shown.map((i) => (i === lost ? lostColumn : columns[i])),
    rows: rows.map((row) => shown.map((i) => row[i])),
    rowCount,
  });
}

/** @type {(data: Comparisons) => Section} */
export const comparisonSection = ({ comparisons, not_compared, rank_by_rank }) => ({
  id: "comparison",
  title: tr("Comparison", "比对"),
  content: [
    rank_by_rank && card(
      el("h3", {}, tr("Rank by rank", "逐 rank 比对")),
      el("p", {}, tr("Each rank's mean step beside the benchmark's.", "各 rank 的平均迭代耗时与基准的对比。")),
      lossTable(rank_by_rank)),
    comparisons.map(({ title, summary, table }) =>
      card(el("h3", {}, title), el("p", {}, summary), lossTable(table))),
    not_compared.map((reason) => emptyState(reason)),
  ],
});
