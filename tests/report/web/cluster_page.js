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

  // A rank is found by its number or its host, and reached with the keyboard.
  const search = page.getByRole("searchbox", { name: "Find a rank or host" });
  await search.fill(`${name}0`);
  assert.deepEqual(await page.locator(".matches button").allInnerTexts(), [`rank 0 · ${name}0`, `rank 1 · ${name}0`]);
  await search.fill("3");
  await search.press("Enter");
  await search.clear();
  assert.equal(await text(".picked strong"), `rank 3 · ${name}1`);
  await page.getByRole("application", { name: "arrow keys" }).press("Home");
  await page.keyboard.press("ArrowRight");
  assert.equal(await text(".picked strong"), `rank 1 · ${name}0`);
  assert.equal(await page.getByRole("img", { name: "Heat map of all ranks: Computation" }).count(), 1);

  // The address holds the view: elsewhere, after Back, and in a link.
  await page.getByRole("button", { name: "中文" }).click();
  assert.match(await text("#overview .reading"), /[\u4e00-\u9fff]/);
  await page.locator("#overview summary").click();
  await page.locator("#overview th button").first().click();
  await layout.locator("[name=metric]").selectOption("idle");
  const view = () => page.locator("section, .picked, .tabs [aria-pressed=true]").allInnerTexts();
  const [address, shown] = [page.url(), await view()];
  await page.goto("about:blank");
  await page.goto(address);
  assert.deepEqual(await view(), shown);
  assert.equal(await text("#overview td"), "3", "sorted downwards");
  assert.ok(await page.evaluate(() => scrollY > 0), "at the section of the last choice");
  const link = page.getByRole("link", { name: "在集群中的位置" });
  assert.match(String(await link.getAttribute("href")), /^#layout&.*rank=2.*lang=cn/);
  await link.click();
  assert.equal(await text(".picked strong"), `rank 2 · ${name}1`);
  await page.goBack();
  assert.deepEqual(await view(), shown);

  await page.goto(`${address.split("#")[0]}#%&rank=99&group=7&metric=constructor&operation=-1&lang=x&kernels.sort=1.5`);
  assert.equal(await text(".picked strong"), `rank 2 · ${name}1`);
  assert.equal(await text("h1"), "Cluster report");
  assert.equal(await page.locator("img").count(), 0);
});
