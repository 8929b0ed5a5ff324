// node captures_page.js FILE NAME: a report on three captures. The first is called NAME; it and the
// second have one slow device, and the third is healthy.

import assert from "node:assert/strict";
import { withPage } from "./browser.js";

const [file, name] = process.argv.slice(2);

await withPage(file, async (page) => {
  const rows = await page.locator("#captures tbody tr").allInnerTexts();
  assert.equal(rows.length, 3);
  assert.ok(rows[0].includes(name));
  assert.match(rows[0], /Fault[^]*Rank 4 on node-000 is slow/);
  assert.match(rows[2], /No fault[^]*shown below/);
  assert.match(await page.locator("#captures .finding").innerText(), /device 4 of node-000 was slow in 2 of 3/);
  assert.match(await page.locator("#verdict").innerText(), /Of the capture day3 alone/);
  assert.equal(await page.locator("img").count(), 0);
});
