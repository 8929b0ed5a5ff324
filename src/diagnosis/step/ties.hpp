// What a shard tells the hub of how its tracks are tied to each other.
#pragma once

#include <algorithm>

#include "diagnosis/step/graph.hpp"

namespace rankscope::diagnosis {

template <typename Tie>
struct Ties {
  std::vector<int> ranks;  ///< by track
  Rows<Tie> ties;

  void serialize(auto& archive) { archive(ranks, ties); }
};

inline std::vector<int> ranksOfTracks(const Graph& graph) {
  std::vector<int> ranks(graph.tracks.size());
  std::ranges::transform(graph.tracks, ranks.begin(), &Track::rank);
  return ranks;
}

}  // namespace rankscope::diagnosis
