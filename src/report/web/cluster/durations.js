// How long a group's operations take on each member, and who arrives late.

import { rankBars } from "#web/cluster/bars.js";
import { AXIS, COLOURS, axisLabel, chart, legend, tip } from "#web/cluster/chart.js";
import { controls, following } from "#web/cluster/choices.js";
import { NO_STEP, data } from "#web/cluster/data.js";
import { groupPicker, groupTable, noGroups, ofChosenGroup } from "#web/cluster/groups.js";
import { best, largest, lowerMedian } from "#web/cluster/numbers.js";
import { spanChart } from "#web/cluster/spans.js";
import { noStepTimes } from "#web/cluster/times.js";
import { perStep, stepLabel } from "#web/cluster/wording.js";
import { el, fill } from "#web/dom.js";
import { formatDuration, formatNumber } from "#web/format.js";
import { spoken, tr } from "#web/language.js";
import { card, disclosure } from "#web/parts.js";

/** @import { Group, GroupDetail, Operation } from "#web/cluster/data.js" */
/** @import { Content } from "#web/dom.js" */

const WAITING = tr("Waiting for it", "其他 rank 在等待");
const LATE = tr("The last has not arrived", "最后的 rank 尚未到达");
const TOGETHER = tr("All have arrived", "全部到达之后");

/** @param {GroupDetail} detail */
function memberBars({ members }) {
  if (members.length === 0) return noStepTimes();
  /** @type {(name: import("#web/language.js").Words, colour: string, of: (member: number[]) => number) => import("#web/cluster/bars.js").Part} */
  const part = (name, colour, of) => ({ name, colour, values: members.map((each) => Math.max(0, of(each))) });
  const unmatched = part(tr("Partner not in the dumps", "数据中没有对端"), COLOURS.grey,
    // The page's numbers have four digits.
    ([, elapsed, wait, transfer]) => (wait + transfer < 0.998 * elapsed ? elapsed - wait - transfer : 0));
  return rankBars(members.map(([rank]) => rank), [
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
  return chart(320, () => ({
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
function operationView({ spans }) {
  const [lateRank, arrival] = best(spans, ([, start]) => start) ?? [0, 0];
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
  if (arrival > 0) bars.push({ row: lateRow, start: 0, length: arrival, colour: COLOURS.suspect, name: LATE });
  return [
    el("p", { className: "reading" }, late
      ? [el("strong", {}, tr(`Rank ${lateRank} arrives last`, `rank ${lateRank} 最后到达`)),
        others.length === 1 ? tr(`, by ${late}.`, `，晚 ${late}。`)
          : tr(`, ${late} after the median of the others.`, `，比其他 rank 的中位数晚 ${late}。`)]
      : tr("The dumps hold no other end of this operation.", "数据中没有该算子的其他参与方。")),
    legend([[COLOURS.suspect, LATE], [COLOURS.orange, WAITING], [COLOURS.blue, TOGETHER]]),
    spanChart({
      rows: spans.map(([rank]) => ({ label: `rank ${rank}`, isMarked: Boolean(late) && rank === lateRank })),
      bars,
      end: largest(spans.map(([, start, length]) => start + length)),
    }),
  ];
}

/** @param {Operation[]} operations */
function costliest(operations) {
  const shown = el("div", {});
  const buttons = operations.map(({ name, step, spans }, i) =>
    el("button", { onclick: () => show(i) },
      el("b", {}, formatDuration(largest(spans.map(([, , length]) => length)))),
      step !== NO_STEP && [" · ", stepLabel(step)], el("br", {}), name));
  /** @param {number} index */
  function show(index) {
    buttons.forEach((button, i) => (button.ariaPressed = String(i === index)));
    fill(shown, operationView(operations[index]));
  }
  show(0);
  return [el("h3", {}, tr("Costliest operations, on one clock", "耗时最长的算子（已对齐时钟）")),
    el("div", { className: "tabs" }, buttons), shown];
}

/** @type {(group: Group, detail: GroupDetail) => Content} */
const view = (_, detail) => [
  el("div", { className: "beside wide-first" },
    el("div", {}, el("h3", {}, tr("Time on each rank", "各 rank 耗时")), memberBars(detail)),
    el("div", {}, el("h3", {}, tr("Distribution of durations", "耗时分布")), distribution(detail.histogram))),
  detail.operations.length > 0 && costliest(detail.operations),
];

/** @returns {import("#web/frame.js").Section} */
export const durationsSection = () => ({
  id: "durations",
  title: tr("Communication time", "通信耗时"),
  lead: tr(`A group's operations, ${perStep.en}. The late rank has the shortest bar: the others wait for it.`,
    `通信域内的算子耗时，统计范围：${perStep.cn}。最晚到达的 rank 柱子最短，因为其他 rank 在等它。`),
  content: data.groups.length === 0 ? noGroups() : card(
    controls(groupPicker()),
    following(["group"], () => ofChosenGroup(view)),
    disclosure(tr("All groups as a table", "以表格显示全部通信域"), groupTable)),
});
