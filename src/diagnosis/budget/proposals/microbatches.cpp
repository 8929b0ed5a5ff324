// A pipeline that spends much of its step filling and draining.
#include <algorithm>

#include "diagnosis/budget/proposal.hpp"
#include "diagnosis/wording.hpp"

namespace rankscope::diagnosis {

// A full pipeline moves at the pace of its slowest rank. So as many microbatches again add that
// rank's passes to the step, and all else is shared by twice the work.
std::optional<Proposal> proposeMicrobatches(const Job& job, const Bubble& bubble) {
  double passes = 0;
  for (const auto& entry : job.steps) {
    passes += std::ranges::max(entry.second.ranks, {}, &RankMeasure::passTime).passTime /
              static_cast<double>(job.steps.size());
  }
  if (passes <= 0) return std::nullopt;
  const double once = job.meanPeriod + job.tail - passes;
  return Proposal{
      .opportunity = {.kind = OpportunityKind::Microbatches,
                      .gainUsPerStep = once / 2 / 1e3,
                      .ranks = job.ranks(),
                      .evidence = {sentenceOf(bubble),
                                   tr("Filling, draining and the update take {:.1f} ms, however "
                                      "many microbatches there are. The gain is per today's work.",
                                      "流水线的填充、排空和参数更新共 {:.1f} ms，与 micro-batch "
                                      "数量无关；收益按当前的工作量折算。",
                                      msFromNs(once))},
                      .remedy =
                          usesMegatron(job)
                              ? tr("Double --global-batch-size if training allows it; else "
                                   "interleave, with --num-layers-per-virtual-pipeline-stage.",
                                   "若训练允许，请将 --global-batch-size 加倍；否则可用 "
                                   "--num-layers-per-virtual-pipeline-stage 开启交错调度。")
                              : tr("Double the global batch if training allows it; else "
                                   "interleave the stages.",
                                   "若训练允许，请将全局 batch 加倍；否则可使用交错调度。")},
      .loss = tr("The pipeline fills and drains in every step.", "流水线每个迭代都要填充和排空。"),
      .change = tr("Twice the microbatches", "micro-batch 数量加倍后，")};
}

}  // namespace rankscope::diagnosis
