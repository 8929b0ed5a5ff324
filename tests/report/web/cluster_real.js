// node cluster_real.js LEVEL0 QWEN SINGLE: the results on pytorch-db-level0, qwen3-4rank and
// single-device-cann91. Their pages give the figures of their verdicts.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { withPage } from "./browser.js";
import { seriesOf } from "./charts.js";
import { isSoundEverywhere } from "./everywhere.js";
import { shows } from "./figures.js";

const [level0, qwen, single] = process.argv.slice(2);

/** @typedef {{part: string, us_per_step: number}} Line */

/** @type {(page: import("playwright-core").Page, folder: string, outcome: string) => Promise<void>} */
async function agreesWithVerdict(page, folder, outcome) {
  const verdict = JSON.parse(readFileSync(`${folder}/verdict.json`, "utf8"));
  /** @type {(selector: string, times: number[]) => Promise<void>} */
  async function areShown(selector, times) {
    const texts = await page.locator(selector).allInnerTexts();
    assert.ok(texts.length === times.length && texts.every((text, i) => shows(text, times[i])), `${texts}; ${times}`);
  }
  assert.equal(await page.locator("#verdict .badge").first().innerText(), outcome);
  await areShown(".tiles .card:first-child .figure", [verdict.step_us]);
  const { judged_ranks: judged, job_ranks: all } = verdict.coverage;
  assert.equal(await page.locator(".tiles .figure").nth(1).innerText(), `${judged} / ${all}`);
  await areShown(".budget .number", verdict.budget.map((/** @type {Line} */ line) => line.us_per_step));
  await areShown("#budget .cost .figure",
    verdict.opportunities.slice(0, 3).map((/** @type {{gain_us_per_step: number}} */ each) => each.gain_us_per_step));
}

await withPage(`${level0}/report.html`, async (page) => {
  await agreesWithVerdict(page, level0, "No fault");
  assert.doesNotMatch(await page.locator("#verdict h3").first().innerText(), /link/, "Level0 records none");
  await isSoundEverywhere(page);

  await page.goto(pathToFileURL(`${qwen}/report.html`).href);
  await agreesWithVerdict(page, qwen, "No fault");
  assert.equal(await page.locator("#verdict .good").count(), 0, "there is much to gain");
  await page.getByRole("link", { name: /% of the step$/ }).click();
  assert.match(page.url(), /#opportunity-1$/);
  const [transfers, waits] = await seriesOf(page.locator("#durations"));
  assert.ok([...transfers, ...waits].some((time) => Number(time) > 1000), "the profiler's own columns are 0 here");

  const said = Number(/for (\d+)% of the step/.exec(await page.locator("#pipeline .reading").innerText())?.[1]);
  const shares = (await page.locator("#pipeline td:last-child").allInnerTexts()).map(parseFloat);
  assert.ok(Math.abs(shares.reduce((a, b) => a + b) / shares.length - said) < 0.6, `${said} and ${shares}`);
  await isSoundEverywhere(page);

  await page.goto(pathToFileURL(`${single}/report.html`).href);
  await agreesWithVerdict(page, single, "Inconclusive");
  assert.equal(await page.locator(".good").count(), 0);
});
