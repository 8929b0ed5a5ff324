// From a finding to the views that show it.

import { linkTo } from "#web/address.js";
import { data, isOnNetwork, rowOfRank } from "#web/cluster/data.js";
import { groupShowing, lastToArrive } from "#web/cluster/groups.js";
import { hasStages } from "#web/cluster/times.js";
import { el } from "#web/dom.js";
import { tr } from "#web/language.js";

/** @import { Finding } from "#web/cluster/data.js" */
/** @import { Content } from "#web/dom.js" */

/** @param {Finding} finding */
function metricShowing(finding) {
  if (isOnNetwork(finding)) return "exposed";
  return finding.isOfHost ? "idle" : "computing";
}

/**
 * What to pick so that every view shows `finding`.
 * @param {Finding} finding
 */
export function choicesFor(finding) {
  const struckOne = finding.steps.length < data.steps.length;
  const comparison = data.comparisons.findIndex((each) => each.finding === data.verdict.findings.indexOf(finding));
  const group = groupShowing(finding);
  const operations = data.groups[group]?.detail?.operations ?? [];
  return {
    rank: [finding.shownRank, ...finding.ranks].find((rank) => rowOfRank.has(rank)) ?? data.ranks.ids[0],
    metric: metricShowing(finding),
    baseline: hasStages && finding.kind !== "stage" ? "stage" : "none",
    times: struckOne ? Math.max(0, data.times.findIndex(({ step }) => step === finding.steps.at(-1))) : 0,
    arrangement: finding.kind === "host" ? "host" : "parallel",
    scope: "all",
    group,
    operation: isOnNetwork(finding) ? 0
      : Math.max(0, operations.findIndex((each) => finding.ranks.includes(lastToArrive(each)[0]))),
    ...(comparison >= 0 && { comparison }),
  };
}

/** @param {Finding} finding */
export function linksOf(finding) {
  const choices = choicesFor(finding);
  const hasGroup = data.groups[choices.group]?.members.some((rank) => finding.ranks.includes(rank));
  const onNetwork = isOnNetwork(finding);
  /** @type {[section: string, label: Content, isShown: boolean][]} */
  const views = [
    ["matrix", tr("The slow links", "慢链路"), hasGroup && onNetwork],
    ["layout", tr("Its place in the job", "在集群中的位置"), true],
    ["overview", tr("Its step time", "计算与通信耗时"), !onNetwork],
    ["durations", onNetwork ? tr("Its group's transfers", "所在通信域的传输") : tr("Its group's waiting", "所在通信域的等待"),
      hasGroup && finding.kind !== "stage"],
    ["pipeline", tr("The pipeline", "流水线"), data.pipeline !== null && finding.kind === "stage"],
    ["comparison", tr("Beside a peer", "与同类对比"), "comparison" in choices],
  ];
  return el("div", { className: "links" },
    views.map(([section, label, isShown]) => isShown && linkTo(section, [label, " ›"], choices)));
}
