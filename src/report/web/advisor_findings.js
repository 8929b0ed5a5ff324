// The sections that show what the checks found.

import { linkTo } from "#web/address.js";
import { el } from "#web/dom.js";
import { formatDuration, formatRanks, formatShare, formatStages, formatSteps } from "#web/format.js";
import { tr } from "#web/language.js";
import { badge, bullets, card, disclosure, emptyState, findingCard, tiles } from "#web/parts.js";
import { sortableTable } from "#web/table.js";

/** @import { Section } from "#web/frame.js" */
/** @import { Words } from "#web/language.js" */
/** @import { Cell, Column, TableData } from "#web/table.js" */

/** @typedef {{title: Words, table: TableData, chinese_rows?: Cell[][]}} Evidence */
/**
 * @typedef {object} Finding
 * @property {"high" | "medium" | "low"} priority
 * @property {Words} priority_name
 * @property {Words} dimension_name
 * @property {Words} title
 * @property {Words} problem
 * @property {Words} distinction
 * @property {Words[]} remedies
 * @property {number[]} ranks
 * @property {number | null} shown_rank
 * @property {number[]} stages
 * @property {number[]} steps
 * @property {number} stake_us_per_step
 * @property {number} stake_share
 * @property {"replay" | "estimate"} priced_by
 * @property {boolean} minor too little is at stake for more than a mention
 * @property {string[]} checks all that saw the loss
 * @property {Words[]} observations what the others of them saw
 * @property {Evidence[]} evidence
 */
/**
 * @typedef {object} Check
 * @property {string} check
 * @property {Words} title
 * @property {Words} dimension_name
 * @property {"fired" | "clean" | "partial" | "skipped"} state
 * @property {Words} state_name
 * @property {number[]} fired_ranks
 * @property {number[]} clean_ranks
 * @property {Words[]} skips
 */
/**
 * @typedef {object} Report
 * @property {Finding[]} findings most time at stake first
 * @property {{check: string, summary: Words, evidence: Evidence}[]} overviews
 * @property {Check[]} checks
 * @property {boolean} checked whether any check that can fire ran
 */

const TONE_OF_STATE = /** @type {const} */ ({ fired: "medium", clean: "good", partial: "neutral", skipped: "neutral" });

const STAKE_LABELS = {
  replay: tr("per step, by replay", "每个迭代（回放得出）"),
  estimate: tr("per step, estimated", "每个迭代（估计）"),
};

/** The workbook spells them as Python does. */
const TRUTHS = new Map([["True", tr("yes", "是")], ["False", tr("no", "否")]]);

/** @param {Check} check */
function stateOf(check) {
  const count = check.clean_ranks.length;
  return check.state === "partial"
    ? tr(`clean, but ran on ${count} rank${count === 1 ? "" : "s"} only`, `只检查了 ${count} 个 rank，未发现问题`)
    : check.state_name;
}

/** @param {number} index in `findings` */
const anchorOf = (index) => `finding-${index + 1}`;

/** @type {(findings: Finding[], index: number, label: Words) => HTMLElement} */
const linkToFinding = (findings, index, label) =>
  linkTo(anchorOf(index), label, findings[index].minor ? { minor: "open" } : {});

/**
 * The workbook's order is msprof-analyze's. For reading, what names a row comes first, where it
 * stays in sight, then its times and its shapes.
 * @param {Column[]} columns
 */
function readingOrder(columns) {
  const placeOf = (/** @type {Column} */ { heading, unit }) => [
    heading?.en === "Name" || heading?.en === "Kernels", unit === "us" || unit === "ms",
    heading?.en === "Input shapes", true].indexOf(true);
  const order = columns.map((_, i) => i);
  return columns.some((column) => placeOf(column) === 0)
    ? order.sort((a, b) => placeOf(columns[a]) - placeOf(columns[b])) : order;
}

/** @type {(evidence: Evidence, id: string) => HTMLElement} */
function evidenceTable({ table, chinese_rows: chinese }, id) {
  const order = readingOrder(table.columns);
  const rows = table.rows.map((row, r) =>
    order.map((c) => {
      const [cell, other] = [row[c], chinese?.[r]?.[c]];
      if (typeof cell !== "string") return cell;
      return TRUTHS.get(cell) ?? (typeof other === "string" && other !== cell ? tr(cell, other) : cell);
    }));
  return sortableTable({ ...table, columns: order.map((c) => table.columns[c]), rows, id });
}

/**
 * Rows of name, milliseconds and percentage, in which `--` marks a part of a row above, and every
 * four spaces before it a level.
 * @param {Evidence} evidence
 */
function breakdownBars({ table, chinese_rows: chinese }) {
  const plain = (/** @type {Cell} */ name) => String(name).replace(/^\s*--\s*/, "");
  return el("div", { className: "breakdown" }, table.rows.map(([name, ms, percentage], r) => {
    const bar = el("span", {});
    bar.style.width = String(percentage);
    const level = plain(name) === name ? "whole" : /^ {8}/.test(String(name)) ? "part detail" : "part";
    return el("div", { className: level },
      el("span", {}, tr(plain(name), plain(chinese?.[r][0] ?? name))),
      el("span", { className: "number" }, formatDuration(Number(ms) * 1000)),
      el("span", { className: "number" }, percentage),
      el("span", { className: "track" }, bar));
  }));
}

/** @type {(finding: Finding, index: number) => HTMLElement} */
function cardOf(finding, index) {
  const { ranks, shown_rank: shown, stake_us_per_step: us } = finding;
  const whose = shown !== null && ranks.length > 1 && tr(` (rank ${shown})`, `（rank ${shown}）`);
  const view = findingCard({
    tone: finding.priority,
    label: finding.priority_name,
    title: finding.title,
    facts: [
      finding.dimension_name,
      ranks.length > 0 && formatRanks(ranks),
      finding.stages.length > 0 && formatStages(finding.stages),
      finding.steps.length > 0 && formatSteps(finding.steps),
    ],
    cost: us > 0 ? { us, share: finding.stake_share, label: STAKE_LABELS[finding.priced_by] } : undefined,
    body: [
      el("p", {}, finding.problem),
      finding.distinction.en !== "" && el("p", {}, el("strong", {}, finding.distinction)),
      bullets(finding.observations),
    ],
    remedies: finding.remedies,
    evidence: finding.evidence.map((evidence, i) => {
      const id = `evidence-${index + 1}-${i + 1}`;
      return disclosure(id, [tr("Evidence: ", "明细："), evidence.title, whose], () => evidenceTable(evidence, id));
    }),
  });
  view.id = anchorOf(index);
  return view;
}

/** @type {(report: Report) => Section} */
export function headline({ findings, checks }) {
  const [high, medium, low] = ["high", "medium", "low"].map(
    (priority) => findings.filter((finding) => finding.priority === priority).length);
  const [fired, clean, partly, skipped] = ["fired", "clean", "partial", "skipped"].map(
    (state) => checks.filter((check) => check.state === state).length);
  const worst = findings.find((finding) => finding.stake_us_per_step > 0);
  const content = tiles([
    {
      label: tr("Findings", "发现的问题"),
      value: findings.length,
      note: tr(`${high} high, ${medium} medium, ${low} low`, `高 ${high}，中 ${medium}，低 ${low}`),
    },
    {
      label: tr("Most time at stake, per step", "单项最多可节省（每个迭代）"),
      value: worst
        ? `${formatDuration(worst.stake_us_per_step)} · ${formatShare(worst.stake_share)}`
        : "–",
      note: worst && linkToFinding(findings, findings.indexOf(worst), worst.title),
    },
    {
      label: tr("Checks that ran", "已运行的检查项"),
      value: `${checks.length - skipped} / ${checks.length}`,
      note: [
        tr(`${fired} fired, ${clean} clean, `, `${fired} 项发现问题，${clean} 项未发现问题，`),
        partly > 0 && tr(`${partly} run on some ranks only, `, `${partly} 项仅在部分 rank 上运行，`),
        tr(`${skipped} skipped`, `${skipped} 项已跳过`),
      ],
    },
  ]);
  return { id: "summary", title: tr("Summary", "摘要"), content };
}

/** @param {Finding[]} findings */
function findingCards(findings) {
  const cards = (/** @type {boolean} */ minor) =>
    findings.flatMap((finding, index) => (finding.minor === minor ? [cardOf(finding, index)] : []));
  const count = findings.filter((finding) => finding.minor).length;
  const label = tr(`${count} with little time at stake`, `${count} 项可节省时间很少的问题`);
  return [cards(false), count > 0 && disclosure("minor", label, () => el("div", {}, cards(true)))];
}

/** @type {(report: Report) => Section} */
export const findingsSection = ({ findings, checked }) => ({
  id: "findings",
  title: tr("Findings", "问题与建议"),
  lead: findings.length > 0 &&
    tr("Most time at stake first. The times may overlap, so they do not add up.",
      "按可节省的时间排序。各项时间可能重叠，不能直接相加。"),
  content: findings.length > 0 ? findingCards(findings) : emptyState(
    checked ? tr("The checks that ran found nothing", "已运行的检查项未发现问题")
      : tr("Nothing could be checked", "没有任何检查项能够运行"),
    tr("The checks that were skipped are listed below, with what would enable them.",
      "已跳过的检查项及其启用方法见下文。")),
});

/** @type {(report: Report) => Section} */
export const overviewSection = ({ overviews }) => ({
  id: "overview",
  title: tr("Where the time goes", "耗时总览"),
  content: overviews.length > 0
    ? overviews.map(({ check, summary, evidence }) =>
      card(el("h3", {}, evidence.title), el("p", {}, summary),
        check === "time_breakdown" ? breakdownBars(evidence) : evidenceTable(evidence, check)))
    : emptyState(tr("The dumps have no step times", "数据中没有迭代耗时")),
});

/** @type {(report: Report) => Section} */
export function checksSection({ checks, findings }) {
  /** @param {Cell[]} row */
  const checkOf = (row) => checks[rows.indexOf(row)];
  /** @param {Check} check */
  const titleOf = (check) => {
    const index = findings.findIndex((finding) => finding.checks.includes(check.check));
    return index < 0 ? check.title : linkToFinding(findings, index, check.title);
  };
  /** @type {Cell[][]} */
  const rows = checks.map((check) => [
    check.title,
    check.dimension_name,
    stateOf(check),
    check.fired_ranks.length > 0 ? formatRanks(check.fired_ranks) : null,
    check.skips.length > 0
      ? tr(check.skips.map((skip) => skip.en).join("\n"), check.skips.map((skip) => skip.cn).join("\n"))
      : null,
  ]);
  /** @type {TableData["columns"]} */
  const columns = [
    { name: tr("Check", "检查项"), draw: (_, row) => titleOf(checkOf(row)) },
    { name: tr("Dimension", "维度") },
    { name: tr("State", "结果"),
      draw: (name, row) => badge(TONE_OF_STATE[checkOf(row).state], name) },
    { name: tr("Fired on", "涉及的 rank") },
    { name: tr("Why it was skipped", "跳过的原因") },
  ];
  const content = card(sortableTable({ columns, rows, id: "checks" }, rows.length));
  return { id: "checks", title: tr("All checks", "全部检查项"), content };
}
