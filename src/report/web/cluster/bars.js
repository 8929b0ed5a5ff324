// A stacked bar of times for each rank, with the suspects marked.

import { AXIS, axisLabel, chart, tip, zoomSlider } from "#web/cluster/chart.js";
import { suspects } from "#web/cluster/data.js";
import { sum } from "#web/cluster/numbers.js";
import { rankTitle } from "#web/cluster/wording.js";
import { COLOURS } from "#web/colours.js";
import { el } from "#web/dom.js";
import { formatDuration } from "#web/format.js";
import { tr } from "#web/language.js";
import { legend } from "#web/parts.js";

/** @import { Words } from "#web/language.js" */

/** @typedef {{name: Words, colour: string, values: number[]}} Part */

const MANY_BARS = 128;
const SUSPECT_PIXELS = 5;

/** @param {number} time */
const formatTick = (time) => (time === 0 ? "0" : formatDuration(time));

/**
 * Among thousands, a suspect's bar would be thinner than a pixel, so it is drawn again.
 * @type {(marks: number[][], parts: Part[]) => import("echarts").CustomSeriesRenderItem}
 */
const suspectDrawer = (marks, parts) => ({ dataIndex }, api) => {
  const [bar] = marks[dataIndex];
  let height = 0;
  return { type: "group", children: parts.map(({ colour, values }) => {
    const [[x, bottom], [, top]] = [api.coord([bar, height]), api.coord([bar, (height += values[bar])])];
    return { type: "rect", style: { fill: colour },
      shape: { x: x - SUSPECT_PIXELS / 2, y: top, width: SUSPECT_PIXELS, height: bottom - top } };
  }) };
};

/**
 * @param {{name: Words, zoomKey: string}} spec of the chart
 * @param {number[]} ranks
 * @param {Part[]} parts from the bottom up, with a value for each rank
 */
export function rankBars(spec, ranks, parts) {
  const isCrowded = ranks.length > MANY_BARS;
  const marks = ranks.flatMap((rank, i) =>
    suspects.has(rank) ? [[i, sum(parts.map((part) => part.values[i]))]] : []);

  /** @param {{dataIndex: number}[]} series */
  const describeBar = ([{ dataIndex: i }]) =>
    tip(rankTitle(ranks[i]), parts.map((part) => [part.name, formatDuration(part.values[i])]));

  return [
    legend(parts.map((part) => [part.colour, part.name]),
      marks.length > 0 && el("span", {}, el("b", {}, "▼ "), tr("Named in the verdict", "结论中指出的 rank"))),
    chart({ ...spec, height: isCrowded ? 320 : 290 }, () => ({
      grid: { left: 64, right: 16, top: 22, bottom: isCrowded ? 72 : 44 },
      tooltip: { trigger: "axis", axisPointer: { type: "shadow" }, formatter: describeBar },
      xAxis: { ...AXIS, type: "category", name: "rank", data: ranks, axisLabel: axisLabel() },
      yAxis: { ...AXIS, axisLabel: axisLabel({ formatter: formatTick }) },
      dataZoom: isCrowded ? [zoomSlider()] : [],
      series: [
        ...parts.map((part) => ({
          type: "bar", stack: "time", data: part.values, color: part.colour, silent: true,
          barMaxWidth: 64, barCategoryGap: isCrowded ? "0%" : "20%", large: true, progressive: 0,
        })),
        { type: "custom", data: isCrowded ? marks : [], renderItem: suspectDrawer(marks, parts),
          silent: true, z: 3 },
        { type: "scatter", data: marks, color: COLOURS.suspect, itemStyle: { opacity: 1 },
          symbol: "triangle", symbolRotate: 180, symbolOffset: [0, -9], silent: true },
      ],
    })),
  ];
}
