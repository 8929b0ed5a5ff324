// Where each rank's step goes, and what the spread between ranks points to.

import { rankBars } from "#web/cluster/bars.js";
import { COLOURS } from "#web/cluster/chart.js";
import { chosen, controls, following, picker } from "#web/cluster/choices.js";
import { durationColumn } from "#web/cluster/columns.js";
import { data, faults, isOnNetwork, rowOfRank, suspects } from "#web/cluster/data.js";
import { groupsInOrder } from "#web/cluster/groups.js";
import { best, groupBy, largest, mean, smallest } from "#web/cluster/numbers.js";
import { METRICS, aboveStageMedian, allRows, hasStages, noStepTimes, stepPicker, valuesOf } from "#web/cluster/times.js";
import { groupLabel, hostLabel, stageLabel } from "#web/cluster/wording.js";
import { el } from "#web/dom.js";
import { formatDuration, formatShare } from "#web/format.js";
import { tr } from "#web/language.js";
import { card, disclosure, emptyState } from "#web/parts.js";
import { sortableTable } from "#web/table.js";

/** @import { Content } from "#web/dom.js" */
/** @import { Words } from "#web/language.js" */

/** Shares of the step that count as a spread: less for a rank that the verdict names. */
const SPREAD = 0.05;
const SUSPECTS_SPREAD = 0.01;

const POINTS_TO = {
  computing: tr("The spread points to computation.", "差异指向计算。"),
  idle: tr("The spread points to scheduling.", "差异指向调度。"),
  exposed: tr("The spread points to communication.", "差异指向通信。"),
};

function rowsInScope() {
  const [kind, index] = chosen.scope.split(" ");
  if (kind === "stage") return allRows.filter((row) => data.ranks.stage[row] === Number(index));
  if (kind === "group") return data.groups[Number(index)].members.flatMap((rank) => rowOfRank.get(rank) ?? []);
  return allRows;
}

/** @type {(metric: string, rows: number[]) => number} */
function meanOf(metric, rows) {
  const values = valuesOf(metric);
  return mean(rows.map((row) => Number(values[row])));
}

/**
 * The rank that lies farthest above its peers, and in what. One that computes or idles for longer
 * makes the others wait, which counts as their communication.
 * @param {number[]} rows
 */
function widestSpread(rows) {
  const [computing, idle, exposed] = /** @type {const} */ (["computing", "idle", "exposed"]).map((metric) => {
    const excess = aboveStageMedian(valuesOf(metric), rows);
    const row = best(rows, (each) => Number(excess[each])) ?? 0;
    return { metric, rank: data.ranks.ids[row], excess: Number(excess[row]) };
  });
  const own = computing.excess >= idle.excess ? computing : idle;
  return own.excess >= exposed.excess / 2 ? own : exposed;
}

/** @type {(heading: Words, sentence: Words) => Content} */
const reading = (heading, sentence) => [el("strong", {}, heading), tr(" ", ""), sentence];

/** @param {number[]} rows */
function spreadSentence(rows) {
  const step = meanOf("total", rows);
  const { metric, rank, excess } = widestSpread(rows);
  if (excess >= step * (suspects.has(rank) ? SUSPECTS_SPREAD : SPREAD)) {
    const [time, share] = [formatDuration(excess), formatShare(excess / step)];
    const name = metric === "idle" ? tr("idle time", "空闲") : METRICS[metric];
    return reading(POINTS_TO[metric],
      tr(`Rank ${rank} has ${time} more ${name.en.toLowerCase()} than the median of its peers, which is ${share} of the step.`,
        `rank ${rank} 的${name.cn}比同类的中位数多 ${time}，占迭代的 ${share}。`));
  }
  const stages = [...groupBy(rows, (row) => data.ranks.stage[row]).values()].map((own) => meanOf("computing", own));
  const gap = largest(stages) - smallest(stages);
  if (gap >= step * SPREAD && !faults.some(isOnNetwork)) {
    return reading(POINTS_TO.computing,
      tr(`The heaviest stage computes for ${formatDuration(gap)} longer than the lightest; within each stage the ranks are even.`,
        `最重的阶段比最轻的阶段多计算 ${formatDuration(gap)}；各阶段内部的 rank 是均衡的。`));
  }
  if (faults.some(isOnNetwork)) {
    return reading(tr("The ranks are even, which points to communication.", "各 rank 耗时均衡，问题指向通信。"),
      tr("A slow link holds up all the ranks that depend on it alike.", "慢链路会同等地拖慢所有依赖它的 rank。"));
  }
  if (rows.length === 1) return tr("One rank has no spread.", "只有一个 rank，没有差异可比较。");
  return reading(tr("The ranks are even.", "各 rank 耗时均衡。"),
    tr(`None lies ${100 * SPREAD}% of the step above its peers in computation, idle time or communication.`,
      `没有 rank 的计算、空闲或通信比同类高出迭代耗时的 ${100 * SPREAD}%。`));
}

/** @param {number[]} rows */
function rankTable(rows) {
  const columns = Object.keys(METRICS).map((metric) => valuesOf(metric));
  return sortableTable({
    columns: [{ name: "Rank", draw: String }, { name: tr("Host", "主机") },
      ...Object.values(METRICS).map(durationColumn)],
    rows: rows.map((row) =>
      [data.ranks.ids[row], hostLabel(data.ranks.host[row]), ...columns.map((values) => values[row])]),
  });
}

function view() {
  const times = data.times[chosen.times];
  const rows = rowsInScope().filter((row) => times.computing[row] !== null);
  if (rows.length === 0) return emptyState(tr("These ranks have no times in this step", "这些 rank 在该迭代没有数据"));
  const [computing, overlapped, exposed, idle] = [times.computing, times.overlapped, times.exposed, times.idle]
    .map((column) => rows.map((row) => Number(column[row])));
  return [
    el("p", { className: "reading" }, spreadSentence(rows)),
    rankBars(rows.map((row) => data.ranks.ids[row]), [
      { name: tr("Pure computation", "纯计算"), colour: COLOURS.blue,
        values: computing.map((time, i) => Math.max(0, time - overlapped[i])) },
      { name: METRICS.overlapped, colour: COLOURS.sky, values: overlapped },
      { name: METRICS.exposed, colour: COLOURS.orange, values: exposed },
      { name: METRICS.idle, colour: COLOURS.grey, values: idle },
    ]),
    disclosure(tr("As a table", "以表格显示"), () => rankTable(rows)),
  ];
}

function scopes() {
  /** @type {[string, Words][]} */
  const options = [["all", tr("all ranks", "全部 rank")]];
  const stages = hasStages ? [...new Set(data.ranks.stage)].filter((stage) => stage >= 0) : [];
  for (const stage of stages.sort((a, b) => a - b)) options.push([`stage ${stage}`, stageLabel(stage)]);
  for (const group of groupsInOrder) options.push([`group ${group}`, groupLabel(data.groups[group])]);
  return options;
}

/** @returns {import("#web/frame.js").Section} */
export const overviewSection = () => ({
  id: "overview",
  title: tr("Step time", "计算与通信"),
  lead: tr("Computation and communication on each rank. Exposed communication includes waiting for other ranks.",
    "各 rank 的计算与通信耗时。未掩盖的通信包含等待其他 rank 的时间。"),
  content: data.times.length === 0 ? noStepTimes() : card(
    controls(picker("scope", tr("Ranks", "范围"), scopes()), stepPicker()),
    following(["scope", "times"], view)),
});
