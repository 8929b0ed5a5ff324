// The verdict: faults, imbalances and missing data, each with links to the views that show it.

import { linkTo } from "#web/cluster/choices.js";
import { NO_STEP, data, faults, isOnNetwork, rowOfRank } from "#web/cluster/data.js";
import { groupShowing } from "#web/cluster/groups.js";
import { mean } from "#web/cluster/numbers.js";
import { METRICS, hasStages, valuesOf } from "#web/cluster/times.js";
import { el } from "#web/dom.js";
import { formatDuration, formatRanks, formatShare, formatSteps } from "#web/format.js";
import { tr } from "#web/language.js";
import { card, findingCard, tiles } from "#web/parts.js";

/** @import { Finding } from "#web/cluster/data.js" */
/** @import { Content } from "#web/dom.js" */

const { findings, notes, stepUs, comparedRanks } = data.verdict;

const chosen = data.captures?.list.find((capture) => capture.isChosen);

const FAULT_LABELS = {
  high: tr("Fault", "故障"),
  medium: tr("Likely fault", "很可能的故障"),
  low: tr("Possible fault", "可能的故障"),
};

/** @param {Finding} finding */
function metricShowing(finding) {
  if (isOnNetwork(finding)) return "exposed";
  return !finding.isFault || ["compute", "frequency"].includes(finding.cause) ? "computing" : "idle";
}

/**
 * What to pick so that every view shows `finding`.
 * @param {Finding} finding
 */
export function choicesFor(finding) {
  const struckOne = finding.steps.length < data.steps.length;
  const comparison = data.comparisons.findIndex((each) => each.finding === findings.indexOf(finding));
  return {
    rank: finding.ranks.find((rank) => rowOfRank.has(rank)) ?? data.ranks.ids[0],
    metric: metricShowing(finding),
    baseline: hasStages && finding.kind !== "stage" ? "stage" : "none",
    times: struckOne ? Math.max(0, data.times.findIndex(({ step }) => step === finding.steps.at(-1))) : 0,
    arrangement: finding.kind === "host" ? "host" : "parallel",
    scope: "all",
    group: groupShowing(finding),
    ...(comparison >= 0 && { comparison }),
  };
}

/** @param {Finding} finding */
function linksOf(finding) {
  const choices = choicesFor(finding);
  const hasGroups = data.groups.length > 0;
  /** @type {[section: string, label: Content, isShown: boolean][]} */
  const views = [
    ["matrix", tr("The slow links", "慢链路"), hasGroups && isOnNetwork(finding)],
    ["layout", tr("Its place in the job", "在集群中的位置"), true],
    ["overview", tr("Its step time", "迭代耗时构成"), !isOnNetwork(finding)],
    ["durations", tr("Its group's waiting", "所在通信域的等待"), hasGroups && finding.kind !== "stage"],
    ["pipeline", tr("The pipeline", "流水线"), data.pipeline !== null && finding.kind === "stage"],
    ["comparison", tr("Beside a peer", "与同类对比"), "comparison" in choices],
  ];
  return el("div", { className: "links" },
    views.map(([section, label, isShown]) => isShown && linkTo(section, [label, " ›"], choices)));
}

/** @param {Finding} finding */
function cardOf(finding) {
  const { isFault, confidence, lostUs, lostUsIfAlone, steps } = finding;
  const alone = formatDuration(lostUsIfAlone);
  return findingCard({
    tone: isFault ? (confidence === "high" ? "high" : "medium") : "low",
    label: isFault ? FAULT_LABELS[confidence] : tr("Imbalance", "负载不均"),
    title: finding.headline,
    facts: [formatRanks(finding.ranks), steps.length > 0 && formatSteps(steps),
      lostUsIfAlone > 1.25 * lostUs &&
        tr(`${alone} a step once the other faults are mended`, `其他故障排除后为每迭代 ${alone}`)],
    cost: { us: lostUs, share: lostUs / stepUs, label: tr("lost per step", "每迭代损失") },
    body: el("ul", { className: "evidence" }, finding.evidence.map((line) => el("li", {}, line))),
    remedies: [finding.remedy],
    evidence: linksOf(finding),
  });
}

const noFault = () => findingCard(comparedRanks
  ? { tone: "good", label: tr("Healthy", "正常"), title: tr("No fault found", "未发现故障"), body: null,
    facts: [tr("No rank, host or link is slower than its peers.", "没有 rank、主机或链路比同类更慢。")] }
  : { tone: "neutral", label: tr("No verdict", "无结论"), title: tr("Too little data to judge", "数据不足，无法判断"), body: null,
    facts: [tr("It takes the step times of two or more ranks.", "需要至少两个 rank 的迭代耗时。")] });

function figures() {
  if (data.times.length === 0) return null;
  const meanOf = (/** @type {string} */ metric) =>
    mean(valuesOf(metric, 0).filter((value) => value !== null));
  const total = meanOf("total");
  return tiles([
    { label: data.steps[0] === NO_STEP ? tr("Captured time", "采集时长") : METRICS.total,
      value: formatDuration(total), note: tr("on an average rank", "各 rank 的平均") },
    ...["computing", "exposed", "idle"].map((metric) => ({
      label: METRICS[metric], value: formatShare(meanOf(metric) / total), note: formatDuration(meanOf(metric)),
    })),
  ]);
}

/** @type {(title: Content, lines: Content[]) => Content} */
const listCard = (title, lines) => lines.length > 0 &&
  card(el("h4", {}, title), el("ul", { className: "evidence" }, lines.map((line) => el("li", {}, line))));

/** @returns {import("#web/frame.js").Section} */
export const verdictSection = () => ({
  id: "verdict",
  title: tr("Verdict", "结论"),
  lead: chosen && tr(`Of the capture ${chosen.name} alone.`, `仅针对采集 ${chosen.name}。`),
  content: [
    faults.length === 0 && noFault(),
    findings.map(cardOf),
    listCard(tr("What the data could not show", "数据无法说明的内容"), notes),
    listCard(tr("Left out of this file", "本文件省略的内容"), data.leftOut),
    figures(),
  ],
});
