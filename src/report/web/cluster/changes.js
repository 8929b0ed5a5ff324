// What changed since the baseline, and the two budgets side by side.

import { colourOf, stepBar } from "#web/cluster/budget.js";
import { legend } from "#web/cluster/chart.js";
import { durationColumn, numberColumn } from "#web/cluster/columns.js";
import { data } from "#web/cluster/data.js";
import { el } from "#web/dom.js";
import { formatDifference, formatDuration } from "#web/format.js";
import { tr } from "#web/language.js";
import { bullets, card, findingCard } from "#web/parts.js";
import { sortableTable } from "#web/table.js";

/** @import { Baseline, Change } from "#web/cluster/data.js" */
/** @import { Words } from "#web/language.js" */

const NOW = tr("This job", "本次任务");
const BEFORE = tr("Baseline", "基线");

const { parts } = data.budget;
const { stepUs } = data.verdict;

/** @param {Change} change */
const cardOf = ({ us, summary, evidence }) => findingCard({
  ...(us > 0 ? { tone: "medium", label: tr("Slower", "变慢") } : { tone: "good", label: tr("Faster", "变快") }),
  title: summary,
  facts: [],
  cost: { us: Math.abs(us), label: us > 0 ? tr("lost per step", "每迭代损失") : tr("gained per step", "每迭代节省") },
  body: bullets(evidence),
});

/** The lines that differ most come first. */
function budgetTable() {
  const rows = parts.flatMap((part) => part.lines.map(({ label, us, baselineUs }) =>
    [tr(`${part.label.en}: ${label.en}`, `${part.label.cn}：${label.cn}`), us - baselineUs, us, baselineUs]));
  return sortableTable({
    id: "budgets",
    columns: [{ name: tr("Part of the step", "耗时项") }, numberColumn(tr("Difference", "差值"), formatDifference),
      durationColumn(NOW), durationColumn(BEFORE)],
    rows: rows.sort((a, b) => Math.abs(Number(b[1])) - Math.abs(Number(a[1]))),
  }, 6);
}

/** @param {Baseline} baseline */
function budgets(baseline) {
  /** @type {(name: Words, key: "us" | "baselineUs", us: number) => import("#web/dom.js").Content} */
  const bar = (name, key, us) => [el("h4", {}, name, " · ", formatDuration(us)),
    stepBar(name, key, Math.max(stepUs, baseline.stepUs))];
  return card(bar(NOW, "us", stepUs), bar(BEFORE, "baselineUs", baseline.stepUs),
    legend(parts.map((part) => [colourOf(part), part.label])), budgetTable());
}

/** @returns {import("#web/frame.js").Section[]} none without a baseline */
export const changesSections = () => data.baseline === null ? [] : [{
  id: "changes",
  title: tr("Changes", "与基线相比"),
  content: [data.baseline.changes.map(cardOf), parts.length > 0 && budgets(data.baseline)],
}];
