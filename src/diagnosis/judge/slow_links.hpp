// The links that stand out from their like.
#pragma once

#include <set>

#include "diagnosis/judge/suspect.hpp"

namespace rankscope::diagnosis {

/// Both directions, in the steps that it struck.
struct SlowLink {
  Transport transport = Transport::Hccs;
  std::vector<std::pair<StepId, LinkMeasure>> uses{};
  std::set<Index> groups{};
  double slowdown = 0;  ///< its time over that of its like, less 1, in the slower direction
  bool retransmits = false;
  std::size_t others = 0;

  /// The suspect of this link alone.
  Suspect suspect(LinkEnds ends, const Job& job) const;
};

struct SlowLinks {
  std::map<LinkEnds, SlowLink> slow;
  /// Of every link that was compared, by rank and transport: the ranks at the other ends.
  std::map<std::pair<int, Transport>, std::set<int>> neighbours;
};

SlowLinks findSlowLinks(const Job& job);

}  // namespace rankscope::diagnosis
