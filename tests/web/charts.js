// Looking into the charts of a page, which are canvases.

/** @import { Locator } from "playwright-core" */

/**
 * The data of each series of the first chart in `section`, once it is drawn.
 * @param {Locator} section
 * @returns {Promise<unknown[][]>}
 */
export async function seriesOf(section) {
  const chart = section.locator(".chart").first();
  await chart.locator("canvas").first().waitFor();
  return chart.evaluate((box) => Reflect.get(window, "echarts").getInstanceByDom(box).getOption()
    .series.map((/** @type {{data: unknown[]}} */ series) => series.data));
}
