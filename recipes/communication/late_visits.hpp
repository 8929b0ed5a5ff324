// Reading again the ranks that were late and those that waited, and bringing each pair together.
#pragma once

#include <cereal/types/map.hpp>
#include <map>
#include <string>

#include "rankscope/phases.hpp"
#include "recipes/communication/late_cause.hpp"

namespace rankscope::recipes {

/// By a number of the caller's.
using Suspects = std::map<std::size_t, Lateness>;

/// A member of the analysis that uses it.
class LateVisits {
 public:
  LateVisits(Analysis& analysis, const Thresholds& thresholds);

  /// By the same numbers. One whose slow rank could not be read has none.
  std::map<std::size_t, Text> findReasons(Suspects suspects, Cluster& cluster) const;

 private:
  using Reasons = std::map<std::size_t, Text>;
  using Timelines = std::vector<Timeline>;

  /// Returns the cases in which the rank was late, with their side.
  Suspects visitSlow(const RankProfile& rank, Suspects suspects, WorkerEmitter& out) const;
  void visitFast(const RankProfile& rank, Suspects suspects, WorkerEmitter& out) const;
  void sendTimelines(const RankProfile& rank, const Suspects& own, Interval Lateness::*op,
                     WorkerEmitter& out) const;
  Reasons explain(const Received<Timelines>& pair, const Suspects& suspects,
                  WorkerEmitter& out) const;

  const Thresholds& thresholds_;
  Channel<Timelines> timelines_;
  Revisit<Suspects(Suspects)> visitSlow_;
  Revisit<void(Suspects)> visitFast_;
  Combine<Timelines, Reasons(Suspects)> explain_;
};

}  // namespace rankscope::recipes
