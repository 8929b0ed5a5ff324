// node cluster_real.js LEVEL0 QWEN: the results on pytorch-db-level0 and on qwen3-4rank. Their pages
// give the figures of their verdicts.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { withPage } from "./browser.js";
import { seriesOf } from "./charts.js";
import { isSoundEverywhere } from "./everywhere.js";

const [level0, qwen] = process.argv.slice(2);

/** @type {(page: import("playwright-core").Page, folder: string) => Promise<void>} */
async function agreesWithVerdict(page, folder) {
  const verdict = JSON.parse(readFileSync(`${folder}/verdict.json`, "utf8"));
  assert.equal(await page.locator(".tiles .figure").first().innerText(), `${(verdict.step_us / 1e3).toPrecision(3)} ms`);
  const { judged_ranks: judged, job_ranks: all } = verdict.coverage;
  assert.equal(await page.locator(".tiles .figure").nth(1).innerText(), `${judged} / ${all}`);
  assert.equal(verdict.outcome, "no_fault");
  assert.equal(await page.locator("#verdict .badge").first().innerText(), "No fault");
}

await withPage(`${level0}/report.html`, async (page) => {
  await agreesWithVerdict(page, level0);
  assert.doesNotMatch(await page.locator("#verdict h3").first().innerText(), /link/, "Level0 records none");
  await isSoundEverywhere(page);

  await page.goto(pathToFileURL(`${qwen}/report.html`).href);
  await agreesWithVerdict(page, qwen);
  const [transfers, waits] = await seriesOf(page.locator("#durations"));
  assert.ok([...transfers, ...waits].some((time) => Number(time) > 1000), "the profiler's own columns are 0 here");

  const said = Number(/for (\d+)% of the step/.exec(await page.locator("#pipeline .reading").innerText())?.[1]);
  const shares = (await page.locator("#pipeline td:last-child").allInnerTexts()).map(parseFloat);
  assert.ok(Math.abs(shares.reduce((a, b) => a + b) / shares.length - said) < 0.6, `${said} and ${shares}`);
  await isSoundEverywhere(page);
});
