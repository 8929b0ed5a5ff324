// The same stretch of a step on a suspect and on its peer, each joined to the host call that launched it.

import { NO_STEP, data, suspects } from "#web/cluster/data.js";
import { lowerMedian } from "#web/cluster/numbers.js";
import { spanChart } from "#web/cluster/spans.js";
import { rankTitle, stepLabel } from "#web/cluster/wording.js";
import { COLOURS } from "#web/colours.js";
import { el } from "#web/dom.js";
import { formatDuration, formatShare } from "#web/format.js";
import { tr } from "#web/language.js";
import { emptyState } from "#web/parts.js";

/** @import { Comparison, Excerpt, Lane } from "#web/cluster/data.js" */
/** @import { Arrow } from "#web/cluster/spans.js" */

const LANES = {
  gc: { label: tr("Host: GC", "主机：垃圾回收"), colour: COLOURS.purple },
  framework: { label: tr("Host: framework", "主机：框架"), colour: COLOURS.sky },
  cann: { label: tr("Host: CANN", "主机：CANN"), colour: COLOURS.green },
  kernel: { label: tr("Device: kernels", "设备：计算"), colour: COLOURS.blue },
  communication: { label: tr("Device: HCCL", "设备：通信"), colour: COLOURS.orange },
};

/**
 * From CANN where it was recorded, else from the framework.
 * @param {Excerpt} excerpt
 */
function launchesOf({ flows }) {
  const fromCann = flows.filter(([lane]) => lane === "cann");
  return fromCann.length > 0 ? fromCann : flows;
}

/** @param {Excerpt} excerpt */
function reading(excerpt) {
  const [length, idle] = [formatDuration(excerpt.length), formatShare(excerpt.idle / (excerpt.length || 1))];
  const leads = launchesOf(excerpt).map(([, from, , to]) => to - from);
  const idling = tr(`${length}, with the device idle for ${idle} of it. `, `共 ${length}，设备空闲占 ${idle}。`);
  if (leads.length === 0) return idling;
  // The clocks of host and device can differ by more than a starved device's lead.
  const lead = lowerMedian(leads);
  return [idling, lead > 0
    ? tr(`A task typically starts ${formatDuration(lead)} after its launch.`, `任务通常在下发后 ${formatDuration(lead)} 开始。`)
    : tr("A task typically starts as soon as it is launched.", "任务通常一下发就立即开始。")];
}

/**
 * Both ranks in one chart, so that they share an axis and zoom together.
 * @type {(excerpts: Excerpt[], ranks: number[]) => HTMLElement}
 */
function excerptChart(excerpts, ranks) {
  const used = new Set(excerpts.flatMap((excerpt) =>
    [...excerpt.slices.map(([lane]) => lane), ...launchesOf(excerpt).map(([lane]) => lane)]));
  const lanes = /** @type {Lane[]} */ (Object.keys(LANES)).filter((lane) => used.has(lane));
  const rowOf = (/** @type {number} */ side, /** @type {Lane} */ lane) => side * lanes.length + lanes.indexOf(lane);
  return spanChart({
    name: tr(`Timelines of ranks ${ranks[0]} and ${ranks[1]}`, `rank ${ranks[0]} 与 rank ${ranks[1]} 的时间线`),
    zoomKey: `zoom-ranks-${ranks.join("-")}`,
    rows: ranks.flatMap((rank) => lanes.map((lane) => ({
      label: tr(`rank ${rank} · ${LANES[lane].label.en}`, `rank ${rank} · ${LANES[lane].label.cn}`),
      isMarked: suspects.has(rank),
    }))),
    bars: excerpts.flatMap((excerpt, side) => excerpt.slices.map(([lane, name, start, length]) =>
      ({ row: rowOf(side, lane), name, start, length, colour: LANES[lane].colour }))),
    arrows: excerpts.flatMap((excerpt, side) => launchesOf(excerpt).map(([fromLane, from, toLane, to]) =>
      /** @type {Arrow} */ ([rowOf(side, fromLane), from, rowOf(side, toLane), to]))),
    end: excerpts[0].length,
    showsNames: true,
  });
}

/** @param {Comparison} comparison */
function traceCommand({ ranks, step }) {
  const folder = /^[\w./-]+$/.test(data.input) ? data.input : `'${data.input.replaceAll("'", "'\\''")}'`;
  const onlyStep = step === NO_STEP ? "" : ` --step_id ${step}`;
  return el("code", {}, `rankscope trace -d ${folder} --rank_list ${ranks.join(",")}${onlyStep}`);
}

/** @param {Comparison} comparison */
export function excerptsView(comparison) {
  const { excerpts, ranks, readTimeline } = comparison;
  const wholeTrace = [tr("For both ranks' whole timelines in Perfetto: ", "在 Perfetto 中查看两者的完整时间线："),
    traceCommand(comparison)];
  if (!excerpts) {
    return emptyState(readTimeline
      ? tr("These ranks have no kernels in that step", "这两个 rank 在该迭代没有算子")
      : tr("Host calls were not read, to keep the run quick", "为保证分析速度，未读取主机侧调用"), wholeTrace);
  }
  const step = stepLabel(comparison.step);
  return [
    el("p", { className: "muted" },
      tr(`The stretch of ${step.en} in which rank ${ranks[0]} idles most, and one as long from the same place in its peer's step. `,
        `${step.cn} 中 rank ${ranks[0]} 空闲最多的片段，以及对比 rank 在相同位置、相同时长的片段。`),
      launchesOf(excerpts[0]).length > 0
        ? tr("A line joins each task to its launch. Steep lines and gaps between tasks mean a starved device; flat lines, a host that is well ahead.",
          "连线表示任务及其下发。连线陡直且任务之间有空隙，说明设备在等主机；连线平缓，说明主机远远领先。")
        : tr("The dumps have no host calls; keep the profiler database or trace_view.json to see them.",
          "数据中没有主机侧调用；如需查看，请保留 profiler 数据库或 trace_view.json。")),
    excerpts.map((excerpt, i) =>
      el("p", { className: "reading" }, el("strong", {}, rankTitle(ranks[i])), tr(": ", "："), reading(excerpt))),
    excerptChart(excerpts, ranks),
    el("p", { className: "muted" }, wholeTrace),
  ];
}
