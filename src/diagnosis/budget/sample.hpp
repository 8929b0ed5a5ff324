// Few ranks' events are read: these stand for the rest.
#pragma once

#include <array>
#include <map>
#include <set>

#include "diagnosis/judge/suspect.hpp"

namespace rankscope::diagnosis {

/// Shares of a rank's idle time, which add up to 1. Barriers are waiting, and have none.
struct IdleMix {
  std::array<double, kIdleCauseCount> shares{};
  bool hasLaunches = false;  ///< else slow dispatch is among what is unknown

  double of(IdleCause cause) const { return shares[static_cast<std::size_t>(cause)]; }
};

class Sample {
 public:
  /// A suspect stands for no rank but itself.
  Sample(const Job& job, const Suspects& suspects);

  /// Its own, or else that of the healthy ranks that are most like it.
  const IdleMix& idleOf(int rank) const;
  /// Its own, or else those of a rank that computes as long, or of its stage. Null if there are
  /// none.
  const KernelFeatures* kernelsFor(int rank) const;
  /// The healthy rank of the stage whose compute time is the median of those that were read.
  std::optional<int> typicalOf(int cohort) const { return typical_[cohort]; }
  /// Those whose host calls were read, and whose hosts are not suspected.
  const std::vector<int>& healthyHosts() const { return healthyHosts_; }

 private:
  const Job& job_;
  std::vector<std::optional<int>> typical_;
  std::vector<int> healthyHosts_;
  std::map<int, IdleMix> own_;
  /// By stage and whether they come first in their team; -1 stands for any.
  std::map<std::pair<int, int>, IdleMix> ofPlaces_;
};

/// Nanoseconds in the mean step, of a rank whose host calls were read.
double meanOverSteps(const HostFeatures& host, const Job& job,
                     const std::function<double(const HostStep&)>& timeOf);

/// By kind, in the mean step.
struct KindTotal {
  double count = 0;
  double time = 0;
  double exposed = 0;
};
std::vector<KindTotal> totalsOf(const KernelFeatures& kernels, const Job& job);

}  // namespace rankscope::diagnosis
