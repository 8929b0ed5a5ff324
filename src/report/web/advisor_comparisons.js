// The section that sets one rank's kernels and host calls beside another's.

import { el } from "#web/dom.js";
import { formatDuration } from "#web/format.js";
import { tr } from "#web/language.js";
import { card, emptyState } from "#web/parts.js";
import { sortableTable } from "#web/table.js";

/** @import { Section } from "#web/frame.js" */
/** @import { Words } from "#web/language.js" */
/** @import { Column, TableData } from "#web/table.js" */

/**
 * @typedef {object} Comparisons
 * @property {{title: Words, summary: Words, table: TableData}[]} comparisons
 * @property {Words[]} not_compared
 * @property {TableData | null} rank_by_rank
 */

/**
 * Short headings for the workbook's columns. Others are left out.
 * @type {Map<string, Words>}
 */
const HEADINGS = new Map(Object.entries({
  "rank_id": tr("Rank", "Rank"),
  "Kernel Type": tr("Kernel type", "Kernel 类型"),
  "Core Type": tr("Core", "计算核"),
  "Kernel": tr("Kernel", "Kernel"),
  "Operator": tr("Operator", "算子"),
  "Input Shape": tr("Input shapes", "输入 shape"),
  "api name": tr("Host call", "Host API"),
  "compute": tr("Computing", "计算"),
  "communication": tr("Communication", "通信"),
  "free": tr("Free", "空闲"),
  "Total Duration": tr("Total", "总耗时"),
  "Self Time": tr("Self", "自身耗时"),
  "Avg Duration": tr("Mean", "平均"),
  "Calls": tr("Calls", "次数"),
}));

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
 * each figure next to the benchmark's.
 * @param {TableData} table
 */
function lossTable({ columns, rows, rowCount }) {
  /** @type {(Column & {from: number})[]} */
  const shown = columns.flatMap(({ name, unit }, from) => {
    const heading = HEADINGS.get(String(name).replace(`(${unit})`, ""));
    if (!heading || rows.every((row) => row[from] === null)) return [];
    const twin = columns.findIndex((column) => column.name === `Benchmark  ${name}`);
    const own = { name: heading, unit, from };
    return twin < 0 ? [own] : [own, { name: tr("Peer", "对比方"), unit, from: twin }];
  });
  const lost = columns.length - 1;
  const widest = Math.max(...rows.map((row) => Math.abs(Number(row[lost]))));
  shown.splice(shown.findIndex((column) => column.unit), 0, {
    name: tr("Time lost per step", "每个迭代损失的时间"),
    draw: (us) => lossBar(Number(us), widest),
    from: lost,
  });
  const cells = rows.map((row) => shown.map(({ from }) => row[from]));
  return sortableTable({ columns: shown, rows: cells, rowCount });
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
