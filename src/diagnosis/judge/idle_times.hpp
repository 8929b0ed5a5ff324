// Each rank's idle time beside its peers', from the step times alone.
#pragma once

#include <map>
#include <vector>

#include "diagnosis/judge/inquiry.hpp"

namespace rankscope::diagnosis {

/// A rank whose device sat idle longer than its peers'.
struct LongIdle {
  int rank = 0;
  std::map<StepId, double> excesses{};  ///< ns
  double own = 0;                       ///< ns a step, over those steps, as is `usual`
  double usual = 0;

  double excess() const { return (own - usual) * static_cast<double>(excesses.size()); }
};

class IdleTimes {
 public:
  explicit IdleTimes(const Inquiry& inquiry);

  /// The largest excess first.
  const std::vector<LongIdle>& candidates() const { return candidates_; }
  /// Over `steps`, whether or not it is a candidate.
  LongIdle measure(int rank, std::span<const StepId> steps) const;

  /// The ranks that it is compared with: preferably of its stage and lane, on other hosts.
  std::vector<int> peersOf(int rank) const;
  /// Whether some of those do exactly its job. Else idle time may differ by design.
  bool hasTrueEquals(int rank) const;
  /// Whether ranks on other hosts have stalls of that order too.
  bool othersStallToo(const LongIdle& suspect) const;

 private:
  double usualIdle(std::span<const int> peers, StepId step) const;

  const Inquiry& inquiry_;
  std::map<std::pair<int, int>, std::vector<int>> byCohortAndLane_;
  std::vector<int> allRanks_;
  std::vector<LongIdle> candidates_;
  std::vector<std::pair<double, int>> worstStalls_;  ///< each rank's, and that rank
};

}  // namespace rankscope::diagnosis
