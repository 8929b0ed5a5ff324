// What changed since the baseline, and the two budgets side by side.

import { durationColumn, numberColumn } from "#web/columns.js";
import { el } from "#web/dom.js";
import { formatDifference, formatDuration } from "#web/format.js";
import { tr } from "#web/language.js";
import { bullets, card, findingCard, legend } from "#web/parts.js";
import { PART_COLOURS, stepBar } from "#web/step_bar.js";
import { sortableTable } from "#web/table.js";

/** @import { Words } from "#web/language.js" */
/** @import { Part } from "#web/step_bar.js" */

/** @typedef {{us: number, summary: Words, evidence: Words[]}} Change negative if it shortened the step */
/** @typedef {{stepUs: number, parts: Part[]}} Step */
/**
 * @typedef {object} Changes
 * @property {string} path of the baseline
 * @property {Words} headline
 * @property {Change[]} list the greatest first
 * @property {Words[]} notes what could not be compared
 * @property {Step} now
 * @property {Step} baseline
 * @property {[label: Words, us: number, baselineUs: number][]} lines of either budget
 */

const NOW = tr("This job", "本次任务");
const BASELINE = tr("Baseline", "基线");

/** @param {Change} change */
const cardOf = ({ us, summary, evidence }) => findingCard({
  ...(us > 0 ? { tone: "medium", label: tr("Slower", "变慢") } : { tone: "good", label: tr("Faster", "变快") }),
  title: summary,
  facts: [],
  cost: { us: Math.abs(us), label: us > 0 ? tr("lost per step", "每迭代损失") : tr("gained per step", "每迭代节省") },
  body: bullets(evidence),
});

/** @param {Changes["lines"]} lines */
const budgetTable = (lines) => sortableTable({
  id: "budgets",
  columns: [{ name: tr("Part of the step", "耗时项") }, numberColumn(tr("Difference", "差值"), formatDifference),
    durationColumn(NOW), durationColumn(BASELINE)],
  rows: [...lines].sort((a, b) => Math.abs(b[1] - b[2]) - Math.abs(a[1] - a[2]))
    .map(([label, us, baselineUs]) => [label, us - baselineUs, us, baselineUs]),
}, 6);

/** @param {Changes} changes */
function budgets({ now, baseline, lines }) {
  /** @type {(name: Words, step: Step) => import("#web/dom.js").Content} */
  const bar = (name, { stepUs, parts }) => [el("h4", {}, name, " · ", formatDuration(stepUs)),
    stepBar(name, parts, Math.max(now.stepUs, baseline.stepUs))];
  const labels = new Map([...now.parts, ...baseline.parts].map(({ part, label }) => [PART_COLOURS[part], label]));
  return card(bar(NOW, now), bar(BASELINE, baseline), legend([...labels]), budgetTable(lines));
}

/**
 * @param {Changes | null} changes
 * @returns {import("#web/frame.js").Section[]} none without a baseline
 */
export const changesSections = (changes) => changes === null ? [] : [{
  id: "changes",
  title: tr("Changes", "与基线相比"),
  lead: [tr("The baseline is ", "基线："), el("code", {}, changes.path)],
  content: [
    el("p", {}, el("strong", {}, changes.headline)),
    bullets(changes.notes),
    changes.list.map(cardOf),
    changes.lines.length > 0 && budgets(changes),
  ],
}];
