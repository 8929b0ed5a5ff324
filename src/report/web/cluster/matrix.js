// The communication matrix of a group.

import { AXIS, axisLabel, chart, colourScale, inkOn, tip, zoomSlider } from "#web/cluster/chart.js";
import { chosen, controls, following, picker } from "#web/cluster/choices.js";
import { data } from "#web/cluster/data.js";
import { groupPicker, noGroups, ofChosenGroup } from "#web/cluster/groups.js";
import { bandwidthOf, isSlow, shareOfUsual } from "#web/cluster/links.js";
import { largest, toDigits } from "#web/cluster/numbers.js";
import { needsLevel1, perStep } from "#web/cluster/wording.js";
import { COLOURS } from "#web/colours.js";
import { numberColumn } from "#web/columns.js";
import { el } from "#web/dom.js";
import { formatBytes, formatDuration } from "#web/format.js";
import { spoken, tr } from "#web/language.js";
import { badge, card, emptyState, legend } from "#web/parts.js";
import { sortableTable } from "#web/table.js";

/** @import { Group, GroupDetail, Link } from "#web/cluster/data.js" */
/** @import { Words } from "#web/language.js" */

const MOST_ENDS_AT_ONCE = 64;
const TYPE_COLOURS = [COLOURS.sky, COLOURS.orange, COLOURS.green, COLOURS.purple, COLOURS.blue];

/** @param {number} value in GB/s */
const formatBandwidth = (value) => `${toDigits(value)} GB/s`;

/**
 * @type {Record<string, {name: Words, of: (link: Link, group: Group) => number | null,
 *   format: (value: number) => string}>}
 */
const METRICS = {
  bandwidth: { name: tr("Bandwidth", "带宽"), of: bandwidthOf, format: formatBandwidth },
  share: { name: tr("Of usual", "相对同类"), of: shareOfUsual, format: (share) => `${Math.round(100 * share)}%` },
  size: { name: tr("Size", "传输量"), of: (link) => link[3] * 1e6, format: formatBytes },
  time: { name: tr("Time", "传输耗时"), of: (link) => link[4], format: formatDuration },
};
const LINK_TYPE = tr("Link type", "链路类型");

/** @param {number} end */
const endLabel = (end) => (end >= 0 ? String(end) : tr(`local ${-1 - end}`, `域内 ${-1 - end}`));

/** @param {Link} link */
const linkLabel = ([source, destination]) => [endLabel(source), " → ", endLabel(destination)];

/** @type {(link: Link, group: Group) => HTMLElement} */
const describeLink = (link, group) => tip(linkLabel(link), [[LINK_TYPE, link[2]],
  ...Object.values(METRICS).map(({ name, of, format }) =>
    /** @type {[Words, string]} */ ([name, format(of(link, group) ?? 0)]))]);

/**
 * A copy within one device is far faster than any link, so it stays grey and off the scale.
 * @param {Link[]} links
 * @param {Group} group
 * @param {Set<Link>} slow
 */
function matrix(links, group, slow) {
  const ends = [...new Set(links.flatMap(([source, destination]) => [source, destination]))]
    .sort((a, b) => Number(a < 0) - Number(b < 0) || Math.abs(a) - Math.abs(b));
  const placeOf = new Map(ends.map((end, i) => [end, i]));
  const metric = METRICS[chosen.linkMetric];
  const between = links.filter(([source, destination]) => source !== destination);
  const types = [...new Set(between.map((link) => link[2]))].sort();
  const colourOfType = (/** @type {string} */ type) => TYPE_COLOURS[types.indexOf(type) % TYPE_COLOURS.length];
  /** @type {[number, number]} */
  const range = [0, Math.max(0, largest(between.map((link) => metric?.of(link, group) ?? 0)))];
  const shown = Math.min(ends.length, MOST_ENDS_AT_ONCE);
  const focus = placeOf.get([...slow][0]?.[0] ?? chosen.rank) ?? 0;
  const startValue = Math.max(0, Math.min(focus - shown / 2, ends.length - shown));

  /** @param {Link} link */
  function cellOf(link) {
    const value = metric?.of(link, group) ?? 0;
    const isLocal = link[0] === link[1];
    const colour = isLocal ? COLOURS.line : !metric && colourOfType(link[2]);
    return {
      value: [placeOf.get(link[1]), placeOf.get(link[0]), isLocal ? 0 : value],
      name: metric ? metric.format(value).replace(" ", "\n") : link[2],
      label: { color: colour ? COLOURS.ink : inkOn(value, range) },
      itemStyle: { ...(colour && { color: colour }) },
    };
  }
  const cells = links.map(cellOf);
  const marks = links.flatMap((link, i) => (slow.has(link) ? [cells[i].value] : []));

  return [
    metric ? null : legend(types.map((type) => [colourOfType(type), type])),
    chart({ name: tr("Matrix of the group's links", "通信域的链路矩阵"), height: 420 }, (width) => {
      const side = Math.min(width - 100, 480, Math.max(240, 80 * shown));
      const left = 70 + (width - 100 - side) / 2;
      /** @param {Words} name */
      const axis = (name) => ({ ...AXIS, type: "category", axisLine: { show: false }, name: spoken(name), axisLabel: axisLabel(),
        data: ends.map((end) => spoken(endLabel(end))) });
      const zoom = { startValue, endValue: startValue + shown - 1 };
      return {
        height: side + 110,
        grid: { left, top: 48, width: side, height: side, outerBoundsMode: "none" },
        tooltip: { formatter: (/** @type {{dataIndex: number}} */ item) => describeLink(links[item.dataIndex], group) },
        xAxis: { ...axis(tr("to rank", "目的 rank")), position: "top" },
        yAxis: { ...axis(tr("from rank", "源 rank")), inverse: true, nameGap: 50 },
        visualMap: { ...colourScale(range, metric?.format ?? String), left: "center", show: Boolean(metric) },
        dataZoom: shown === ends.length ? [] : [
          zoomSlider({ ...zoom, xAxisIndex: 0, bottom: 38 }),
          zoomSlider({ ...zoom, yAxisIndex: 0, left: left + side + 8, width: 16, top: 48, height: side })],
        series: [
          { type: "heatmap", data: cells, progressive: 0,
            itemStyle: { borderColor: "#fff", borderWidth: shown > 32 ? 0 : 1 },
            label: { show: side / shown >= 40, fontSize: 11, formatter: (/** @type {{name: string}} */ cell) => cell.name } },
          { type: "scatter", data: marks, symbol: "rect", symbolSize: Math.max(8, side / shown - 3), silent: true, z: 3,
            itemStyle: { color: "transparent", borderColor: COLOURS.suspect, borderWidth: 3, opacity: 1 } },
        ],
      };
    }),
  ];
}

/** @type {(links: Link[], group: Group, slow: Set<Link>) => HTMLElement} */
function linkTable(links, group, slow) {
  const lag = (/** @type {Link} */ link) => (slow.has(link) ? -1 : shareOfUsual(link, group) ?? 1e9);
  const ordered = links.filter((link) => link[0] !== link[1]).sort((a, b) => lag(a) - lag(b));
  return sortableTable({
    id: "links",
    columns: [
      { name: tr("Link", "链路"), draw: (_, row) => {
        const link = ordered[Number(row.at(-1))];
        return [linkLabel(link), " ", slow.has(link) && badge("high", tr("slow", "慢"))];
      } },
      { name: tr("Type", "类型") },
      ...Object.values(METRICS).map(({ name, format }) => numberColumn(name, format)),
    ],
    rows: ordered.map((link, i) =>
      [`${link[0]} ${link[1]}`, link[2], ...Object.values(METRICS).map(({ of }) => of(link, group)), i]),
  }, 12);
}

/** @type {(group: Group, detail: GroupDetail) => import("#web/dom.js").Content} */
function view(group, { links }) {
  if (links.length === 0) {
    return emptyState(tr("No links were recorded for this group", "该通信域没有链路记录"), !group.isSummarized && needsLevel1);
  }
  const slow = new Set(links.filter((link) => isSlow(link)));
  return el("div", { className: "beside" },
    el("div", {}, matrix(links, group, slow)),
    el("div", {}, linkTable(links, group, slow),
      links.some(([source, destination]) => source < 0 || destination < 0) && el("p", { className: "muted" },
        tr("A \"local\" end is a rank without a dump, known only by its place in the group.",
          "“域内”表示没有数据的 rank，只知道它在通信域内的序号。"))));
}

/** @returns {import("#web/frame.js").Section} */
export const matrixSection = () => ({
  id: "matrix",
  title: tr("Links", "通信矩阵"),
  lead: tr(`The communication matrix of a group, ${perStep.en}. Red outlines the links that the verdict finds slow. "Of usual" is a link's bandwidth as a share of the median for its type, in groups of the same role and size.`,
    `通信域的通信矩阵，统计范围：${perStep.cn}。红色框是结论中的慢链路。“相对同类”是与同类通信域中同类型链路的比值。`),
  content: data.groups.length === 0 ? noGroups() : card(
    controls(groupPicker(), picker("linkMetric", tr("Metric", "指标"), [
      ...Object.entries(METRICS).map(([key, { name }]) => /** @type {[string, Words]} */ ([key, name])),
      ["type", LINK_TYPE]])),
    following(["group", "linkMetric"], () => ofChosenGroup(view))),
});
