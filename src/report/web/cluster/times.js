// Each rank's times in the chosen step.

import { chosen, picker } from "#web/cluster/choices.js";
import { data } from "#web/cluster/data.js";
import { groupBy, lowerMedian } from "#web/cluster/numbers.js";
import { stepLabel } from "#web/cluster/wording.js";
import { tr } from "#web/language.js";
import { emptyState } from "#web/parts.js";

/** @import { Column } from "#web/cluster/data.js" */
/** @import { Words } from "#web/language.js" */

/** @type {Record<string, Words>} */
export const METRICS = {
  computing: tr("Computation", "计算"),
  exposed: tr("Exposed communication", "未掩盖的通信"),
  overlapped: tr("Overlapped communication", "被掩盖的通信"),
  idle: tr("Idle", "空闲"),
  total: tr("Step time", "迭代耗时"),
  caused: tr("Waiting it caused, summed over ranks", "造成的等待（各 rank 之和）"),
  suffered: tr("Waiting it suffered", "承受的等待"),
};

/**
 * By row; null for a rank without that step.
 * @param {string} metric
 * @param {number} [times] in `data.times`
 */
export function valuesOf(metric, times = chosen.times) {
  const columns = data.times[times];
  if (metric !== "total") return columns[/** @type {Column} */ (metric)];
  return columns.computing.map((computing, row) =>
    computing === null ? null : computing + (columns.exposed[row] ?? 0) + (columns.idle[row] ?? 0));
}

/**
 * How far each of `rows` lies above the median of those of them in its pipeline stage, since stages
 * differ by design. By row; null for the others.
 * @param {(number | null)[]} values
 * @param {number[]} rows
 */
export function aboveStageMedian(values, rows) {
  /** @type {(number | null)[]} */
  const excess = values.map(() => null);
  const known = rows.filter((row) => values[row] !== null);
  for (const stage of groupBy(known, (row) => data.ranks.stage[row]).values()) {
    const median = lowerMedian(stage.map((row) => Number(values[row])));
    for (const row of stage) excess[row] = Number(values[row]) - median;
  }
  return excess;
}

export const allRows = data.ranks.ids.map((_, row) => row);
export const hasStages = new Set(data.ranks.stage).size > 1;

export const stepPicker = () =>
  picker("times", tr("Step", "迭代"), data.times.map(({ step }, i) =>
    [i, step === null ? tr("mean of all", "全部的平均") : stepLabel(step)]));

export const noStepTimes = () =>
  emptyState(tr("The dumps have no step times", "数据中没有迭代耗时"),
    tr("Profile with NPU activities, and keep each rank's ASCEND_PROFILER_OUTPUT folder.",
      "请采集 NPU 活动，并保留各 rank 的 ASCEND_PROFILER_OUTPUT 目录。"));
