// Looking into the charts of a page, which are canvases.

/** @import { Locator } from "playwright-core" */

/**
 * @typedef {{series: {data: unknown[]}[], dataZoom: {end: number}[], yAxis: {data: {value: string}[]}[],
 *   grid: {left: number, right: number}[]}} Option
 */

/**
 * What the first chart in `section` was told to draw, once it is drawn.
 * @param {Locator} section
 * @returns {Promise<Option>}
 */
export async function optionOf(section) {
  const chart = section.locator(".chart").first();
  await chart.locator("canvas").first().waitFor();
  return chart.evaluate((box) => Reflect.get(window, "echarts").getInstanceByDom(box).getOption());
}

/** @param {Locator} section */
export const seriesOf = async (section) => (await optionOf(section)).series.map((series) => series.data);
