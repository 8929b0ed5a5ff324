// What the root asks of ranks and of the steps' owners, and how they answer.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "diagnosis/features/counter_features.hpp"
#include "diagnosis/features/host_features.hpp"
#include "diagnosis/features/kernel_features.hpp"
#include "diagnosis/step/edit.hpp"
#include "diagnosis/step/graph_store.hpp"
#include "diagnosis/step/report.hpp"
#include "diagnosis/step_finding.hpp"

namespace rankscope::diagnosis {

/// What every rank tells the root unasked.
struct RankOutline {
  OpPattern pattern{};
  std::vector<Landmark> landmarks{};
  bool isMarked = false;

  void serialize(auto& archive) { archive(pattern, Block(landmarks), isMarked); }
};

/// Steps as recorded go to round 0, and steps that follow a `StepPlan` to round 1.
inline int roundOf(const StepPlan& plan) {
  return plan.keepsSummaries() ? 0 : 1;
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

struct StepRequest {
  int serial = 0;  ///< the same for the same request
  int round = 0;
  Peers peers{};
  StepId firstStep = kNoStep;
  std::map<int, int> lenders{};    ///< see `fitTimelines`
  std::optional<WhatIf> whatIf{};  ///< absent for the first survey

  void serialize(auto& archive) { archive(serial, round, peers, firstStep, lenders, whatIf); }
};

struct StepReply {
  StepReport report{};
  std::vector<Replayed> replayed{};

  void serialize(auto& archive) { archive(report, Block(replayed)); }
};

void sendOutline(const RankProfile& rank, WorkerEmitter& out);
void answer(const RankProfile& rank, const RankRequest& request, WorkerEmitter& out);

/// Answers for the steps that a process owns. Thread-safe.
class StepOwner {
 public:
  void answer(const GatheredStream& step, WorkerEmitter& out);

 private:
  /// A request holds every step's edits, so it is unpacked once for all of them.
  std::shared_ptr<const StepRequest> requestOf(std::string_view bytes);

  std::mutex mutex_;
  std::shared_ptr<const StepRequest> request_;
  GraphStore graphs_;
};

}  // namespace rankscope::diagnosis
