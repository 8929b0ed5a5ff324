// node advisor_page.js FILE NAME: the page of the example in tests/advisor/outputs_test.cpp, in
// which NAME stands wherever text from a dump can.

import assert from "node:assert/strict";
import { withPage } from "./browser.js";

const [file, name] = process.argv.slice(2);

await withPage(file, async (page) => {
  /** @param {string} selector */
  const texts = (selector) => page.locator(selector).allTextContents();

  assert.deepEqual(await texts("h1"), ["性能优化建议"]);
  assert.deepEqual(await texts("#finding-1 .facts span"), ["计算", "rank 0-2, 7", "迭代 13"]);
  assert.deepEqual(await texts("#finding-1 .cost .figure"), ["12.5 ms"]);

  await page.locator("#finding-1 summary").click();
  await page.locator("#finding-1 tbody").waitFor();
  const column = (/** @type {number} */ n) => texts(`#finding-1 td:nth-child(${n})`);
  assert.deepEqual((await column(1)).slice(0, 2), [name, "算子"]);
  assert.equal((await column(1)).length, 10);

  await page.getByRole("button", { name: "English" }).click();
  assert.equal(await page.title(), "Performance advice · rankscope");
  assert.deepEqual((await column(1)).slice(0, 2), [name, "kernel"]);
  assert.equal((await texts("#finding-1 p"))[0], `${name} is slow.`);
  assert.match((await texts("#checks"))[0], /skipped.*no hardware counters; set aic_metrics/);

  const duration = page.locator("#finding-1").getByRole("button", { name: "Duration (µs)" });
  await duration.click();
  assert.deepEqual((await column(2)).slice(0, 2), ["1,500.500", "11.000"]);
  await duration.click();
  assert.deepEqual((await column(2)).slice(0, 2), ["1.000", "2.000"]);
  await page.locator("#finding-1").getByRole("button", { name: "Show more" }).click();
  assert.equal((await column(1)).length, 12);

  // The filter, the order and the open box are in the address.
  await page.locator("#finding-1").getByRole("searchbox").fill("KERNEL 7");
  await page.reload();
  assert.deepEqual(await column(2), ["7.000"]);
  assert.match((await texts("#finding-1 .table-foot"))[0], /1 of 12 rows match/);
  const positions = await page.locator("#finding-1 th, #finding-1 td:first-child")
    .evaluateAll((cells) => cells.map((cell) => getComputedStyle(cell).position));
  assert.deepEqual([...new Set(positions)], ["sticky"]);

  // A check that ran on some ranks is not called clean in green.
  assert.deepEqual(await texts("#checks .badge.neutral"), ["skipped", "clean, but ran on 2 ranks only"]);
  assert.equal(await page.locator("#checks .good").count(), 0);

  // A small finding is folded, and its link unfolds it. Its rows begin with name and time.
  const minor = page.locator("#finding-3");
  assert.equal(await minor.count(), 0);
  await page.locator("#checks").getByRole("link", { name: "No bound" }).click();
  await minor.getByText("Evidence").click();
  assert.deepEqual(await texts("#finding-3 th"), ["Name", "Duration (µs)", "Type"]);
  assert.match((await texts("#finding-3 .table-foot"))[0], /^10 of 250 rows · this page holds the first 200/);
  const shortened = minor.locator(".long > summary").first();
  assert.ok(await shortened.evaluate((cell) => cell.scrollHeight > cell.clientHeight));
  await shortened.selectText();
  assert.equal(await page.evaluate(() => String(getSelection()).trim()), `${"k".repeat(200)}!`);

  // A comparison gives the ratio, heads each column its own way, and draws a small gap small.
  const [large, small] = await page.locator("#comparison table").all();
  assert.deepEqual((await large.locator("td").allTextContents()).slice(0, 3), [name, "+2 ms", "3.00×"]);
  const headings = await large.locator("th").allTextContents();
  assert.equal(new Set(headings).size, headings.length);
  const widthIn = (/** @type {typeof large} */ table) => table.locator(".lost").evaluate((bar) => bar.clientWidth);
  assert.ok(5 * (await widthIn(small)) < (await widthIn(large)));
  await large.getByRole("button", { name: "Ratio" }).click();
  assert.equal(await large.locator("[aria-sort=descending]").innerText(), "Ratio");
  assert.equal(await page.locator("img").count(), 0);
});
