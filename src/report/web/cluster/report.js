// The page of `rankscope cluster`. It opens on the costliest finding.

import { changesSections } from "#web/changes.js";
import { budgetSection } from "#web/cluster/budget.js";
import { capturesSections } from "#web/cluster/captures.js";
import { openOn } from "#web/cluster/choices.js";
import { comparisonSection } from "#web/cluster/comparison.js";
import { NO_STEP, data } from "#web/cluster/data.js";
import { durationsSection } from "#web/cluster/durations.js";
import { groupShowing } from "#web/cluster/groups.js";
import { layoutSection } from "#web/cluster/layout.js";
import { choicesFor } from "#web/cluster/leads.js";
import { matrixSection } from "#web/cluster/matrix.js";
import { overviewSection } from "#web/cluster/overview.js";
import { pipelineSection } from "#web/cluster/pipeline.js";
import { verdictSection } from "#web/cluster/verdict.js";
import { formatNumber, formatSteps } from "#web/format.js";
import { showPage } from "#web/frame.js";
import { tr } from "#web/language.js";

/** @type {(count: number, noun: string, chinese: string) => import("#web/language.js").Words} */
const counted = (count, noun, chinese) =>
  tr(`${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`, `${formatNumber(count)} ${chinese}`);

const { ids, hostNames } = data.ranks;
const [first] = data.verdict.findings;
openOn(first ? choicesFor(first) : { rank: ids[0], group: groupShowing() });

showPage(
  [
    data.input,
    counted(ids.length, "rank", "个 rank"),
    hostNames.every(Boolean) && counted(hostNames.length, "host", "台主机"),
    data.steps[0] !== NO_STEP && formatSteps(data.steps),
    data.kinds.join(", "),
  ],
  [...capturesSections(), verdictSection(), ...changesSections(data.changes), budgetSection(),
    layoutSection(), overviewSection(), matrixSection(), durationsSection(),
    pipelineSection(), comparisonSection()],
);
