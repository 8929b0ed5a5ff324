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

class Norms {
 public:
  Norms() = default;
  explicit Norms(const Graph& graph);

  /// Parallel to the track's ops. Empty if it runs other ops than most of its cohort.
  std::span<const OpNorm> of(const Track& track) const;
  /// The meetings of a group, ascending.
  std::span<const Index> meetingsOf(Index group) const;

  void serialize(auto& archive) { archive(cohorts_, byGroup_); }

 private:
  std::vector<Rows<OpNorm>> cohorts_;
  std::vector<std::vector<Index>> byGroup_;
};

/// Sets the meetings' `usualTransfer` and `hasLike`. `positions` are the ops' places in their
/// ranks' steps, where the tracks do not hold them all; else empty.
void findUsualTransfers(Graph& graph, std::span<const Index> positions);

}  // namespace rankscope::diagnosis
