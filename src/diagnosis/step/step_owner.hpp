// What the root asks about steps, and how the owners of their shards answer.
#pragma once

#include <memory>
#include <optional>

#include "diagnosis/step/edit.hpp"
#include "diagnosis/step/report.hpp"
#include "diagnosis/step/sharding.hpp"
#include "rankscope/analysis.hpp"

namespace rankscope::diagnosis {

struct StepRequest {
  int serial = 0;  ///< the same for the same request
  int edition = 0;
  Sharding sharding{};
  Peers peers{};
  StepId firstStep = kNoStep;
  std::map<int, int> lenders{};    ///< see `fitTimelines`
  std::optional<WhatIf> whatIf{};  ///< absent for the survey, which builds the graphs
  int firstRound = 0;              ///< of the shards' letters to each other

  void serialize(auto& archive) {
    archive(serial, firstRound, edition, sharding, peers, firstStep, lenders, whatIf);
  }
};

struct StepReply {
  std::optional<StepReport> report{};  ///< absent if no timeline has changed it since the survey
  std::vector<Replayed> replayed{};

  void serialize(auto& archive) { archive(report, Block(replayed)); }
};

/// Answers for the ranks' keys and the shards that a process owns. Thread-safe.
class StepOwner {
 public:
  StepOwner();
  ~StepOwner();

  void answer(const Gathered& task, WorkerEmitter& out);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace rankscope::diagnosis
