// The parallel layout: all ranks as a heat map.

import { go, linkTo } from "#web/address.js";
import { arrange, byHost, byParallelIndex, hasAxis, hasParallelLayout } from "#web/cluster/arrangement.js";
import { chart, colourScale, inkOn, tip } from "#web/cluster/chart.js";
import { chosen, controls, following, offer, picker } from "#web/cluster/choices.js";
import { data, rowOfRank, suspects } from "#web/cluster/data.js";
import { groupBy, largest, smallest } from "#web/cluster/numbers.js";
import { rankSearch, withArrowKeys } from "#web/cluster/search.js";
import { METRICS, aboveStageMedian, allRows, hasStages, noStepTimes, stepPicker, valuesOf } from "#web/cluster/times.js";
import { dimensionOf, groupLabel, rankTitle } from "#web/cluster/wording.js";
import { COLOURS } from "#web/colours.js";
import { el } from "#web/dom.js";
import { formatDuration } from "#web/format.js";
import { spoken, tr } from "#web/language.js";
import { card } from "#web/parts.js";

/** @import { CustomSeriesRenderItem } from "echarts" */
/** @import { Arrangement } from "#web/cluster/arrangement.js" */
/** @import { Axis } from "#web/cluster/data.js" */

const { ids } = data.ranks;
const axes = /** @type {Axis[]} */ (["pp", "dp", "cp", "tp", "ep"]).filter(hasAxis);
const dimensions = groupBy(data.groups, (group) => dimensionOf(group).en);

/** @param {number} row */
const indexesOf = (row) =>
  axes.map((axis) => `${axis.toUpperCase()} ${data.ranks[axis][row] ?? "?"}`).join(" · ");

/**
 * The edges around the cells of `ranks`, as SVG paths, without those that two of them share.
 * @param {number[]} ranks
 * @param {Arrangement} arrangement
 */
function edgesOf(ranks, { cell: [width, height], corners }) {
  /** @type {Set<string>} */
  const edges = new Set();
  for (const rank of ranks) {
    const corner = corners[rowOfRank.get(rank) ?? -1];
    if (!corner) continue;
    const [x, y] = corner;
    for (const edge of [`M${x} ${y}h${width}`, `M${x} ${y + height}h${width}`,
      `M${x} ${y}v${height}`, `M${x + width} ${y}v${height}`]) {
      if (!edges.delete(edge)) edges.add(edge);
    }
  }
  return [...edges];
}

/**
 * The groups of the chosen dimension, the chosen rank's own, and the suspects. Scattered groups
 * would only make a grid together, so of those the chosen rank's stands alone.
 * @param {Arrangement} arrangement
 */
function outlines(arrangement) {
  const groups = dimensions.get(chosen.outline) ?? [];
  const compact = groups.flatMap(({ members }) => {
    const edges = edgesOf(members, arrangement);
    return edges.length < 4 * members.filter((rank) => rowOfRank.has(rank)).length ? edges : [];
  });
  const own = groups.find((group) => group.members.includes(chosen.rank))?.members ?? [chosen.rank];
  const size = Math.min(...arrangement.cell);
  /** @type {(edges: string[], stroke: string, lineWidth: number) => object} */
  const stroked = (edges, stroke, lineWidth) => ({
    type: "path", shape: { pathData: edges.join("") },
    style: { stroke, lineWidth, fill: null, lineCap: "square" },
  });
  const children = [
    stroked(compact, COLOURS.ink, Math.min(1, size / 16)),
    stroked(edgesOf(own, arrangement), COLOURS.orange, size < 10 ? 2 : 4),
    stroked(edgesOf([...suspects], arrangement), COLOURS.suspect, size < 10 ? 2 : 3),
  ];
  return { type: "custom", coordinateSystem: "none", silent: true, z: 3, data: [0],
    renderItem: () => ({ type: "group", children }) };
}

/** @param {number} row */
const describeRank = (row) =>
  tip([rankTitle(ids[row]), el("br", {}), indexesOf(row)], Object.entries(METRICS).map(([key, name]) => {
    const value = data.times.length > 0 ? valuesOf(key)[row] : null;
    return [name, value === null ? "–" : formatDuration(value)];
  }));

function heatMap() {
  const measured = valuesOf(chosen.metric);
  const values = chosen.baseline === "stage" ? aboveStageMedian(measured, allRows) : measured;
  const known = values.filter((value) => value !== null);
  const low = known.length > 0 ? smallest(known) : 0;
  // Differences below a few hundredths of the step are noise, and must not get the darkest colour.
  /** @type {[number, number]} */
  const range = [low, Math.max(largest(known), low + data.verdict.stepUs / 30)];
  const bands = chosen.arrangement === "host" || !hasParallelLayout ? byHost() : byParallelIndex();

  const { en, cn } = METRICS[chosen.metric];
  const name = tr(`Heat map of all ranks: ${en}`, `全部 rank 的热力图：${cn}`);
  return chart({ name, height: 240, onClick: (row, box) => go(box, { rank: ids[row] }) }, (width) => {
    const arrangement = arrange(bands, width);
    const { cell: [cellWidth, cellHeight], corners, labels } = arrangement;
    const hasNumbers = cellHeight >= 14 && cellWidth >= 7 * String(ids.at(-1)).length + 4;
    const seam = cellHeight >= 8 ? 0.5 : 0;
    /** @type {CustomSeriesRenderItem} */
    const drawCell = ({ dataIndex: row }, api) => {
      const [[x, y], value] = [corners[row], values[row]];
      return {
        type: "rect",
        shape: { x: x + seam, y: y + seam, width: cellWidth - 2 * seam, height: cellHeight - 2 * seam },
        style: { fill: value === null ? COLOURS.grey : String(api.visual("color")) },
        ...(hasNumbers && {
          textConfig: { position: "inside" },
          textContent: { type: "text",
            style: { text: String(ids[row]), fontSize: 11, fill: inkOn(value ?? low, range) } },
        }),
      };
    };
    return {
      height: arrangement.height + 40,
      tooltip: { formatter: (/** @type {{dataIndex: number}} */ item) => describeRank(item.dataIndex) },
      visualMap: { ...colourScale(range, formatDuration), dimension: 0 },
      graphic: labels.map(({ x, y, text, width: room }) => ({
        type: "text", x, y, silent: true,
        style: { text: spoken(text), width: room - 4, overflow: "truncate", verticalAlign: "middle",
          fill: COLOURS.muted, fontSize: 12 },
      })),
      series: [
        { type: "custom", coordinateSystem: "none", progressive: 0, renderItem: drawCell,
          data: values.map((value) => [value ?? low]) },
        outlines(arrangement),
      ],
    };
  });
}

function chosenRank() {
  const row = rowOfRank.get(chosen.rank) ?? 0;
  const value = valuesOf(chosen.metric)[row];
  return el("div", { className: "picked" },
    el("div", { className: "facts" },
      el("span", {}, el("strong", {}, rankTitle(ids[row]))),
      axes.length > 0 && el("span", {}, indexesOf(row)),
      value !== null && el("span", {}, METRICS[chosen.metric], " ", formatDuration(value))),
    el("div", { className: "links" }, data.groups.map((each, group) =>
      each.members.includes(ids[row]) && linkTo("durations", groupLabel(each), { group, operation: 0 }))));
}

const pickers = () => [
  picker("metric", tr("Metric", "指标"), Object.entries(METRICS)),
  picker("baseline", tr("As", "显示为"), [
    ["none", tr("time", "耗时")],
    ["stage", hasStages ? tr("above stage median", "高出本阶段中位数") : tr("above median", "高出中位数")]]),
  stepPicker(),
  hasParallelLayout && picker("arrangement", tr("Order", "排列方式"),
    [["parallel", tr("parallel index", "并行策略")], ["host", tr("host", "主机")]]),
  picker("outline", tr("Outline", "框出通信域"), [["none", tr("nothing", "无")],
    ...[...dimensions].map(([key, groups]) =>
      /** @type {[string, import("#web/language.js").Words]} */ ([key, dimensionOf(groups[0])]))])];

function view() {
  offer("rank", ids);
  const search = rankSearch();
  const picked = following(["metric", "times", "rank"], chosenRank);
  picked.ariaLive = "polite";
  return card(controls(search.box, pickers()), search.found,
    withArrowKeys(following(["metric", "baseline", "times", "arrangement", "outline", "rank"], heatMap)), picked);
}

/** @returns {import("#web/frame.js").Section} */
export const layoutSection = () => ({
  id: "layout",
  title: tr("Parallel layout", "并行布局"),
  lead: [
    tr("A cell is a rank, and darker is longer. Select one (orange) by a click, the search or the arrow keys. ",
      "每格是一个 rank，颜色越深耗时越长。可通过点击、查找或方向键选中（橙色框）。"),
    suspects.size > 0 && tr("Red outlines the ranks of the verdict. ", "红色框是结论中指出的 rank。"),
    !hasParallelLayout && tr("The dumps show no parallel layout, so ranks are arranged by host.",
      "数据中没有并行策略信息，因此按主机排列。"),
  ],
  content: data.times.length === 0 ? noStepTimes() : view(),
});
