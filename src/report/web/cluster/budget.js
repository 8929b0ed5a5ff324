// Where the mean rank's step goes, and the changes that would gain most.

import { data } from "#web/cluster/data.js";
import { noStepTimes } from "#web/cluster/times.js";
import { el } from "#web/dom.js";
import { formatDuration, formatRanks, formatShare } from "#web/format.js";
import { tr } from "#web/language.js";
import { bullets, card, disclosure, findingCard } from "#web/parts.js";
import { PART_COLOURS, stepBar } from "#web/step_bar.js";

/** @import { BudgetPart, Opportunity } from "#web/cluster/data.js" */

const OPPORTUNITIES_SHOWN = 3;

const { parts, opportunities } = data.budget;
const { stepUs, jobRanks } = data.verdict;

const MEANINGS = {
  compute: tr("Kernels run.", "算子正在运行。"),
  transfer: tr("Only data moves.", "只有传输，没有计算。"),
  bubble: tr("The pipeline fills and drains.", "流水线的填充与排空。"),
  wait: tr("Another rank is late.", "等待较晚到达的 rank。"),
  idle: tr("The device waits for its host.", "设备在等待主机。"),
};

/** @param {BudgetPart["lines"][number]} line */
const lineOf = ({ label, us }) =>
  el("div", { className: "line" }, el("span", {}, label), el("span", { className: "number" }, formatDuration(us)));

/** @param {BudgetPart} part */
function columnOf(part) {
  const column = el("div", {},
    el("h4", {}, part.label),
    el("div", {}, el("span", { className: "figure" }, formatDuration(part.us)), " ", formatShare(part.us / stepUs)),
    el("p", { className: "muted" }, MEANINGS[part.part]),
    part.lines.map(lineOf));
  column.style.borderColor = PART_COLOURS[part.part];
  return column;
}

/** @type {(opportunity: Opportunity, index: number) => HTMLElement} */
function cardOf({ gainUs, ranks, summary, evidence, remedy }, index) {
  const view = findingCard({
    tone: "low",
    label: tr("Opportunity", "优化机会"),
    title: summary,
    facts: [ranks.length > 0 && formatRanks(ranks)],
    cost: { us: gainUs, share: gainUs / stepUs, label: tr("to gain per step", "每迭代可节省") },
    body: bullets(evidence),
    remedies: [remedy],
  });
  view.id = `opportunity-${index + 1}`;
  return view;
}

function opportunitiesView() {
  const cards = opportunities.map(cardOf);
  const more = cards.slice(OPPORTUNITIES_SHOWN);
  return [
    el("p", { className: "muted" },
      tr("Each gain is what a replay of the step saves with that one change. Gains overlap, so they do not add up.",
        "每项收益是只做这一项改动后，回放该迭代所节省的时间。各项收益有重叠，不能直接相加。")),
    cards.slice(0, OPPORTUNITIES_SHOWN),
    more.length > 0 && disclosure("opportunities",
      tr(`Smaller gains: ${more.length} more`, `另外 ${more.length} 项优化机会`), () => el("div", {}, more)),
  ];
}

/** @returns {import("#web/frame.js").Section} */
export const budgetSection = () => ({
  id: "budget",
  title: tr("Time budget", "耗时构成"),
  lead: tr("Where the step of an average rank goes. The parts add up to the step time.",
    "一个迭代的时间花在哪里（各 rank 的平均）。各部分之和等于迭代耗时。"),
  content: parts.length === 0 ? noStepTimes() : [
    card(stepBar(tr("The step, by part", "迭代耗时的构成"), parts, stepUs),
      el("div", { className: "budget" }, parts.map(columnOf)),
      data.ranks.ids.length < jobRanks && el("p", { className: "muted" },
        tr("Transfer includes any waiting for ranks that were not read.", "传输时间包含等待未读取的 rank 的时间。"))),
    opportunities.length > 0 && opportunitiesView(),
  ],
});
