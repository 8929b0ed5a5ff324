// A suspect beside a healthy peer.

import { chosen, controls, following, picker } from "#web/cluster/choices.js";
import { data } from "#web/cluster/data.js";
import { excerptsView } from "#web/cluster/excerpts.js";
import { largest, sum, toDigits } from "#web/cluster/numbers.js";
import { perStep } from "#web/cluster/wording.js";
import { durationColumn, numberColumn } from "#web/columns.js";
import { el } from "#web/dom.js";
import { formatDifference, formatSteps } from "#web/format.js";
import { tr } from "#web/language.js";
import { card, emptyState } from "#web/parts.js";
import { sortableTable } from "#web/table.js";

/** @import { Comparison, Kernels } from "#web/cluster/data.js" */

/** @param {Comparison} comparison */
const pairLabel = ({ ranks: [suspect, peer] }) =>
  tr(`rank ${suspect} beside rank ${peer}`, `rank ${suspect} 对比 rank ${peer}`);

/** @type {(lost: number, most: number) => HTMLElement} */
function lostCell(lost, most) {
  const bar = el("i", {});
  bar.style.width = `${lost > 0 ? (100 * lost) / most : 0}%`;
  return el("span", { className: "lost" }, el("span", {}, bar), formatDifference(lost));
}

/** @type {(kernels: Kernels, ranks: number[]) => HTMLElement} */
function kernelTable({ rows, rowCount }, [suspect, peer]) {
  // A full bar is at least a twentieth of the kernels' time, so that noise does not look like loss.
  const most = Math.max(sum(rows.map(([, , , , time]) => time)) / 20,
    largest(rows.map(([, , , , time, peerTime]) => time - peerTime)));
  const isByType = chosen.kernelKey === "byType";
  return sortableTable({
    id: "kernels",
    columns: [
      { name: isByType ? tr("Type", "算子类型") : tr("Name", "算子名称") },
      { name: isByType ? tr("Core", "计算单元") : tr("Input shapes", "输入 shape") },
      { name: tr("Time lost", "多耗时"), draw: (lost) => lostCell(Number(lost), most) },
      durationColumn(`Rank ${suspect}`),
      durationColumn(`Rank ${peer}`),
      numberColumn(tr("Ratio", "比值"), (ratio) => `${ratio.toFixed(2)}×`),
      { name: tr("Calls", "调用次数"),
        draw: (calls, row) => `${toDigits(Number(calls), 7)} / ${toDigits(Number(row.at(-1)), 7)}` },
    ],
    rows: rows.map(([name, detail, calls, peerCalls, time, peerTime]) =>
      [name, detail || null, time - peerTime, time || null, peerTime || null,
        time > 0 && peerTime > 0 ? time / peerTime : null, calls, peerCalls]),
    rowCount,
  }, 8);
}

function kernelsView() {
  const { kernels, kernelSteps, ranks, finding } = data.comparisons[chosen.comparison];
  if (!kernels) {
    return emptyState(tr("The dumps of these ranks have no kernels", "这两个 rank 的数据中没有算子"),
      tr("Keep their profiler databases, or kernel_details.csv.", "请保留其 profiler 数据库或 kernel_details.csv。"));
  }
  const { en, cn } = pairLabel(data.comparisons[chosen.comparison]);
  const steps = formatSteps(kernelSteps);
  const scope = kernelSteps.length > 0 ? tr(`per step, in ${steps.en}`, `每个迭代（${steps.cn}）`) : perStep;
  return [
    el("p", { className: "reading" },
      finding === null && tr("No rank is suspect of slow kernels or a slow host; these two are shown for reference. ",
        "没有 rank 被怀疑算子慢或主机慢，以下两个 rank 仅供参考。"),
      tr(`Kernels of ${en}, ${scope.en}.`, `${cn} 的算子耗时，统计范围：${scope.cn}。`)),
    kernelTable(chosen.kernelKey === "byType" ? kernels.byType : kernels.byShape, ranks),
  ];
}

/**
 * The timelines come first where the verdict blames the host, whose kernels are as fast as any.
 * @param {boolean} isFirst
 */
const timelines = (isFirst) => following(["comparison"], () => {
  const comparison = data.comparisons[chosen.comparison];
  const { isOfHost = false, isFault = true } = data.verdict.findings[comparison.finding ?? -1] ?? {};
  return isFault && isOfHost === isFirst && comparison.kernels !== null &&
    [el("h3", {}, tr("Host calls and their device tasks", "主机调用与设备任务")), excerptsView(comparison)];
});

const noSuspect = () =>
  emptyState(tr("No rank is suspect of slow kernels or a slow host", "没有 rank 被怀疑算子慢或主机慢"),
    data.ranks.ids.length > 1 && [el("code", {}, "rankscope compare"),
      tr(" sets any two ranks side by side.", " 可对比任意两个 rank。")]);

/** @returns {import("#web/frame.js").Section} */
export const comparisonSection = () => ({
  id: "comparison",
  title: tr("Suspect and peer", "快慢卡对比"),
  content: data.comparisons.length === 0 ? noSuspect() : card(
    controls(picker("comparison", tr("Ranks", "对比"), data.comparisons.map((each, i) => [i, pairLabel(each)]))),
    timelines(true),
    el("h3", {}, tr("Kernels", "算子")),
    controls(data.comparisons.some((each) => each.kernels) && picker("kernelKey", tr("Kernels by", "算子汇总方式"),
      [["byType", tr("type", "按类型")], ["byShape", tr("name and shape", "按名称和 shape")]])),
    following(["comparison", "kernelKey"], kernelsView),
    timelines(false)),
});
