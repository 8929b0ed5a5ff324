// Opens a report in headless Chromium, for the scripts that the C++ tests run.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/**
 * Runs `use` on the page in `file`, and fails if the page logged an error or made a request of
 * its own.
 * $CHROMIUM names the browser if it is not `chromium` on PATH.
 * @param {string} file
 * @param {(page: import("playwright-core").Page) => Promise<void>} use
 */
export async function withPage(file, use) {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
  try {
    const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, offline: true });
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    assert.deepEqual(faults, []);
    await use(page);
    assert.deepEqual(faults, []);
  } finally {
    await browser.close();
  }
}
