// node cluster_link.js FILE: the report, in Chinese, on two stages of eight ranks with a slow link
// between ranks 1 and 2, against a healthy baseline.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { withPage } from "./browser.js";
import { seriesOf } from "./charts.js";
import { shows } from "./figures.js";

await withPage(process.argv[2], async (page) => {
  const [matrix, overview] = [page.locator("#matrix"), page.locator("#overview")];
  const slowRows = matrix.locator("tbody tr:has(.badge) td:first-child");

  // The change leads, at the verdict file's price, and the budgets show where the time went.
  const { changes: [change] } = JSON.parse(readFileSync(new URL("verdict.json", page.url()), "utf8"));
  assert.equal(change.cause, "bandwidth");
  assert.ok((await page.locator("#changes h3").first().innerText()).endsWith(change.summary));
  assert.ok(shows(await page.locator("#changes .figure").first().innerText(), change.us_per_step));
  const [now, before] = await page.locator("#changes .step-bar").evaluateAll((bars) =>
    bars.map((bar) => [...bar.children].reduce((width, part) => width + part.clientWidth, 0)));
  assert.ok(now > 1.3 * before && before > 0);
  assert.match(await page.locator("#changes tbody tr").first().innerText(), /^(等待，故障|传输，张量并行)\s+\+/);

  await matrix.locator("[name=group]").selectOption({ label: "TP：rank 8-11" });
  assert.equal(await slowRows.count(), 0);
  await page.getByRole("link", { name: "慢链路" }).click();
  assert.deepEqual((await slowRows.allInnerTexts()).sort(), ["1 → 2 慢", "2 → 1 慢"]);
  assert.equal((await seriesOf(matrix))[1].length, 2, "outlined cells");
  await matrix.locator("[name=linkMetric]").selectOption("type");
  assert.equal(await matrix.locator(".legend").innerText(), "HCCS");

  // Some rank arrives last, but under a slow link none is to blame for it.
  await page.getByRole("link", { name: "所在通信域的传输" }).click();
  assert.match(await page.locator("#durations .reading").innerText(), /结论并未将此判为故障/);
  assert.equal(await page.locator('#durations .legend i[style*="rgb(200, 64, 10)"]').count(), 0);

  assert.equal((await seriesOf(overview))[0].length, 16);
  await overview.locator("[name=scope]").selectOption("stage 1");
  assert.equal((await seriesOf(overview))[0].length, 8);

  await page.locator("[name=outline]").selectOption("DP");
  await page.locator("[name=arrangement]").selectOption("host");
  await overview.locator("[name=times]").selectOption("2");
  assert.equal(await page.locator("#layout [name=times]").inputValue(), "2");
  assert.equal((await seriesOf(page.locator("#layout")))[0].length, 16);
  assert.ok((await seriesOf(page.locator("#pipeline")))[0].length > 2);
});
