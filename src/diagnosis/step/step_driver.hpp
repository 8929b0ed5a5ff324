// The root's side of the work on steps.
#pragma once

#include <functional>
#include <span>

#include "diagnosis/step/step_owner.hpp"

namespace rankscope::diagnosis {

class StepDriver {
 public:
  explicit StepDriver(Cluster& cluster) : cluster_(cluster) {}

  /// Starts over with the steps that all ranks have sent as `edition`. Returns their ids,
  /// ascending.
  std::vector<StepId> begin(int edition, const Peers& peers, Sharding sharding);
  /// For the timelines that these ranks have sent since.
  void collectFrom(std::span<const int> ranks);
  /// Without `whatIf` it is the survey, which must come first.
  void ask(std::span<const StepId> steps, const std::map<int, int>& lenders,
           std::optional<WhatIf> whatIf, const std::function<void(StepId, StepReply)>& take);

 private:
  /// Returns the steps that those ranks' keys held.
  std::vector<StepId> deal(std::span<const std::string> keys);

  Cluster& cluster_;
  StepRequest request_;
  int serial_ = 0;
  int nextRound_ = 0;
};

}  // namespace rankscope::diagnosis
