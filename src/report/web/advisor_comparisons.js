// The section that sets one rank's kernels and host calls beside another's.

import { el } from "#web/dom.js";
import { formatDifference } from "#web/format.js";
import { tr } from "#web/language.js";
import { card, emptyState } from "#web/parts.js";
import { sortableTable } from "#web/table.js";

/** @import { Section } from "#web/frame.js" */
/** @import { Words } from "#web/language.js" */
/** @import { Cell, Column, TableData } from "#web/table.js" */

/**
 * @typedef {object} Comparisons
 * @property {{title: Words, summary: Words, table: TableData, benchmark_us_per_step: number,
 *   ratios: (number | null)[]}[]} comparisons
 * @property {{title: Words, overall: Cell[][], remarks: Words[]} | null} details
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
  "Waiting": tr("Waiting", "等待"),
  "Avg Duration": tr("Mean", "平均"),
  "Calls": tr("Calls", "次数"),
}));

/** The bars' full length stands for at least this part of all time, so that noise looks small. */
const LEAST_SCALE = 0.1;

/** The rows of OverallMetrics that are not named after a kernel or a group. */
const OVERALL_NAMES = new Map(Object.entries({
  "Computing Time": tr("Computing", "计算"),
  "Flash Attention (Forward)": tr("Attention, forward", "Attention 前向"),
  "Flash Attention (Backward)": tr("Attention, backward", "Attention 反向"),
  "Conv (Forward)": tr("Convolution, forward", "卷积前向"),
  "Conv (Backward)": tr("Convolution, backward", "卷积反向"),
  "Matmul": tr("Matmul", "矩阵乘"),
  "Vector": tr("Vector kernels", "Vector 算子"),
  "Cube": tr("Other cube kernels", "其他 Cube 算子"),
  "SDMA (Tensor Move)": tr("Tensor moves", "张量搬运"),
  "Other": tr("Other", "其他"),
  "Uncovered Communication Time": tr("Communication outside computing", "未被计算掩盖的通信"),
  "Uncovered Communication Overlapped": tr("Shared by two groups", "两个通信域重叠"),
  "Free Time": tr("Free", "空闲"),
  "SDMA": tr("Copies", "拷贝"),
  "Free": tr("Idle", "无任务"),
  "E2E Time": tr("All", "总计"),
}));

/**
 * A column of bars: to the right for time lost, and to the left for time gained.
 * @type {(name: Words, losses: number[], wholeUs: number) => Column}
 */
function lossColumn(name, losses, wholeUs) {
  const scale = Math.max(LEAST_SCALE * wholeUs, ...losses.map(Math.abs)) || 1;
  const draw = (/** @type {Cell} */ cell) => {
    const us = Number(cell);
    const bar = el("span", { className: us > 0 ? "lost" : "gained" });
    bar.style.width = `${(50 * Math.abs(us)) / scale}%`;
    return el("span", { className: "loss" },
      formatDifference(us), el("span", { className: "track" }, bar));
  };
  return { name, draw };
}

/** @type {Column} */
const RATIO = {
  name: tr("Ratio", "倍数"),
  draw: (ratio) => (ratio === null ? "" : `${Number(ratio).toFixed(2)}×`),
};

/** @type {(heading: Words) => Words} */
const ofBenchmark = ({ en, cn }) => tr(`${en}, benchmark`, `${cn}（基准）`);

/**
 * The workbook's table for reading: the name, then the time lost, which is its last column, and the
 * ratio, then each figure next to the benchmark's.
 * @type {(table: TableData, id: string, wholeUs: number, ratios: (number | null)[]) => HTMLElement}
 */
function lossTable({ columns, rows, rowCount }, id, wholeUs, ratios) {
  /** @type {(Column & {from: number})[]} */
  const shown = columns.flatMap(({ name, unit }, from) => {
    const heading = HEADINGS.get(String(name).replace(`(${unit})`, ""));
    if (!heading || rows.every((row) => row[from] === null)) return [];
    const twin = columns.findIndex((column) => column.name === `Benchmark  ${name}`);
    const own = { name: heading, unit, from };
    return twin < 0 ? [own] : [own, { name: ofBenchmark(heading), unit, from: twin }];
  });
  const lost = columns.length - 1;
  const losses = rows.map((row) => Number(row[lost]));
  shown.splice(shown.findIndex((column) => column.unit), 0,
    { ...lossColumn(tr("Time lost per step", "每个迭代损失的时间"), losses, wholeUs), from: lost },
    { ...RATIO, from: lost + 1 });
  const cells = rows.map((row, i) => shown.map(({ from }) => (from > lost ? ratios[i] : row[from])));
  return sortableTable({ id, columns: shown, rows: cells, rowCount });
}

/** @param {TableData} table */
function rankTable(table) {
  const times = table.columns.flatMap(({ name, unit }, i) =>
    (unit && String(name).startsWith("Benchmark") ? [i] : []));
  const steps = table.rows.map((row) => times.reduce((sum, i) => sum + Number(row[i]), 0));
  const ratios = table.rows.map((row, i) => (steps[i] ? 1 + Number(row.at(-1)) / steps[i] : null));
  return lossTable(table, "ranks", Math.max(...steps), ratios);
}

/**
 * The first two levels of OverallMetrics, whose names are indented by tabs.
 * @param {Cell[][]} overall
 */
function overallTable(overall) {
  const shown = overall.filter(([name]) => !String(name).startsWith("\t\t"));
  const rows = shown.map(([index, base, , , own]) => {
    const name = String(index).trim();
    const { en, cn } = OVERALL_NAMES.get(name) ?? tr(name, name.replace(/: Communication$/, "：通信"));
    const indent = name === index ? "" : "\u2003";
    const ratio = base ? Number(own) / Number(base) : null;
    return [tr(indent + en, indent + cn), 1000 * (Number(own) - Number(base)), ratio, own, base];
  });
  const losses = rows.map((row) => Number(row[1]));
  const time = tr("Time", "耗时");
  const columns = [
    { name: tr("All steps together", "所有迭代合计") },
    lossColumn(tr("Time lost", "损失的时间"), losses, 1000 * Number(rows.at(-1)?.at(-1))),
    RATIO,
    { name: time, unit: "ms" },
    { name: ofBenchmark(time), unit: "ms" },
  ];
  return sortableTable({ id: "overall", columns, rows }, rows.length);
}

/** @type {(data: Comparisons) => Section} */
export const comparisonSection = ({ comparisons, details, not_compared, rank_by_rank }) => ({
  id: "comparison",
  title: tr("Comparison", "比对"),
  content: [
    rank_by_rank && card(
      el("h3", {}, tr("Rank by rank", "逐 rank 比对")),
      el("p", {}, tr("Each rank's mean step beside the benchmark's.", "各 rank 的平均迭代耗时与基准的对比。")),
      rankTable(rank_by_rank)),
    details && card(
      el("h3", {}, details.title),
      details.overall.length > 0 && overallTable(details.overall),
      details.remarks.map((remark) => el("p", {}, remark)),
      el("p", {}, tr("The workbook has the other comparisons.", "其他比对结果见工作簿。"))),
    comparisons.map(({ title, summary, table, benchmark_us_per_step, ratios }, i) =>
      card(el("h3", {}, title), el("p", {}, summary),
        lossTable(table, `comparison${i}`, benchmark_us_per_step, ratios))),
    not_compared.map((reason) => emptyState(reason)),
  ],
});
