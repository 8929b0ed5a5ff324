// What the root asks of ranks, and how they answer.
#pragma once

#include "diagnosis/features/counter_features.hpp"
#include "diagnosis/features/host_features.hpp"
#include "diagnosis/features/kernel_features.hpp"
#include "diagnosis/peers.hpp"
#include "diagnosis/step_alignment.hpp"
#include "rankscope/phases.hpp"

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

  void serialize(auto& archive) { archive(plan, sendsSteps); }
};

struct RankReply {
  KernelFeatures kernels{};
  HostFeatures host{};
  OpPattern pattern{};  ///< with `sendsSteps`
  bool summariesMislead = false;
  double tail = 0;  ///< ns that a lone step lasts beyond the device's last event

  void serialize(auto& archive) { archive(kernels, host, pattern, summariesMislead, tail); }
};

void sendOutline(const RankProfile& rank, WorkerEmitter& out);

/// The ways in which the root has ranks read again.
struct RankVisits {
  explicit RankVisits(Analysis& analysis);

  Revisit<RankReply(RankRequest)> events;
  Revisit<CounterFeatures()> counters;
};

}  // namespace rankscope::diagnosis
