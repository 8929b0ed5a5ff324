// The AI Core clock at which a rank's kernels ran.
#pragma once

#include <span>

#include "rankscope/profile.hpp"

namespace rankscope {

/// Means in MHz, weighted by kernel time; 0 if unknown.
struct CoreClock {
  /// Without the samples at the idle clock, which stay in force on paper after a device has woken.
  double working = 0;
  /// With them: right only for a device that is held at the idle clock.
  double recorded = 0;

  void serialize(auto& archive) { archive(working, recorded); }
};

/// The samples of one device, arranged to answer many questions.
class ClockHistory {
 public:
  /// Takes Part::Frequencies. Where no sample names `device`, all count.
  ClockHistory(const RankProfile& rank, DeviceId device);

  /// Over `busy`, which is ascending. Of two dies, the mean.
  CoreClock during(std::span<const Interval> busy) const;

 private:
  std::vector<std::vector<FrequencySample>> dies_;
};

}  // namespace rankscope
