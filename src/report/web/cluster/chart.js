// Apache ECharts, and what all charts share.

import { amend, followAddress, inAddress } from "#web/address.js";
import { toDigits } from "#web/cluster/numbers.js";
import { COLOURS } from "#web/colours.js";
import { el } from "#web/dom.js";
import { named, onLanguageChange } from "#web/language.js";

/** @import { Content } from "#web/dom.js" */
/** @import { Words } from "#web/language.js" */
/** @import { ECharts, EChartsCoreOption } from "echarts" */

/** @type {typeof import("echarts")} */
const echarts = Reflect.get(window, "echarts");

/** The look of an axis. */
export const AXIS = {
  axisLine: { lineStyle: { color: COLOURS.grey } },
  axisTick: { show: false },
  splitLine: { lineStyle: { color: COLOURS.line } },
  nameTextStyle: { color: COLOURS.muted },
  nameLocation: "middle",
  nameGap: 26,
};

/** @param {object} [more] */
export const axisLabel = (more) => ({ color: COLOURS.muted, hideOverlap: true, ...more });

/** @param {object} [more] */
export const zoomSlider = (more) => ({
  type: "slider", height: 16, bottom: 6, showDataShadow: false, showDetail: false,
  brushSelect: false, ...more,
});

/**
 * A bar of colours, light to dark, at the bottom of a heat map.
 * @param {[low: number, high: number]} range
 * @param {(value: number) => string} format
 */
export const colourScale = ([low, high], format) => ({
  type: "continuous", min: low, max: high > low ? high : low + 1, seriesIndex: 0,
  inRange: { color: ["#e9f2f9", "#9fcbe8", "#3d8fc6", "#0a3f73"] },
  text: [format(high), format(low)], formatter: format, textStyle: { color: COLOURS.muted },
  orient: "horizontal", left: 0, bottom: 0, itemWidth: 12, itemHeight: 180, hoverLink: false,
});

/**
 * Of a label on a cell of such a heat map.
 * @type {(value: number, range: [number, number]) => string}
 */
export const inkOn = (value, [low, high]) =>
  high > low && value - low > 0.55 * (high - low) ? "#fff" : COLOURS.ink;

/**
 * A tooltip's content. It is an element because ECharts would take a string for markup.
 * @type {(title: Content, facts: [label: Content, value: Content][]) => HTMLElement}
 */
export const tip = (title, facts) =>
  el("div", { className: "tip" }, el("strong", {}, title),
    facts.map(([label, value]) => el("div", {}, el("span", {}, label), el("b", {}, value))));

/** @type {Map<Element, {draw: () => void, width: number}>} */
const charts = new Map();

/** Also tells of a chart that has entered the document, or left it. */
const observer = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const chart = charts.get(target);
    if (!target.isConnected) {
      echarts.getInstanceByDom(/** @type {HTMLElement} */ (target))?.dispose();
      observer.unobserve(target);
      charts.delete(target);
    } else if (chart && chart.width !== target.clientWidth) {
      chart.width = target.clientWidth;
      // Each in a task of its own, so that the page answers meanwhile.
      setTimeout(chart.draw);
    }
  }
});

onLanguageChange(() => charts.forEach((chart) => chart.width > 0 && chart.draw()));

/** Of a pause after which a zoom counts as chosen. */
const ZOOM_PAUSE_MS = 200;

/**
 * @typedef {object} ChartSpec
 * @property {Words} name for screen readers
 * @property {number} height in pixels, until `describe` gives another
 * @property {string} [zoomKey] under which the address keeps the range of its first slider
 * @property {(dataIndex: number, box: HTMLElement) => void} [onClick]
 */

/**
 * A chart that follows the page's width and language.
 * @param {ChartSpec} spec
 * @param {(width: number) => EChartsCoreOption & {height?: number}} describe
 */
export function chart({ name, height, zoomKey, onClick }, describe) {
  const box = named(el("div", { className: "chart", role: "img" }), name);
  box.style.height = `${height}px`;
  /** @type {ECharts | undefined} */
  let instance;
  let zoom = "";
  let zoomTimer = 0;

  function recordZoom() {
    if (!zoomKey || !instance || !box.isConnected) return;
    const [{ start, end }] = /** @type {{start: number, end: number}[]} */ (instance.getOption().dataZoom);
    zoom = `${toDigits(start, 6)}_${toDigits(end, 6)}`;
    amend(box, { [zoomKey]: zoom });
  }

  function draw() {
    if (!box.isConnected) return;
    const { height: needed = height, tooltip, ...option } = describe(box.clientWidth);
    box.style.height = `${needed}px`;
    if (instance) {
      instance.resize();
    } else {
      instance = echarts.init(box);
      instance.on("click", (event) => onClick?.(event.dataIndex, box));
      instance.on("datazoom", () => {
        clearTimeout(zoomTimer);
        zoomTimer = window.setTimeout(recordZoom, ZOOM_PAUSE_MS);
      });
    }
    instance.setOption({
      animation: false,
      textStyle: { fontFamily: getComputedStyle(box).fontFamily },
      tooltip: { confine: true, transitionDuration: 0, borderColor: COLOURS.grey, ...Object(tooltip) },
      ...option,
    }, true);
    const [start, end] = zoom.split("_").map(Number);
    if (start < end) instance.dispatchAction({ type: "dataZoom", dataZoomIndex: 0, start, end }, { silent: true });
  }

  charts.set(box, { draw, width: 0 });
  observer.observe(box);
  return !zoomKey ? box : followAddress(box, () => {
    if (inAddress(zoomKey) === zoom) return;
    zoom = inAddress(zoomKey);
    if (instance) draw();
  });
}
