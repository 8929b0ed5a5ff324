// The names that several views use.

import { NO_STEP, data, rowOfRank } from "#web/cluster/data.js";
import { formatRanks } from "#web/format.js";
import { tr } from "#web/language.js";

/** @import { Group } from "#web/cluster/data.js" */

export const OUTCOMES = {
  fault: tr("Fault", "故障"),
  no_fault: tr("No fault", "无故障"),
  inconclusive: tr("Inconclusive", "无法判断"),
};

/** @param {number} host */
export const hostLabel = (host) => data.ranks.hostNames[host] || tr(`host ${host}`, `主机 ${host}`);

/** @param {number} rank */
export function rankTitle(rank) {
  const host = data.ranks.hostNames[data.ranks.host[rowOfRank.get(rank) ?? -1]];
  return host ? `rank ${rank} · ${host}` : `rank ${rank}`;
}

/** @param {number} step */
export const stepLabel = (step) =>
  step === NO_STEP ? tr("the whole capture", "整个采集") : tr(`step ${step}`, `迭代 ${step}`);

/** @param {number} stage */
export const stageLabel = (stage) => tr(`Stage ${stage}`, `阶段 ${stage}`);

/**
 * Its role or, without metadata, what groups like it have in common.
 * @param {Group} group
 */
export function dimensionOf({ role, isPointToPoint, members }) {
  if (role === "default_group") return tr("World", "全局");
  if (role) return tr(role.toUpperCase(), role.toUpperCase());
  if (isPointToPoint) return tr("Send/receive", "点对点");
  return tr(`Group of ${members.length}`, `${members.length} 卡通信域`);
}

/** @param {Group} group */
export function groupLabel(group) {
  const [dimension, ranks] = [dimensionOf(group), formatRanks(group.members, 4)];
  return tr(`${dimension.en}: ${ranks.en}`, `${dimension.cn}：${ranks.cn}`);
}

/** What the figures of groups and kernels cover. */
export const perStep = data.steps.length > 1
  ? tr("per step, as the mean of all steps", "每个迭代（所有迭代的平均）")
  : tr(`in ${stepLabel(data.steps[0]).en}`, stepLabel(data.steps[0]).cn);

export const needsLevel1 = tr(
  "Profile at Level1 or above to record it.", "请使用 Level1 或更高级别采集。");
