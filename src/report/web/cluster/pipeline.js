// The stages of one pipeline over one step.

import { data, suspects } from "#web/cluster/data.js";
import { largest } from "#web/cluster/numbers.js";
import { spanChart } from "#web/cluster/spans.js";
import { METRICS } from "#web/cluster/times.js";
import { stageLabel, stepLabel } from "#web/cluster/wording.js";
import { COLOURS } from "#web/colours.js";
import { durationColumn, numberColumn } from "#web/columns.js";
import { el } from "#web/dom.js";
import { formatShare } from "#web/format.js";
import { tr } from "#web/language.js";
import { card, emptyState, legend } from "#web/parts.js";
import { sortableTable } from "#web/table.js";

/** @import { Span, Stage, StageMeans } from "#web/cluster/data.js" */

const COMPUTING = { colour: COLOURS.blue, name: METRICS.computing };
const UNSPLIT = { colour: "#7a93a8", name: tr("Computation or idle: kernels not read", "计算或空闲（未读取算子）") };
const IDLE = { colour: COLOURS.grey, name: METRICS.idle };
const COLLECTIVE = { colour: COLOURS.orange, name: tr("Collectives", "集合通信") };
const TRANSFER = { colour: COLOURS.purple, name: tr("Sends and receives, with their waiting", "发送、接收及其等待") };

/** @param {Stage} stage */
const lookOf = (stage) => (stage.hidesIdle ? UNSPLIT : COMPUTING);

/** @param {Stage[]} stages */
function stageChart(stages) {
  /** @type {(spans: Span[], row: number, look: typeof IDLE) => import("#web/cluster/spans.js").Bar[]} */
  const barsOf = (spans, row, look) => spans.map(([start, length]) => ({ row, start, length, ...look }));
  return spanChart({
    name: tr("Timeline of the pipeline's stages", "流水线各阶段的时间线"),
    zoomKey: "zoom-pipeline",
    rows: stages.map(({ stage, rank, idleShare }) => {
      const { en, cn } = stageLabel(stage);
      const idle = formatShare(idleShare);
      const label = tr(`${en} · rank ${rank} · ${idle} idle`, `${cn} · rank ${rank} · 空闲 ${idle}`);
      return { label, isMarked: suspects.has(rank) };
    }),
    bars: stages.flatMap((stage, row) => [...barsOf([stage.span], row, lookOf(stage)), ...barsOf(stage.idle, row, IDLE),
      ...barsOf(stage.collectives, row, COLLECTIVE), ...barsOf(stage.transfers, row, TRANSFER)]),
    end: largest(stages.map(({ span }) => span[0] + span[1])),
  });
}

/** @param {StageMeans[]} means */
const stageTable = (means) => sortableTable({
  id: "stages",
  columns: [{ name: tr("Stage", "阶段") },
    ...[METRICS.computing, METRICS.idle, tr("Other communication", "其他通信"),
      tr("Waiting for other stages", "等待其他阶段")].map(durationColumn),
    numberColumn(tr("Its share of the step", "占迭代的比例"), formatShare)],
  rows: means.map((row) => [...row, row[4] / data.verdict.stepUs]),
}, 16);

/** @returns {import("#web/frame.js").Section} */
export function pipelineSection() {
  const section = { id: "pipeline", title: tr("Pipeline", "流水线") };
  if (!data.pipeline) {
    return { ...section, content: emptyState(tr("The dumps show no pipeline", "数据中没有流水线"),
      tr("This chart needs dumps of two or more stages, with their sends and receives.",
        "该图需要至少两个阶段的数据，且包含发送和接收算子。")) };
  }
  const { stages, means } = data.pipeline;
  const step = stepLabel(data.pipeline.step);
  return {
    ...section,
    lead: tr(`One rank of each stage in ${step.en}, on one clock. The stage that waits least sets the pace.`,
      `${step.cn}：每个阶段取一个 rank，已对齐时钟。等待最少的阶段决定整体速度。`),
    content: card(
      data.verdict.bubble && el("p", { className: "reading" }, data.verdict.bubble),
      legend([...new Set(stages.map(lookOf)), ...(stages.some(({ idle }) => idle.length > 0) ? [IDLE] : []),
        COLLECTIVE, TRANSFER].map(({ colour, name }) => [colour, name])),
      stageChart(stages),
      el("h3", {}, tr("Each stage, as the mean of its ranks and all steps", "各阶段（其 rank 与全部迭代的平均）")),
      stageTable(means),
      el("p", { className: "muted" },
        tr("The time budget counts only part of this waiting as bubble: what even stages without faults would still wait.",
          "耗时构成中的“气泡”只是这些等待的一部分，即各阶段负载均衡且没有故障时仍会存在的等待。"))),
  };
}
