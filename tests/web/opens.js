// node opens.js FILE: a page on real dumps.

import { withPage } from "./browser.js";
import { isSoundEverywhere } from "./everywhere.js";

await withPage(process.argv[2], isSoundEverywhere);
