// Where the mean rank's step goes, and the changes that would gain most.

import { COLOURS } from "#web/cluster/chart.js";
import { data } from "#web/cluster/data.js";
import { noStepTimes } from "#web/cluster/times.js";
import { el } from "#web/dom.js";
import { formatDuration, formatRanks, formatShare } from "#web/format.js";
import { named, tr } from "#web/language.js";
import { bullets, card, disclosure, findingCard } from "#web/parts.js";

/** @import { BudgetEntry, BudgetPart, Opportunity } from "#web/cluster/data.js" */
/** @import { Words } from "#web/language.js" */

const OPPORTUNITIES_SHOWN = 3;

const { parts, opportunities } = data.budget;
const { stepUs } = data.verdict;

const LOOKS = {
  compute: { colour: COLOURS.blue, meaning: tr("Kernels run.", "算子正在运行。") },
  transfer: { colour: COLOURS.green, meaning: tr("Data moves, and no kernel hides it.", "未被计算掩盖的数据传输。") },
  bubble: { colour: COLOURS.purple, meaning: tr("The pipeline fills and drains.", "流水线的填充与排空。") },
  wait: { colour: COLOURS.orange, meaning: tr("Another rank is late.", "等待较晚到达的 rank。") },
  idle: { colour: COLOURS.grey, meaning: tr("The device waits for its host.", "设备在等待主机。") },
};

/**
 * A step as one bar of its parts.
 * @param {Words} name for screen readers
 * @param {"us" | "baselineUs"} key
 * @param {number} fullUs the time that fills the width
 */
export const stepBar = (name, key, fullUs) =>
  named(el("div", { className: "step-bar", role: "img" }, parts.map((part) => {
    const piece = el("span", {});
    Object.assign(piece.style, { width: `${(100 * part[key]) / fullUs}%`, background: colourOf(part) });
    return piece;
  })), name);

/** @param {BudgetPart} part */
export const colourOf = ({ part }) => LOOKS[part].colour;

/** @param {BudgetEntry} entry */
const lineOf = ({ label, us }) =>
  el("div", { className: "line" }, el("span", {}, label), el("span", { className: "number" }, formatDuration(us)));

/** @param {BudgetPart} part */
function columnOf(part) {
  const column = el("div", {},
    el("h4", {}, part.label),
    el("div", {}, el("span", { className: "figure" }, formatDuration(part.us)), " ", formatShare(part.us / stepUs)),
    el("p", { className: "muted" }, LOOKS[part.part].meaning),
    part.lines.filter((line) => line.us > 0).map(lineOf));
  column.style.borderColor = colourOf(part);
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
      tr(`${more.length} more to gain from`, `另外 ${more.length} 项优化机会`), () => el("div", {}, more)),
  ];
}

/** @returns {import("#web/frame.js").Section} */
export const budgetSection = () => ({
  id: "budget",
  title: tr("Time budget", "耗时构成"),
  lead: tr("Where the step of an average rank goes. The parts add up to the step time.",
    "一个迭代的时间花在哪里（各 rank 的平均）。各部分之和等于迭代耗时。"),
  content: parts.length === 0 ? noStepTimes() : [
    card(stepBar(tr("The step, by part", "迭代耗时的构成"), "us", stepUs),
      el("div", { className: "budget" }, parts.filter((part) => part.us > 0).map(columnOf))),
    opportunities.length > 0 && opportunitiesView(),
  ],
});
