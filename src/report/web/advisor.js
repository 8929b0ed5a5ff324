// The advisor's page. `rankscope compare` makes the same with the comparisons alone.

import { checksSection, findingsSection, headline, overviewSection } from "#web/advisor_findings.js";
import { comparisonSection } from "#web/advisor_comparisons.js";
import { changesSections } from "#web/changes.js";
import { formatRanks, formatSteps } from "#web/format.js";
import { pageData, showPage } from "#web/frame.js";
import { tr } from "#web/language.js";

/**
 * @typedef {import("#web/advisor_comparisons.js").Comparisons & {
 *   input: string, benchmark: string, ranks: number[], steps: number[],
 *   changes: import("#web/changes.js").Changes | null,
 *   report: import("#web/advisor_findings.js").Report | null}} Data
 */

const data = /** @type {Data} */ (pageData());
const { report } = data;
const compared = data.comparisons.length + data.not_compared.length > 0 || data.details;

showPage(
  [
    data.input,
    formatRanks(data.ranks),
    data.steps.length > 0 && formatSteps(data.steps),
    data.benchmark !== "" && [tr("benchmark: ", "基准："), data.benchmark],
  ],
  [
    ...changesSections(data.changes),
    ...(report ? [headline(report), findingsSection(report), overviewSection(report)] : []),
    ...(compared ? [comparisonSection(data)] : []),
    ...(report ? [checksSection(report)] : []),
  ],
);
