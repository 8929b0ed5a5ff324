// node cluster_page.js FILE NAME: the report on the job of tests/report/page_data.hpp, in which
// NAME stands wherever text from a dump can.

import assert from "node:assert/strict";
import { withPage } from "./browser.js";
import { seriesOf } from "./charts.js";

const [file, name] = process.argv.slice(2);

await withPage(file, async (page) => {
  /** @param {string} selector */
  const text = (selector) => page.locator(selector).first().innerText();
  const layout = page.locator("#layout");

  assert.ok((await text(".finding h3")).includes(`Rank 2 on ${name}1 is slow`));
  assert.deepEqual((await seriesOf(layout))[0], [[40e3], [40e3], [80e3], [40e3]]);
  await layout.getByLabel("Metric").selectOption("exposed");
  assert.deepEqual((await seriesOf(layout))[0], [[60e3], [60e3], [20e3], [60e3]]);

  const firstCell = { position: { x: 30, y: 50 } };
  await layout.locator(".chart").hover(firstCell);
  assert.ok((await text("#layout .tip")).startsWith(`rank 0 · ${name}0`));
  await layout.locator(".chart").click(firstCell);
  assert.equal(await text(".picked strong"), `rank 0 · ${name}0`);
  await page.getByRole("link", { name: "Its place in the job" }).click();
  assert.equal(await text(".picked strong"), `rank 2 · ${name}1`);

  assert.ok((await text("#overview .reading")).startsWith(`Rank 2 on ${name}1 is slow`));
  assert.match(await text("#matrix tbody tr"), /0 → 1\s+HCCS\s+20 GB\/s\s+100%\s+400 MB\s+20 ms/);
  assert.match(await text("#durations .reading"), /Rank 2 arrives last, 4 ms after/);
  await page.locator(".tabs button").nth(1).click();
  assert.ok((await text(".tabs [aria-pressed=true]")).endsWith(`${name}_1`));
  assert.match(await text("#pipeline .empty"), /no pipeline/);

  await page.getByLabel("Kernels by").selectOption("byShape");
  assert.deepEqual((await page.locator("#comparison td").allInnerTexts()).slice(0, 6),
    [name, "8,8", "+40 ms", "80 ms", "40 ms", "2.00×"]);

  await page.getByRole("button", { name: "中文" }).click();
  assert.match(await text("#overview .reading"), /[\u4e00-\u9fff]/);
  assert.equal(await page.locator("img").count(), 0);
});
