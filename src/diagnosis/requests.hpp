// What the root asks of ranks, and how they answer.
#pragma once

#include "diagnosis/features/counter_features.hpp"
#include "diagnosis/features/host_features.hpp"
#include "diagnosis/features/kernel_features.hpp"
#include "diagnosis/peers.hpp"
#include "diagnosis/step_finding.hpp"
#include "rankscope/analysis.hpp"

namespace rankscope::diagnosis {

/// What every rank tells the root unasked.
struct RankOutline {
  OpPattern pattern{};
  std::vector<Landmark> landmarks{};
  bool isMarked = false;

  void serialize(auto& archive) { archive(pattern, Block(landmarks), isMarked); }
};

/// Steps are sent as recorded, then perhaps as a `StepPlan` finds them, and then recounted.
inline int editionOf(const StepPlan& plan) {
  if (plan.keepsSummaries()) return 0;
  return plan.recounts ? 2 : 1;
}

struct RankRequest {
  StepPlan plan{};
  bool sendsSteps = false;  ///< besides its timelines
  bool wantsCountersAlone = false;

  void serialize(auto& archive) { archive(plan, sendsSteps, wantsCountersAlone); }
};

struct RankReply {
  KernelFeatures kernels{};
  HostFeatures host{};
  CounterFeatures counters{};
  OpPattern pattern{};  ///< with `sendsSteps`
  bool summariesMislead = false;
  double tail = 0;  ///< ns that a lone step lasts beyond the device's last event

  void serialize(auto& archive) {
    archive(kernels, host, counters, pattern, summariesMislead, tail);
  }
};

void sendOutline(const RankProfile& rank, WorkerEmitter& out);
void answer(const RankProfile& rank, const RankRequest& request, WorkerEmitter& out);

}  // namespace rankscope::diagnosis
