// node opens.js FILE...: each page draws, with all its boxes open, and is no wider than the window.

import assert from "node:assert/strict";
import { withPage } from "./browser.js";

for (const file of process.argv.slice(2)) {
  await withPage(file, async (page) => {
    for (const box of await page.locator(".disclosure > summary").all()) await box.click();
    await page.getByRole("button", { name: "English" }).click();
    assert.ok((await page.locator("section tbody tr").count()) > 0);
    assert.doesNotMatch(await page.locator("main").innerText(), /undefined|NaN|\[object/);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  });
}
