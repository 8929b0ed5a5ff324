// What holds for every page, whatever it shows.

import assert from "node:assert/strict";

/** @import { Page } from "playwright-core" */

/** Labels that read the same in both languages. */
const UNTRANSLATED = /^(English|Rank( \d+)?|Kernel|Host API|[\d\s.,%-]*)$/;
const ENGLISH_PHRASE = /\b[A-Za-z]+ (the|of|is|in|for|with) [a-z]+/;

/** @param {Page} page */
async function openAllBoxes(page) {
  const closed = page.locator(".disclosure:not([open]) > summary");
  while ((await closed.count()) > 0) await closed.first().click();
}

/** @param {Page} page */
async function isWhollyInChinese(page) {
  await page.getByRole("button", { name: "中文" }).click();
  const labels = await page.locator("h1, h2, h3, h4, th, nav a, .badge, .disclosure > summary, .finding a, #checks td:first-child")
    .allTextContents();
  const names = await page.locator("[aria-label]").evaluateAll((all) => all.map((each) => each.ariaLabel ?? ""));
  const english = [...labels, ...names].filter((label) => !/\p{Script=Han}/u.test(label) && !UNTRANSLATED.test(label));
  assert.deepEqual(english, []);
  const prose = await page.locator("main p:not(:has(code)), main li, .tiles, .legend, .budget, .table-foot").allInnerTexts();
  assert.deepEqual(prose.filter((text) => ENGLISH_PHRASE.test(text)), []);
  assert.equal(await page.getByRole("cell", { name: /^(True|False)$/ }).count(), 0);
}

/** @param {Page} page */
async function fitsAPhone(page) {
  await page.setViewportSize({ width: 400, height: 800 });
  const faults = await page.evaluate(() => [
    ...[...document.querySelectorAll("html, nav a, .switch")].filter((each) =>
      each.getBoundingClientRect().left + each.scrollWidth > innerWidth),
    ...[...document.querySelectorAll("td.text")].filter((cell) =>
      String(cell.textContent).length > 20 && cell.clientWidth < 110),
  ].map((each) => `${each.tagName} ${String(each.textContent).slice(0, 40)}`));
  assert.deepEqual(faults, []);
}

/**
 * With all its boxes open, the page is sound in English, whole in Chinese, and fits 400 pixels, at
 * which it is left.
 * @param {Page} page
 */
export async function isSoundEverywhere(page) {
  await openAllBoxes(page);
  await page.getByRole("button", { name: "English" }).click();
  assert.ok((await page.locator("section tbody tr").count()) > 0);
  assert.doesNotMatch(await page.locator("main").innerText(), /undefined|NaN|\[object|\p{Script=Han}/u);
  assert.equal(await page.locator(".chart:not([aria-label]), input:not([aria-label])").count(), 0);
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await isWhollyInChinese(page);
  await fitsAPhone(page);
}
