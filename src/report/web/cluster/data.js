// What src/report/cluster hands to the page. Times are microseconds.

import { pageData } from "#web/frame.js";

/** @import { Words } from "#web/language.js" */

/**
 * @typedef {object} Finding as in verdict.json
 * @property {boolean} isFault else an imbalance
 * @property {boolean} isOfHost its devices are sound, and wait for their hosts
 * @property {"rank" | "host" | "link" | "network" | "group" | "stage" | "workload" | "expert"} kind
 * @property {string} cause
 * @property {"low" | "medium" | "high"} confidence
 * @property {number[]} ranks
 * @property {number} shownRank the one that the evidence quotes
 * @property {number | null} device of a finding of one rank
 * @property {[number, number][]} links the slow ones, the lower rank first
 * @property {Words | null} action of a fault
 * @property {number | null} toldWith the earlier finding whose cause and price it shares
 * @property {number[]} steps
 * @property {number} lostUs per step
 * @property {number} lostUsIfAlone
 * @property {Words} headline
 * @property {Words[]} evidence
 * @property {Words} remedy
 */

/** @typedef {"dp" | "pp" | "tp" | "cp" | "ep"} Axis */
/**
 * Columns parallel to `ids`. A `host` is an index into `hostNames`; a `stage` is -1 if unknown.
 * @typedef {Record<"ids" | "host" | "stage", number[]> & Record<Axis, (number | null)[]> &
 *   {hostNames: string[]}} Ranks
 */

/** @typedef {"computing" | "overlapped" | "exposed" | "idle" | "suffered" | "caused"} Column */
/**
 * Columns parallel to `Ranks.ids`. Without a step, the means over all.
 * @typedef {Record<Column, (number | null)[]> & {step: number | null}} Times
 */

/**
 * An end that nothing identifies is -1 less its rank within the group.
 * @typedef {[source: number, destination: number, transport: string, megabytes: number,
 *   time: number]} Link
 */
/**
 * @typedef {{name: string, step: number,
 *   spans: [rank: number, start: number, length: number][]}} Operation
 */
/**
 * @typedef {object} GroupDetail
 * @property {[rank: number, elapsed: number, wait: number, transfer: number][]} members
 * @property {Link[]} links
 * @property {number[]} histogram element i counts the ops from 2^(i/2) microseconds
 * @property {Operation[]} operations
 */
/**
 * @typedef {object} Group its figures are means over members and steps
 * @property {string} name
 * @property {string} role
 * @property {boolean} isPointToPoint
 * @property {boolean} isSummarized as it is from Level1 on
 * @property {number[]} members
 * @property {number} ops
 * @property {number} elapsed
 * @property {number} wait
 * @property {number} transfer
 * @property {GroupDetail | null} detail
 */

/** @typedef {[start: number, length: number]} Span */
/**
 * @typedef {{stage: number, rank: number, span: Span, idleShare: number, hidesIdle: boolean,
 *   idle: Span[], transfers: Span[], collectives: Span[]}} Stage it hides much idle time if its
 *   kernels were not read
 */
/**
 * Over its ranks and all steps.
 * @typedef {[stage: number, computing: number, idle: number, communicating: number,
 *   bubble: number]} StageMeans
 */

/** @typedef {"framework" | "gc" | "cann" | "kernel" | "communication"} Lane */
/**
 * @typedef {object} Excerpt
 * @property {number} length
 * @property {number} idle
 * @property {[lane: Lane, name: string, start: number, length: number][]} slices
 * @property {[from: Lane, time: number, to: Lane, time: number][]} flows
 */
/**
 * @typedef {{rowCount: number, rows: [name: string, detail: string, calls: number,
 *   peerCalls: number, time: number, peerTime: number][]}} Kernels
 */
/**
 * @typedef {object} Comparison
 * @property {number | null} finding its index
 * @property {[suspect: number, peer: number]} ranks
 * @property {number[]} kernelSteps empty for all
 * @property {Record<"byType" | "byShape", Kernels> | null} kernels
 * @property {number} step of the excerpts
 * @property {boolean} readTimeline
 * @property {[Excerpt, Excerpt] | null} excerpts
 */

/** @typedef {"fault" | "no_fault" | "inconclusive"} Outcome */
/**
 * @typedef {object} Verdict
 * @property {Outcome} outcome
 * @property {Words | null} headline if there is no fault
 * @property {Finding[]} findings
 * @property {number} jobRanks
 * @property {number} judgedRanks
 * @property {Words[]} unjudged
 * @property {Words[]} notes
 * @property {number} stepUs
 * @property {Words | null} bubble
 */

/** @typedef {import("#web/step_bar.js").Part & {lines: {label: Words, us: number}[]}} BudgetPart */
/** @typedef {{gainUs: number, ranks: number[], summary: Words, evidence: Words[], remedy: Words}} Opportunity */
/**
 * @typedef {object} Budget
 * @property {BudgetPart[]} parts
 * @property {Record<"ofStep" | "whileRunning" | "teraflops" | "peakTeraflops", number> | null} mfu
 * @property {Opportunity[]} opportunities the greatest gain first
 */

/**
 * @typedef {{name: string, time: string, ranks: number, steps: number[], isChosen: boolean,
 *   outcome: Outcome, headline: Words}} Capture
 */

/**
 * @typedef {object} Data
 * @property {string} input
 * @property {string[]} kinds of dump
 * @property {number[]} steps
 * @property {Verdict} verdict
 * @property {{list: Capture[], offenders: Words[]} | null} captures null if the input holds one
 * @property {Budget} budget
 * @property {import("#web/changes.js").Changes | null} changes
 * @property {Ranks} ranks
 * @property {Times[]} times
 * @property {Group[]} groups
 * @property {{step: number, stages: Stage[], means: StageMeans[]} | null} pipeline
 * @property {Comparison[]} comparisons
 * @property {Words[]} leftOut
 */

export const data = /** @type {Data} */ (pageData());

/** The step of a capture without step marks. */
export const NO_STEP = -1;

/** A rank's place in the columns. */
export const rowOfRank = new Map(data.ranks.ids.map((rank, row) => [rank, row]));

export const faults = data.verdict.findings.filter((finding) => finding.isFault);
export const suspects = new Set(faults.flatMap((fault) => fault.ranks));

/** @param {Finding} finding */
export const isOnNetwork = (finding) => ["bandwidth", "retransmission"].includes(finding.cause);
