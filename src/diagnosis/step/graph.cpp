#include "diagnosis/step/graph.hpp"

#include <algorithm>

namespace rankscope::diagnosis {

const Track* Graph::trackOf(int rank) const {
  const auto found = std::partition_point(tracks.begin(), tracks.end(),
                                          [&](const Track& t) { return t.rank < rank; });
  return found != tracks.end() && found->rank == rank ? &*found : nullptr;
}

std::size_t Graph::cohortCount() const {
  return std::ranges::max(census, {}, &TrackOutline::cohort).cohort + 1;
}

std::vector<std::vector<const Track*>> tracksByCohort(const Graph& graph) {
  std::vector<std::vector<const Track*>> cohorts(graph.cohortCount());
  for (const Track& track : graph.tracks) cohorts[track.role.cohort].push_back(&track);
  return cohorts;
}

}  // namespace rankscope::diagnosis
