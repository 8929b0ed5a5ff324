// What is usual in a step: for the n-th op of a cohort's ranks, and for a meeting of a given kind.
#pragma once

#include <vector>

#include "diagnosis/step/graph.hpp"

namespace rankscope::diagnosis {

/// Nanoseconds, over a sample of the cohort.
struct OpNorm {
  double gap = 0;  ///< the lower median, as is the wait
  double leastGap = 0;
  double wait = 0;
  double transfer = 0;    ///< the lower quartile, among those with the most partners
  std::int32_t size = 0;  ///< the largest meeting
};

struct MeetingNorm {
  double transfer = 0;      ///< ns
  bool isOfOthers = false;  ///< else its channel is the only one of its kind
};

class Norms {
 public:
  explicit Norms(const Graph& graph);

  /// Parallel to the track's ops. Empty if it runs other ops than most of its cohort.
  std::span<const OpNorm> of(const Track& track) const;
  const MeetingNorm& of(Index meeting) const { return meetings_[meeting]; }
  /// Those of a group, ascending.
  std::span<const Index> meetingsOf(Index group) const;

 private:
  std::vector<std::vector<OpNorm>> cohorts_;
  std::vector<MeetingNorm> meetings_;
  std::vector<std::vector<Index>> byGroup_;
};

}  // namespace rankscope::diagnosis
