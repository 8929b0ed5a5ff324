// The captures of an input that holds several, a line each, and those at fault in more than one.

import { data } from "#web/cluster/data.js";
import { OUTCOMES } from "#web/cluster/wording.js";
import { el } from "#web/dom.js";
import { formatNumber, formatSteps } from "#web/format.js";
import { tr } from "#web/language.js";
import { badge, card, findingCard } from "#web/parts.js";

/** @import { Capture } from "#web/cluster/data.js" */

const TONES = /** @type {const} */ ({ fault: "high", no_fault: "good", inconclusive: "medium" });

/** @param {Capture} capture */
const rowOf = ({ name, time, ranks, steps, isChosen, outcome, headline }) => el("tr", {},
  el("td", {}, badge(TONES[outcome], OUTCOMES[outcome])),
  el("td", {}, isChosen ? [el("strong", {}, name), tr(" (shown below)", "（详见下文）")] : name),
  el("td", { className: "number" }, time.replace("T", " ")),
  el("td", {}, formatNumber(ranks)),
  el("td", { className: "number" }, steps.length > 0 && formatSteps(steps)),
  el("td", { className: "text" }, headline));

const HEADINGS = [tr("Outcome", "结论"), tr("Capture", "采集"), tr("Time", "时间"), tr("Ranks", "rank 数"),
  tr("Steps", "迭代"), tr("Finding", "说明")];

/** @returns {import("#web/frame.js").Section[]} none if the input holds one capture */
export const capturesSections = () => data.captures === null ? [] : [{
  id: "captures",
  title: tr("Captures", "采集"),
  content: [
    data.captures.offenders.map((sentence) => findingCard({
      tone: "high", label: tr("Repeat offender", "屡次故障"), title: sentence, facts: [], body: null,
    })),
    card(
      el("div", { className: "scroll" }, el("table", {},
        el("thead", {}, el("tr", {}, HEADINGS.map((heading) => el("th", {}, heading)))),
        el("tbody", {}, data.captures.list.map(rowOf)))),
      el("p", { className: "muted" },
        tr("The rest of this page is about one capture. For another, run again with --capture NAME.",
          "本页其余内容只涉及一次采集。如需查看其他采集，请加上 --capture 名称 重新运行。"))),
  ],
}];
