// Picking a communication group, for the two views that show one.

import { linkTo } from "#web/address.js";
import { chosen, picker } from "#web/cluster/choices.js";
import { data, isOnNetwork, rowOfRank } from "#web/cluster/data.js";
import { isSlow } from "#web/cluster/links.js";
import { best, largest, lowerMedian } from "#web/cluster/numbers.js";
import { dimensionOf, groupLabel } from "#web/cluster/wording.js";
import { durationColumn } from "#web/columns.js";
import { tr } from "#web/language.js";
import { emptyState } from "#web/parts.js";
import { sortableTable } from "#web/table.js";

/** @import { Finding, Group, GroupDetail, Operation } from "#web/cluster/data.js" */
/** @import { Content } from "#web/dom.js" */

/** Of a finding's cost: less waiting than this does not show it. */
const PLAIN_SHARE = 0.25;

const { groups } = data;
const dimensions = groups.map((group) => dimensionOf(group).en);

/** Indexes into `data.groups`, by dimension and lowest rank. */
export const groupsInOrder = groups.map((_, i) => i).sort((a, b) =>
  Number(dimensions[a] > dimensions[b]) - Number(dimensions[a] < dimensions[b]) ||
  groups[a].members[0] - groups[b].members[0]);

/**
 * How plainly `group` shows the finding: by its slow links, or by how long the others wait.
 * @type {(group: Group, finding: Finding) => number}
 */
function evidenceIn(group, finding) {
  const named = new Set(finding.ranks);
  const own = group.detail?.members.filter(([rank]) => named.has(rank)) ?? [];
  if (!group.detail || own.length === 0) return -Infinity;
  if (isOnNetwork(finding)) {
    const slow = group.detail.links.filter((link) => isSlow(link, [finding]));
    // Where no link was recorded, the smallest group that holds the most of its ranks.
    return slow.length > 0 ? largest(slow.map((link) => link[4])) : own.length / group.members.length - 2;
  }
  const shown = own.find(([rank]) => rank === finding.shownRank);
  const others = group.detail.members.filter(([rank]) => !named.has(rank));
  if (!shown || others.length === 0) return -Number.MAX_VALUE;
  return lowerMedian(others.map((member) => member[1])) - shown[1];
}

/** @param {Group} group */
const liesInOneStage = ({ members, isPointToPoint }) =>
  !isPointToPoint && new Set(members.map((rank) => data.ranks.stage[rowOfRank.get(rank) ?? -1])).size === 1;

/**
 * The index of the group that shows `finding` best; where none shows it, of the costliest.
 * @param {Finding} [finding]
 */
export function groupShowing(finding) {
  /** @param {Group} group */
  const cost = (group) => (group.isPointToPoint || !group.detail ? 0 : group.elapsed);
  if (!finding || finding.kind === "stage") return best(groupsInOrder, (i) => cost(groups[i])) ?? 0;
  const evidence = groups.map((group) => evidenceIn(group, finding));
  // Stages wait for each other without any fault, so the waiting within one says more.
  const plain = isOnNetwork(finding) ? [] : groupsInOrder.filter((i) =>
    evidence[i] > PLAIN_SHARE * finding.lostUs && liesInOneStage(groups[i]));
  return best(plain.length > 0 ? plain : groupsInOrder, (i) => evidence[i]) ?? 0;
}

/** @type {(operation: Operation) => [rank: number, start: number, length: number]} */
export const lastToArrive = ({ spans }) => best(spans, ([, start]) => start) ?? [0, 0, 0];

export const groupPicker = () =>
  picker("group", tr("Group", "通信域"), groupsInOrder.map((i) => [i, groupLabel(groups[i])]));

export const noGroups = () =>
  emptyState(tr("The dumps have no communication", "数据中没有通信"),
    tr("Profile a job of several ranks, with NPU activities.", "请采集多卡任务的 NPU 活动。"));

/** @param {(group: Group, detail: GroupDetail) => Content} view */
export function ofChosenGroup(view) {
  const group = groups[chosen.group];
  if (group.detail) return view(group, group.detail);
  return emptyState(tr("This group's charts were left out to keep the file small", "为控制文件大小，省略了该通信域的图表"),
    tr("Run again with its ranks in --rank_list.", "请用 --rank_list 指定其 rank 后重新运行。"));
}

export const groupTable = () => sortableTable({
  id: "groups",
  columns: [
    { name: tr("Group", "通信域"),
      draw: (label, row) => linkTo("durations", label, { group: Number(row.at(-1)), operation: 0 }) },
    { name: tr("Name", "名称") },
    { name: tr("Ranks", "rank 数") },
    { name: tr("Operations", "算子数") },
    ...[tr("Duration", "耗时"), tr("Wait", "等待"), tr("Transfer", "传输")].map(durationColumn),
  ],
  rows: [...groupsInOrder].sort((a, b) => groups[b].elapsed - groups[a].elapsed).map((i) => {
    const { name, members, ops, elapsed, wait, transfer } = groups[i];
    const isSplit = wait + transfer > 0;
    return [groupLabel(groups[i]), name, members.length, ops || null, ops > 0 ? elapsed : null,
      isSplit ? wait : null, isSplit ? transfer : null, i];
  }),
});
