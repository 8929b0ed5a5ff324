// Stretches of time on rows that share one time axis.

import { AXIS, axisLabel, chart, tip, zoomSlider } from "#web/cluster/chart.js";
import { largest, toDigits } from "#web/cluster/numbers.js";
import { COLOURS } from "#web/colours.js";
import { formatDuration } from "#web/format.js";
import { spoken, tr } from "#web/language.js";

/** @import { CustomSeriesRenderItem } from "echarts" */
/** @import { Words } from "#web/language.js" */

/**
 * Later bars cover earlier ones.
 * @typedef {{row: number, start: number, length: number, colour: string, name: Words | string}} Bar
 */
/** @typedef {[fromRow: number, from: number, toRow: number, to: number]} Arrow */
/** @typedef {{label: Words | string, isMarked?: boolean}} Row */

const ROW_PIXELS = 36;
const MOST_PIXELS = 420;
const TOP_PIXELS = 6;
const BAR_SHARE = 0.62;
const LABEL_PIXELS = 18;
const NAMED_BAR_PIXELS = 44;
/** In a chart narrower than this, a row's label stands above its bars if there is room. */
const NARROW_PIXELS = 560;
const LETTER_PIXELS = 7;

/** @type {(bars: Bar[], rowCount: number, showsNames: boolean) => CustomSeriesRenderItem} */
const barDrawer = (bars, rowCount, showsNames) => (params, api) => {
  const { row, start, length, colour, name } = bars[params.dataIndex];
  const area = /** @type {{type: string, x: number, width: number, height: number}} */ (params.coordSys);
  const [from, middle] = api.coord([start, row]);
  const x = Math.max(from, area.x);
  const [to] = api.coord([start + length, row]);
  const width = Math.max(0.6, Math.min(to, area.x + area.width) - x);
  const height = Math.max(colour === COLOURS.suspect ? 3 : 1, BAR_SHARE * (area.height / rowCount));
  const isLabelled = showsNames && width > NAMED_BAR_PIXELS;
  return {
    type: "rect",
    shape: { x, y: middle - height / 2, width, height },
    style: { fill: colour, stroke: "#fff", lineWidth: showsNames && width > 3 ? 0.6 : 0 },
    textConfig: { position: "insideLeft", distance: 4 },
    textContent: { type: "text", style: {
      text: isLabelled ? spoken(name) : "", width: width - 8, overflow: "truncate", fontSize: 11,
      fill: colour === COLOURS.blue ? "#fff" : COLOURS.ink,
    } },
  };
};

/** @type {(arrows: Arrow[]) => CustomSeriesRenderItem} */
const arrowDrawer = (arrows) => (params, api) => {
  const [fromRow, from, toRow, to] = arrows[params.dataIndex];
  const [[x1, y1], [x2, y2]] = [api.coord([from, fromRow]), api.coord([to, toRow])];
  const inset = (BAR_SHARE * ROW_PIXELS) / 2;
  return {
    type: "line",
    shape: { x1, y1: y1 + inset, x2, y2: y2 - inset },
    style: { stroke: COLOURS.ink, lineWidth: 0.8, opacity: 0.45 },
  };
};

/**
 * @param {object} view
 * @param {Words} view.name for screen readers
 * @param {string} view.zoomKey in the address
 * @param {Row[]} view.rows from the top
 * @param {Bar[]} view.bars
 * @param {number} view.end of the axis, which starts at 0
 * @param {Arrow[]} [view.arrows]
 * @param {boolean} [view.showsNames] on the bars that are wide enough
 */
export function spanChart({ name, zoomKey, rows, bars, end, arrows = [], showsNames = false }) {
  const [unit, scale] = end < 2e3 ? ["µs", 1] : ["ms", 1e3];
  const formatTime = (/** @type {number} */ time) => `${toDigits(time / scale, 7)} ${unit}`;

  /** @param {{dataIndex: number}} item */
  function describeBar({ dataIndex }) {
    const { row, start, length, name: title } = bars[dataIndex];
    return tip(title, [[rows[row].label, ""], [tr("Start", "开始"), formatTime(start)],
      [tr("Duration", "耗时"), formatDuration(length)]]);
  }

  const stride = Math.ceil((LABEL_PIXELS * rows.length) / MOST_PIXELS);
  const marked = Math.max(0, rows.findIndex((row) => row.isMarked));
  const hasLabel = (/** @type {number} */ row) => (row - marked) % stride === 0;

  const series = { type: "custom", clip: true, progressive: 0, encode: { x: [0, 1], y: 2 } };
  const height = Math.min(ROW_PIXELS * rows.length, MOST_PIXELS) + TOP_PIXELS + 56;
  const labelWidth = 16 + LETTER_PIXELS * largest(rows.map(({ label }) => (typeof label === "string" ? label : label.en).length));
  const isAbove = (/** @type {number} */ width) => width < NARROW_PIXELS && ROW_PIXELS * rows.length <= MOST_PIXELS;
  const colourOf = (/** @type {Row} */ row) => (row.isMarked ? COLOURS.suspect : COLOURS.muted);
  const labelsAbove = () => rows.map((row, i) => ({
    type: "text", x: 16, y: TOP_PIXELS + ROW_PIXELS * (i + (1 - BAR_SHARE) / 2) - 1, z: 4, silent: true,
    style: { text: spoken(row.label), verticalAlign: "bottom", fontSize: 11, fill: colourOf(row) },
  }));
  return chart({ name, zoomKey, height }, (width) => ({
    grid: { left: isAbove(width) ? 16 : labelWidth, right: 22, top: TOP_PIXELS, bottom: 56, outerBoundsMode: "none" },
    graphic: isAbove(width) ? labelsAbove() : [],
    tooltip: { formatter: describeBar },
    xAxis: { ...AXIS, min: 0, max: end,
      axisLabel: axisLabel({ formatter: formatTime, showMaxLabel: false }) },
    yAxis: { ...AXIS, type: "category", inverse: true,
      axisLabel: axisLabel({ interval: hasLabel, show: !isAbove(width) }),
      data: rows.map(({ label, isMarked }) => ({
        value: spoken(label),
        textStyle: isMarked ? { color: COLOURS.suspect, fontWeight: "bold" } : {},
      })) },
    dataZoom: [zoomSlider({ filterMode: "weakFilter" })],
    series: [
      { ...series, renderItem: barDrawer(bars, rows.length, showsNames),
        data: bars.map(({ row, start, length }) => [start, start + length, row]) },
      { ...series, renderItem: arrowDrawer(arrows), silent: true,
        data: arrows.map(([, from, row, to]) => [from, to, row]) },
    ],
  }));
}
