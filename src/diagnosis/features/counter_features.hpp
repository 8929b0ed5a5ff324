// What a suspect's dump records that can prove a cause.
#pragma once

#include <cereal/types/map.hpp>
#include <map>

#include "rankscope/memory_use.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::diagnosis {

struct CounterFeatures {
  /// Counts are sums, and CPU load the mean of the cores. Memory bandwidth is the sum of the
  /// stacks' peaks: ranks that move the same bytes in the same step have the same mean, however
  /// slow.
  std::map<SystemCounter, double> counters{};
  std::int64_t retriedOps = 0;
  std::optional<MemoryUse> memory{};

  void serialize(auto& archive) { archive(counters, retriedOps, memory); }
};

/// Takes Part::SystemCounters, Part::CommOpDetails for the retries and Part::Memory for its use.
CounterFeatures counterFeaturesOf(const RankProfile& rank);

}  // namespace rankscope::diagnosis
