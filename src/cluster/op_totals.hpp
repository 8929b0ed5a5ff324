// A rank's ops by step and group, and their totals.
#pragma once

#include <vector>

#include "rankscope/profile.hpp"

namespace rankscope::cluster {

/// The five durations of an op, or their sums, in milliseconds.
struct OpDurations {
  double elapsed = 0;
  double transit = 0;
  double wait = 0;
  double synchronization = 0;
  double idle = 0;

  double waitRatio() const;
  double synchronizationRatio() const;
};

OpDurations durationsOf(const OpSummary& op);

struct GroupOps {
  StepId step = kNoStep;
  Symbol group{};
  std::vector<const OpSummary*> ops{};
  OpDurations total{};
  /// By transport and packet size. Size and time count each op once.
  std::vector<OpTransfer> totalTransfers{};
};

/// By step, then by the group's hash.
std::vector<GroupOps> opsByGroup(const RankProfile& rank);

}  // namespace rankscope::cluster
