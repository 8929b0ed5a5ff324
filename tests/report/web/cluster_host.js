// node cluster_host.js FILE: the report on two stages of eight ranks, of which ranks 5 and 10 pause
// for garbage collection. The advisor's page lies in the folder above.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { withPage } from "./browser.js";
import { optionOf } from "./charts.js";
import { isSoundEverywhere } from "./everywhere.js";

await withPage(process.argv[2], async (page) => {
  const [fault, comparison] = [page.locator("#finding-1"), page.locator("#comparison")];

  // One price, one finding.
  assert.equal(await page.locator("#verdict .finding:is(.high, .medium)").count(), 1);
  assert.match(await fault.innerText(), /ranks 5, 10 have this cause[^]*together[^]*Fix the software/);

  const { mfu } = JSON.parse(readFileSync(new URL("verdict.json", page.url()), "utf8"));
  const utilisation = await page.locator(".tiles .card", { hasText: "FLOP utilisation" }).locator(".figure").innerText();
  assert.ok(Math.abs(parseFloat(utilisation) - 100 * mfu.of_step) < 0.06, utilisation);

  // The other rank's links open on that rank, and on its timeline.
  await fault.getByText("1 more with this cause").click();
  const other = fault.locator(".disclosure");
  const rank = /device of rank (\d+)/i.exec(await other.innerText())?.[1];
  await other.getByRole("link", { name: "Beside a peer" }).click();
  assert.match(await page.locator(".picked strong").innerText(), new RegExp(`^rank ${rank} `));
  assert.deepEqual(await comparison.locator("h3").allInnerTexts(), ["Host calls and their device tasks", "Kernels"]);
  const [suspect, peer] = await comparison.locator(".reading").allInnerTexts();
  assert.ok(suspect.startsWith(`rank ${rank} `));
  const lengthIn = (/** @type {string} */ reading) => /: ([\d.]+ .?s),/.exec(reading)?.[1] ?? assert.fail(reading);
  assert.equal(lengthIn(peer), lengthIn(suspect));
  assert.equal(await comparison.locator(".chart").count(), 1, "one axis and one zoom");

  // A zoom is part of the view.
  await optionOf(comparison);
  await comparison.locator(".chart").evaluate((box) =>
    Reflect.get(window, "echarts").getInstanceByDom(box).dispatchAction({ type: "dataZoom", start: 20, end: 30 }));
  await page.waitForURL(/=20_30/);
  await page.reload();
  assert.equal((await optionOf(comparison)).dataZoom[0].end, 30);

  // A group that spans stages gets the verdict's words, and no others.
  await page.locator("[name=scope]").selectOption({ label: "PP: ranks 5, 13" });
  assert.match((await page.locator("#overview .reading").allInnerTexts())[0], /^Rank 5 .*garbage collection/);

  // A starved device is not shown as working.
  const [{ data: [stage] }] = (await optionOf(page.locator("#pipeline"))).yAxis;
  const share = Number(/^Stage 0 · rank 5 · ([3-9]\d\.\d)% idle/.exec(stage.value)?.[1]);
  const { span, idle } = JSON.parse(await page.locator("#page-data").innerText()).pipeline.stages[0];
  const drawn = idle.reduce((/** @type {number} */ sum, /** @type {number[]} */ [, length]) => sum + length, 0);
  assert.ok(Math.abs((100 * drawn) / span[1] - share) < 2, `${drawn} of ${span[1]} µs, and ${share}%`);
  assert.match(await page.locator("#pipeline .legend").innerText(), /^Computation\s+Idle\s/);

  // Its waiting is shown within its stage, where no bubble is mixed in.
  await fault.getByRole("link", { name: "Its group's waiting" }).first().click();
  assert.equal(await page.locator("#durations [name=group] :checked").innerText(), "TP: ranks 4-7");

  await isSoundEverywhere(page);
  await page.waitForFunction(() => Number(document.querySelector("#comparison canvas")?.clientWidth) < 400);
  const { grid: [{ left, right }] } = await optionOf(comparison);
  assert.ok(Number((await comparison.locator(".chart").boundingBox())?.width) - left - right > 300, "the timeline's width");

  // To the advice and back, in the same language.
  await page.getByRole("link", { name: /^mstt_advisor_\d+\.html$/ }).click();
  assert.equal(await page.locator("h1").innerText(), "性能优化建议");
  const workbook = await page.getByRole("link", { name: /\.xlsx$/ }).getAttribute("href");
  assert.ok(existsSync(new URL(String(workbook), page.url())));
  await page.getByRole("link", { name: "report.html" }).click();
  assert.equal(await page.locator("h1").innerText(), "集群分析报告");
});
