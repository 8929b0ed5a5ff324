// The verdict: its outcome, the faults and imbalances, and what was not judged.

import { linkTo } from "#web/address.js";
import { NO_STEP, data } from "#web/cluster/data.js";
import { linksOf } from "#web/cluster/leads.js";
import { toDigits } from "#web/cluster/numbers.js";
import { METRICS } from "#web/cluster/times.js";
import { OUTCOMES } from "#web/cluster/wording.js";
import { el } from "#web/dom.js";
import { formatDifference, formatDuration, formatNumber, formatRanks, formatShare, formatSteps } from "#web/format.js";
import { tr } from "#web/language.js";
import { bullets, card, disclosure, findingCard, tiles } from "#web/parts.js";

/** @import { Finding } from "#web/cluster/data.js" */
/** @import { Content } from "#web/dom.js" */

const { findings, notes, stepUs, outcome, headline, jobRanks, judgedRanks, unjudged } = data.verdict;
const { mfu, opportunities } = data.budget;

const capture = data.captures?.list.find((each) => each.isChosen);

const FAULT_LABELS = {
  high: tr("Fault", "故障"),
  medium: tr("Likely fault", "很可能的故障"),
  low: tr("Possible fault", "可能的故障"),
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
        tr(`${alone} a step once the other faults are fixed`, `其他故障排除后为每迭代 ${alone}`),
    ],
    cost: { us: lostUs, share: lostUs / stepUs,
      label: others.length > 0 ? tr("lost per step, together", "每迭代合计损失") : tr("lost per step", "每迭代损失") },
    body: bullets(finding.evidence),
    remedies: [[action && [el("strong", {}, action, tr(". ", "。"))], finding.remedy]],
    evidence: [linksOf(finding), others.length > 0 &&
      disclosure(`others-${index + 1}`, tr(`${others.length} more with this cause`, `原因相同的另外 ${others.length} 项`),
        () => el("div", {}, others.map(detailsOf)))],
  });
  view.id = `finding-${index + 1}`;
  return view;
}

/** Green says that there is nothing to do, which takes more than that no rank is at fault. */
const isAllClear = findings.length + opportunities.length === 0 && !data.changes?.list.some((change) => change.us > 0) &&
  (data.captures?.list ?? []).every((each) => each.outcome === "no_fault");

const withoutFault = () => findingCard({
  ...(outcome === "no_fault"
    ? { tone: isAllClear ? "good" : "neutral", label: OUTCOMES.no_fault }
    : { tone: "medium", label: OUTCOMES.inconclusive }),
  title: headline,
  facts: [],
  body: [bullets(unjudged), opportunities.length > 0 && el("p", {},
    tr("The job can still be faster. ", "任务仍有提速空间。"),
    linkTo("opportunity-1", opportunities[0].summary))],
});

function figures() {
  if (data.times.length === 0) return null;
  const [greatest] = opportunities;
  const difference = data.changes && formatDifference(stepUs - data.changes.baseline.stepUs);
  return tiles([
    { label: data.steps[0] === NO_STEP ? tr("Captured time", "采集时长") : METRICS.total,
      value: formatDuration(stepUs),
      note: difference ? linkTo("changes", tr(`${difference} against the baseline`, `与基线相比 ${difference}`))
        : tr("on an average rank", "各 rank 的平均") },
    { label: tr("Ranks compared with a peer", "已与同类比较的 rank"), value: [judgedRanks, jobRanks].map(formatNumber).join(" / "),
      note: judgedRanks < jobRanks && tr("the others may be slow too", "其余 rank 是否较慢尚不可知") },
    mfu && { label: tr("FLOP utilisation", "算力利用率（MFU）"), value: formatShare(mfu.ofStep),
      note: [`${toDigits(mfu.teraflops)} / ${toDigits(mfu.peakTeraflops)} TFLOPS`,
        tr(`; ${formatShare(mfu.whileRunning)} while matmuls and attention run`,
          `；矩阵乘和注意力运行期间为 ${formatShare(mfu.whileRunning)}`)] },
    greatest && { label: tr("Greatest gain from tuning", "调优的最大单项收益"), value: formatDuration(greatest.gainUs),
      note: linkTo("opportunity-1",
        tr(`${formatShare(greatest.gainUs / stepUs)} of the step`, `占迭代耗时的 ${formatShare(greatest.gainUs / stepUs)}`)) },
  ].filter((figure) => !!figure));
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
    figures(),
    listCard(tr("What the data could not show", "数据无法说明的内容"),
      outcome === "fault" ? [...unjudged, ...notes] : notes),
    listCard(tr("Left out of this file", "本文件省略的内容"), data.leftOut),
  ],
});
