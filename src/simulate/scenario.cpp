#include "simulate/scenario.hpp"

#include <algorithm>

#include "rankscope/error.hpp"
#include "simulate/layout.hpp"

namespace rankscope::simulation {
namespace {

constexpr double kMostRanks = 100'000;
// A rank's events are held in memory while it is written, and every rank's waits throughout.
constexpr double kMostKernelsOfRank = 5e6;
constexpr double kMostLayerPasses = 5e7;
constexpr double kKernelsOfLayer = 30;

void validateSizes(const Scenario& job) {
  requireWithin("tp", job.tensor, 1, 64);
  requireWithin("pp", job.pipeline, 1, 1024);
  requireWithin("dp", job.data, 1, kMostRanks);
  requireWithin("ep", job.expert, 1, 1024);
  requireWithin("tp x pp x dp", 1.0 * job.tensor * job.pipeline * job.data, 1, kMostRanks);
  requireWithin("chunks", job.chunks, 1, 64);
  requireWithin("microbatches", job.microbatches, 1, 4096);
  requireWithin("layers", job.layers, 1, 256);
  requireWithin("hidden", job.hidden, 128, 65536);
  requireWithin("sequence", job.sequence, 128, 1 << 20);
  requireWithin("vocabulary", job.vocabulary, 128, 1 << 20);
  requireWithin("documents", job.documents, 0, 1024);
  requireWithin("requests", job.requests, 1, 65536);
  requireWithin("megahertz", job.megahertz, 1000, 5000);
  requireWithin("stagger", job.stagger, 0, 100);
  requireWithin("small_kernels", job.smallKernels, 0, 10'000);
  requireWithin("dispatch_us", job.dispatchUs, 5, 10'000);
  requireWithin("steps", job.steps, 1, 10'000);
  requireWithin("first_step", job.firstStep, 0, 1e9);
  const double passes =
      1.0 * (job.steps + job.stagger) * job.microbatches * job.chunks * job.layers;
  requireWithin("kernels of a rank", passes * (kKernelsOfLayer + job.smallKernels), 1,
                kMostKernelsOfRank);
  requireWithin("ranks x steps x microbatches x chunks x layers", passes * job.ranks(), 1,
                kMostLayerPasses);
}

void validateDivision(const Scenario& job) {
  if (job.workload != Workload::Megatron && (job.pipeline > 1 || job.heavyStage)) {
    throw UsageError(tr("only the megatron workload has stages", "只有 megatron 负载有流水线阶段"),
                     tr("make pp 1, with no heavy stage", "请使 pp 为 1，且不设置 heavy_stage"));
  }
  if (job.workload == Workload::Decode && job.sequenceParallel) {
    throw UsageError(tr("decoding has no sequence to share out", "解码没有可切分的序列"),
                     tr("leave out sequence_parallel", "请去掉 sequence_parallel"));
  }
  if (job.data % job.expert != 0) {
    throw UsageError(
        tr("ep {} does not divide dp {}", "ep {} 不能整除 dp {}", job.expert, job.data),
        tr("choose a divisor of dp", "请选择 dp 的约数"));
  }
  if (job.chunks > 1 && (job.pipeline == 1 || job.microbatches % job.pipeline != 0)) {
    throw UsageError(tr("these chunks cannot be interleaved", "这些模型块无法交错执行"),
                     tr("make pp at least 2 and the microbatches a multiple of it",
                        "请使 pp 至少为 2，且微批数为其倍数"));
  }
  if (job.pipelineBeforeData && job.dataBeforeTensor) {
    throw UsageError(
        tr("ranks cannot be numbered in two orders", "rank 不能同时按两种顺序编号"),
        tr("give pp_before_dp or dp_before_tp", "请只给出 pp_before_dp 或 dp_before_tp"));
  }
  if (job.expertSkew > 0 && job.expert == 1) {
    throw UsageError(tr("the job has no experts to skew", "该作业没有专家，无法设置负载倾斜"),
                     tr("make ep at least 2", "请使 ep 至少为 2"));
  }
}

void validateSpreads(const Scenario& job) {
  requireWithin("sequence_spread", job.sequenceSpread, 0, 0.9);
  requireWithin("expert_skew", job.expertSkew, 0, 0.9);
  requireWithin("kernel_noise", job.kernelNoise, 0, 0.2);
  requireWithin("host_spread", job.hostSpread, 0, 1);
  requireWithin("clock_offset", job.clockOffsetMs, 0, 3'600'000);
  requireWithin("process_spread", job.processSpread, 0, 0.2);
  requireWithin("host_jitter", job.hostJitter, 0, 0.2);
  requireWithin("link_spread", job.linkSpread, 0, 0.2);
  requireWithin("routing_noise", job.routingNoise, 0, 0.2);
  requireWithin("tail", job.tail, 0, 1);
  requireWithin("short_gc_ms", job.shortGcMs, 0, 600'000);
  requireWithin("contention", job.contention, 0, 1);
  requireWithin("ring_coupling", job.ringCoupling, 0, 1);
  requireWithin("warm_up_ms", job.warmUpMs, 0, 600'000);
}

void validateCapture(const Scenario& job) {
  const bool hasProfilerDb = job.format == DumpFormat::Db && !job.summariesOnly;
  if (job.mstx && !hasProfilerDb) {
    throw UsageError(tr("MSTX events need a profiler database", "MSTX 事件需要 profiler 数据库"),
                     tr("write the whole db layout", "请输出完整的 db 格式"));
  }
  if (job.systemCounters && (!hasProfilerDb || job.producer == Producer::MsMonitor)) {
    throw UsageError(
        tr("system counters need a profiler database", "系统计数器需要 profiler 数据库"),
        tr("write the whole db layout of pytorch or mindspore",
           "请输出 pytorch 或 mindspore 的完整 db 格式"));
  }
  if (job.producer != Producer::PyTorch && (job.mstx || job.callStacks || job.summariesOnly)) {
    throw UsageError(tr("mstx, call_stacks and summaries_only are simulated for PyTorch alone",
                        "mstx、call_stacks 和 summaries_only 仅针对 PyTorch 模拟"),
                     tr("leave them out, or the producer", "请去掉这些选项，或去掉 producer"));
  }
  if (job.graphMode && job.producer != Producer::MindSpore) {
    throw UsageError(tr("graph_mode is MindSpore's", "graph_mode 仅用于 MindSpore"),
                     tr("make mindspore the producer", "请将 producer 设为 mindspore"));
  }
}

void validateFault(const Scenario& job, const Fault& fault) {
  const TargetTraits& target = traitsOf(fault.kind);
  const CauseTraits& cause = traitsOf(fault.cause);
  const int targets = target.countsHosts ? Layout(job).hosts() : job.ranks();
  requireWithin(target.name, fault.target, 0, targets - 1);
  requireWithin(target.name, fault.otherEnd, 0, targets - 1);
  if (fault.step) requireWithin("step", *fault.step, job.firstStep, job.firstStep + job.steps - 1);
  requireWithin("every", fault.every, 1, job.steps);
  requireWithin("cost", fault.costPercent, 0.1, 95);
  if (fault.size && cause.stalls) requireWithin("ms", *fault.size, 0, cause.most);
  if (fault.size && !cause.stalls) requireWithin("factor", *fault.size, 1, 1000);
  const bool fits = fault.cause == Cause::Retransmission
                        ? fault.kind == FaultKind::Link
                        : fault.kind == FaultKind::All || target.onLinks == cause.onLinks;
  if (fits) return;
  throw UsageError(
      tr("{} cannot have the cause {}", "{} 的故障原因不能是 {}", target.name, cause.name),
      tr("retransmission goes with a link; bandwidth with a link, port, uplink, switch or all; "
         "the others with a rank, host or all",
         "retransmission 用于 link；bandwidth 用于 link、port、uplink、switch 或 all；"
         "其余用于 rank、host 或 all"));
}

}  // namespace

void requireWithin(std::string_view what, double value, double least, double most) {
  if (least <= value && value <= most) return;
  throw UsageError(tr("{} is {}", "{} 为 {}", what, value),
                   tr("give a value from {} to {}", "请给出 {} 到 {} 之间的值", least, most));
}

void validate(const Scenario& scenario) {
  validateSizes(scenario);
  validateDivision(scenario);
  requireWithin("heavy_stage", scenario.heavyStage.value_or(0), 0, scenario.pipeline - 1);
  validateSpreads(scenario);
  requireWithin("late_rank", scenario.lateRank.value_or(0), 0, scenario.ranks() - 1);
  requireWithin("late_ms", scenario.lateMs, 0, 600'000);
  for (const int rank : scenario.absentRanks) {
    requireWithin("absent_ranks", rank, 0, scenario.ranks() - 1);
  }
  for (const Fault& fault : scenario.faults) validateFault(scenario, fault);
  validateCapture(scenario);
}

}  // namespace rankscope::simulation
