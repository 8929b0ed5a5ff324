// How long a group's operations take on each member, and who arrives late.

import { followAddress, go } from "#web/address.js";
import { rankBars } from "#web/cluster/bars.js";
import { AXIS, axisLabel, chart, tip } from "#web/cluster/chart.js";
import { chosen, controls, following, offer } from "#web/cluster/choices.js";
import { NO_STEP, data, isOnNetwork } from "#web/cluster/data.js";
import { groupPicker, groupTable, lastToArrive, noGroups, ofChosenGroup } from "#web/cluster/groups.js";
import { largest, lowerMedian } from "#web/cluster/numbers.js";
import { spanChart } from "#web/cluster/spans.js";
import { noStepTimes } from "#web/cluster/times.js";
import { perStep, stepLabel } from "#web/cluster/wording.js";
import { COLOURS } from "#web/colours.js";
import { el } from "#web/dom.js";
import { formatDuration, formatNumber } from "#web/format.js";
import { spoken, tr } from "#web/language.js";
import { card, disclosure, legend } from "#web/parts.js";

/** @import { Group, GroupDetail, Operation } from "#web/cluster/data.js" */
/** @import { Content } from "#web/dom.js" */

const WAITING = tr("Waiting for the last", "等待最后到达的 rank");
const LATE = tr("The last has not arrived", "最后的 rank 尚未到达");
const TOGETHER = tr("All have arrived", "全部到达之后");

/** Some rank is always the last. These are the ones that the verdict blames for being late. */
const latecomers = new Set(data.verdict.findings.filter((finding) => finding.isFault && !isOnNetwork(finding))
  .flatMap((fault) => fault.ranks));

/** @param {GroupDetail} detail */
function memberBars({ members }) {
  if (members.length === 0) return noStepTimes();
  /** @type {(name: import("#web/language.js").Words, colour: string, of: (member: number[]) => number) => import("#web/cluster/bars.js").Part} */
  const part = (name, colour, of) => ({ name, colour, values: members.map((each) => Math.max(0, of(each))) });
  const unmatched = part(tr("Partner not in the dumps", "数据中没有对端"), COLOURS.grey,
    // The page's numbers have four digits.
    ([, elapsed, wait, transfer]) => (wait + transfer < 0.998 * elapsed ? elapsed - wait - transfer : 0));
  const name = tr("Bar chart of each member's transfer and wait", "各成员传输与等待耗时的柱状图");
  return rankBars({ name, zoomKey: `zoom-members-${chosen.group}` }, members.map(([rank]) => rank), [
    part(tr("Transfer", "传输"), COLOURS.blue, ([, , , transfer]) => transfer),
    part(tr("Wait for the last to arrive", "等待最后到达的 rank"), COLOURS.orange, ([, , wait]) => wait),
    ...(unmatched.values.some((time) => time > 0) ? [unmatched] : []),
  ]);
}

/** @param {number[]} histogram */
function distribution(histogram) {
  const first = Math.max(0, histogram.findIndex((count) => count > 0) - 2);
  const counts = [...histogram.slice(first), 0, 0];
  const edge = (/** @type {number} */ i) => formatDuration(2 ** ((first + i) / 2));
  const operations = tr("Operations", "算子数");
  /** @param {{dataIndex: number}[]} series */
  const describeBin = ([{ dataIndex: i }]) =>
    tip(`${edge(i)} – ${edge(i + 1)}`, [[operations, formatNumber(counts[i])]]);
  return chart({ name: tr("Histogram of the operations' durations", "算子耗时的直方图"), height: 320 }, () => ({
    grid: { left: 56, right: 16, top: 52, bottom: 44 },
    tooltip: { trigger: "axis", axisPointer: { type: "shadow" }, formatter: describeBin },
    xAxis: { ...AXIS, type: "category", data: counts.map((_, i) => edge(i)), axisLabel: axisLabel(),
      name: spoken(tr("duration, on a logarithmic scale", "耗时（对数刻度）")) },
    yAxis: { ...AXIS, name: spoken(operations), nameLocation: "end", nameGap: 14, minInterval: 1, axisLabel: axisLabel() },
    series: [{ type: "bar", data: counts.map((count) => count || null), color: COLOURS.blue,
      barCategoryGap: "8%", barMinHeight: 2, barMaxWidth: 64 }],
  }));
}

/** @param {Operation} operation */
function operationView(operation) {
  const { spans } = operation;
  const [lateRank, arrival] = lastToArrive(operation);
  const isBlamed = latecomers.has(lateRank);
  const lateColour = isBlamed ? COLOURS.suspect : COLOURS.grey;
  const others = spans.filter(([rank]) => rank !== lateRank).map(([, start]) => start);
  const late = others.length > 0 && formatDuration(arrival - lowerMedian(others));
  const bars = spans.flatMap(([, start, length], row) => {
    const split = Math.min(arrival, start + length);
    return [
      { row, start, length: split - start, colour: COLOURS.orange, name: WAITING },
      { row, start: split, length: start + length - split, colour: COLOURS.blue, name: TOGETHER },
    ].filter((bar) => bar.length > 0);
  });
  const lateRow = spans.findIndex(([rank]) => rank === lateRank);
  if (arrival > 0) bars.push({ row: lateRow, start: 0, length: arrival, colour: lateColour, name: LATE });
  return [
    el("p", { className: "reading" }, late
      ? [el("strong", {}, tr(`Rank ${lateRank} arrives last`, `rank ${lateRank} 最后到达`)),
        others.length === 1 ? tr(`, by ${late}.`, `，晚 ${late}。`)
          : tr(`, ${late} after the median of the others.`, `，比其他 rank 的中位数晚 ${late}。`),
        !isBlamed && tr(" The verdict finds no fault in that.", "结论并未将此判为故障。")]
      : tr("The dumps hold no other end of this operation.", "数据中没有该算子的其他参与方。")),
    legend([[lateColour, LATE], [COLOURS.orange, WAITING], [COLOURS.blue, TOGETHER]]),
    spanChart({
      name: tr("Timeline of the operation on each rank", "该算子在各 rank 上的时间线"),
      zoomKey: `zoom-operation-${chosen.group}-${chosen.operation}`,
      rows: spans.map(([rank]) => ({ label: `rank ${rank}`, isMarked: Boolean(late) && isBlamed && rank === lateRank })),
      bars,
      end: largest(spans.map(([, start, length]) => start + length)),
    }),
  ];
}

const costliest = () => data.groups[chosen.group].detail?.operations ?? [];
const shownOperation = () => (chosen.operation < costliest().length ? chosen.operation : 0);

/** @type {(operation: Operation, index: number) => HTMLElement} */
function operationTab({ name, step, spans }, index) {
  const tab = el("button", { onclick: () => go(tab, { operation: index }) },
    el("b", {}, formatDuration(largest(spans.map(([, , length]) => length)))),
    step !== NO_STEP && [" · ", stepLabel(step)], el("br", {}), name);
  return followAddress(tab, () => (tab.ariaPressed = String(index === shownOperation())));
}

/** @type {(group: Group, detail: GroupDetail) => Content} */
const groupView = (_, detail) => [
  el("div", { className: "beside wide-first" },
    el("div", {}, el("h3", {}, tr("Time on each rank", "各 rank 耗时")), memberBars(detail)),
    el("div", {}, el("h3", {}, tr("Distribution of durations", "耗时分布")), distribution(detail.histogram))),
  detail.operations.length > 0 && [
    el("h3", {}, tr("Costliest operations, on one clock", "耗时最长的算子（已对齐时钟）")),
    el("div", { className: "tabs" }, detail.operations.map(operationTab))],
];

function view() {
  const most = largest(data.groups.map(({ detail }) => detail?.operations.length ?? 0));
  offer("operation", [...Array(most).keys()]);
  return card(
    controls(groupPicker()),
    following(["group"], () => ofChosenGroup(groupView)),
    following(["group", "operation"], () => costliest().length > 0 && operationView(costliest()[shownOperation()])),
    disclosure("groups", tr("All groups as a table", "以表格显示全部通信域"), groupTable));
}

/** @returns {import("#web/frame.js").Section} */
export const durationsSection = () => ({
  id: "durations",
  title: tr("Communication time", "通信耗时"),
  lead: tr(`A group's operations, ${perStep.en}. The late rank has the shortest bar: the others wait for it.`,
    `通信域内的算子耗时，统计范围：${perStep.cn}。最晚到达的 rank 柱子最短，因为其他 rank 在等它。`),
  content: data.groups.length === 0 ? noGroups() : view(),
});
