// Where each rank's and each stage's step time goes.
#pragma once

#include <map>
#include <vector>

#include "rankscope/analysis.hpp"

namespace rankscope::cluster {

inline constexpr const char* kStepTrace = "step_trace";

class StepTrace final : public Analysis {
 public:
  explicit StepTrace(const Settings& settings) : settings_(settings) {}

  void map(const RankProfile& rank, WorkerEmitter& out) const override;
  void reduce(Cluster& cluster) override;

  /// Each rank's `mainStepTimes`. On the root, after `reduce`.
  const std::map<int, std::vector<StepTime>>& timesByRank() const { return timesByRank_; }

 private:
  Settings settings_;
  std::map<int, std::vector<StepTime>> timesByRank_;
};

}  // namespace rankscope::cluster
