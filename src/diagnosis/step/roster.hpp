// The ops of one group in a step's graph, and which of them belong together.
#pragma once

#include "diagnosis/step/graph.hpp"
#include "diagnosis/step/traffic.hpp"

namespace rankscope::diagnosis {

struct Roster {
  std::vector<Index> tracks;
  std::vector<std::vector<Index>> ops;          ///< parallel to `tracks`
  std::vector<std::vector<Index>> collectives;  ///< each as its ops, by track
  std::vector<std::pair<Index, Index>> transfers;

  /// `names` are parallel to the graph's ops.
  std::vector<Operation> costliest(const Graph& graph, std::span<const std::uint64_t> names) const;
  /// Once the graph has the group's meetings.
  std::vector<MemberStep> totals(const Graph& graph) const;
};

}  // namespace rankscope::diagnosis
