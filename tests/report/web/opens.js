// node opens.js FILE: the advisor's page on a real dump, against another as its baseline.

import assert from "node:assert/strict";
import { withPage } from "./browser.js";
import { isSoundEverywhere } from "./everywhere.js";

await withPage(process.argv[2], async (page) => {
  await isSoundEverywhere(page);
  assert.match(await page.locator("section").first().innerText(), /^与基线相比[^]*每迭代耗时 [\d.]+ ms，基线为/);
});
