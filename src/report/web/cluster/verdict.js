// The verdict: its outcome, the faults and imbalances, and what was not judged.

import { NO_STEP, data } from "#web/cluster/data.js";
import { linksOf } from "#web/cluster/leads.js";
import { mean } from "#web/cluster/numbers.js";
import { METRICS, valuesOf } from "#web/cluster/times.js";
import { el } from "#web/dom.js";
import { formatDuration, formatRanks, formatShare, formatSteps } from "#web/format.js";
import { tr } from "#web/language.js";
import { bullets, card, disclosure, findingCard, tiles } from "#web/parts.js";

/** @import { Finding } from "#web/cluster/data.js" */
/** @import { Content } from "#web/dom.js" */

const { findings, notes, stepUs, outcome, headline, unjudged } = data.verdict;

const capture = data.captures?.list.find((each) => each.isChosen);

const FAULT_LABELS = {
  high: tr("Fault", "故障"),
  medium: tr("Likely fault", "很可能的故障"),
  low: tr("Possible fault", "可能的故障"),
};

const ACTIONS = {
  exclude_host: tr("Exclude the host", "排除该主机"),
  check_network: tr("Check the network", "检查网络"),
  fix_software: tr("Fix the software", "修改软件"),
  investigate: tr("Investigate", "进一步排查"),
};

/** @param {Finding} finding */
function detailsOf(finding) {
  return [el("p", {}, el("strong", {}, finding.headline)), bullets(finding.evidence), linksOf(finding)];
}

/**
 * @param {Finding} finding
 * @param {number} index
 */
function cardOf(finding, index) {
  const { isFault, confidence, lostUs, lostUsIfAlone, steps, device, action } = finding;
  const others = findings.filter((each) => each.toldWith === index);
  const ranks = [...new Set([finding, ...others].flatMap((each) => each.ranks))].sort((a, b) => a - b);
  const alone = formatDuration(lostUsIfAlone);
  const listed = formatRanks(ranks);
  const view = findingCard({
    tone: isFault ? (confidence === "high" ? "high" : "medium") : "low",
    label: isFault ? FAULT_LABELS[confidence] : tr("Imbalance", "负载不均"),
    title: finding.headline,
    facts: [
      others.length > 0 ? tr(`${listed.en} have this cause`, `${listed.cn} 的原因相同`) : listed,
      others.length === 0 && device !== null && tr(`device ${device}`, `设备 ${device}`),
      steps.length > 0 && formatSteps(steps),
      lostUsIfAlone > 1.25 * lostUs &&
        tr(`${alone} a step once the other faults are mended`, `其他故障排除后为每迭代 ${alone}`),
    ],
    cost: { us: lostUs, share: lostUs / stepUs,
      label: others.length > 0 ? tr("lost per step, together", "每迭代合计损失") : tr("lost per step", "每迭代损失") },
    body: bullets(finding.evidence),
    remedies: [[action && [el("strong", {}, ACTIONS[action], tr(". ", "。"))], finding.remedy]],
    evidence: [linksOf(finding), others.length > 0 &&
      disclosure(`others-${index + 1}`, tr(`${others.length} more with this cause`, `原因相同的另外 ${others.length} 项`),
        () => el("div", {}, others.map(detailsOf)))],
  });
  view.id = `finding-${index + 1}`;
  return view;
}

const withoutFault = () => findingCard({
  ...(outcome === "no_fault"
    ? { tone: "good", label: tr("Healthy", "正常") }
    : { tone: "neutral", label: tr("No verdict", "无结论") }),
  title: headline, facts: [], body: bullets(unjudged),
});

function figures() {
  if (data.times.length === 0) return null;
  const meanOf = (/** @type {string} */ metric) =>
    mean(valuesOf(metric, 0).filter((value) => value !== null));
  return tiles([
    { label: data.steps[0] === NO_STEP ? tr("Captured time", "采集时长") : METRICS.total,
      value: formatDuration(stepUs), note: tr("on an average rank", "各 rank 的平均") },
    ...["computing", "exposed", "idle"].map((metric) => ({
      label: METRICS[metric], value: formatShare(meanOf(metric) / stepUs), note: formatDuration(meanOf(metric)),
    })),
  ]);
}

/** @type {(title: Content, lines: Content[]) => Content} */
const listCard = (title, lines) => lines.length > 0 && card(el("h4", {}, title), bullets(lines));

/** @returns {import("#web/frame.js").Section} */
export const verdictSection = () => ({
  id: "verdict",
  title: tr("Verdict", "结论"),
  lead: capture && tr(`Of the capture ${capture.name} alone.`, `仅针对采集 ${capture.name}。`),
  content: [
    outcome !== "fault" && withoutFault(),
    findings.map((finding, index) => finding.toldWith === null && cardOf(finding, index)),
    listCard(tr("What the data could not show", "数据无法说明的内容"),
      outcome === "fault" ? [...unjudged, ...notes] : notes),
    listCard(tr("Left out of this file", "本文件省略的内容"), data.leftOut),
    figures(),
  ],
});
