// Where each rank's step goes.

import { rankBars } from "#web/cluster/bars.js";
import { chosen, controls, following, picker } from "#web/cluster/choices.js";
import { data, rowOfRank } from "#web/cluster/data.js";
import { groupsInOrder } from "#web/cluster/groups.js";
import { METRICS, allRows, hasStages, noStepTimes, stepPicker, valuesOf } from "#web/cluster/times.js";
import { groupLabel, hostLabel, stageLabel } from "#web/cluster/wording.js";
import { COLOURS } from "#web/colours.js";
import { durationColumn } from "#web/columns.js";
import { el } from "#web/dom.js";
import { tr } from "#web/language.js";
import { card, disclosure, emptyState } from "#web/parts.js";
import { sortableTable } from "#web/table.js";

/** @import { Words } from "#web/language.js" */

const FINDINGS_SHOWN = 3;

function rowsInScope() {
  const [kind, index] = chosen.scope.split(" ");
  if (kind === "stage") return allRows.filter((row) => data.ranks.stage[row] === Number(index));
  if (kind === "group") return data.groups[Number(index)].members.flatMap((rank) => rowOfRank.get(rank) ?? []);
  return allRows;
}

/**
 * The findings that name one of `rows` in the chosen step.
 * @param {number[]} rows
 */
function readings(rows) {
  const ranks = new Set(rows.map((row) => data.ranks.ids[row]));
  const { step } = data.times[chosen.times];
  const findings = data.verdict.findings.filter((finding) =>
    finding.ranks.some((rank) => ranks.has(rank)) &&
    (step === null || finding.steps.length === 0 || finding.steps.includes(step)));
  const sentences = findings.length > 0 ? findings.slice(0, FINDINGS_SHOWN).map(({ headline }) => headline)
    : [tr("The verdict names none of these ranks.", "结论没有指出其中任何 rank。")];
  return sentences.map((sentence) => el("p", { className: "reading" }, sentence));
}

/** @param {number[]} rows */
function rankTable(rows) {
  const columns = Object.keys(METRICS).map((metric) => valuesOf(metric));
  return sortableTable({
    id: "ranks",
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
  const parts = [
    { name: tr("Pure computation", "纯计算"), colour: COLOURS.blue,
      values: computing.map((time, i) => Math.max(0, time - overlapped[i])) },
    { name: METRICS.overlapped, colour: COLOURS.sky, values: overlapped },
    { name: METRICS.exposed, colour: COLOURS.orange, values: exposed },
    { name: METRICS.idle, colour: COLOURS.grey, values: idle },
  ];
  const name = tr("Bar chart of each rank's step time", "各 rank 迭代耗时的柱状图");
  return [
    readings(rows),
    rankBars({ name, zoomKey: `zoom-${chosen.scope}` }, rows.map((row) => data.ranks.ids[row]), parts),
    disclosure("ranks", tr("As a table", "以表格显示"), () => rankTable(rows)),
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
