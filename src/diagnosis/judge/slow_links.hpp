// The links that stand out from their like.
#pragma once

#include <set>

#include "diagnosis/judge/rings.hpp"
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
  /// GB/s of its like, where every ring has a slow link. `uses` then expect a healthy port's.
  std::optional<double> heldBackRate{};
  Confidence mostConfidence = Confidence::High;

  /// The suspect of this link alone.
  Suspect suspect(LinkEnds ends, const Job& job) const;
};

struct SlowLinks {
  std::map<LinkEnds, SlowLink> slow;
  /// Of every link that is slow or carries enough to show that it is not, by rank and transport:
  /// the ranks at the other ends.
  std::map<std::pair<int, Transport>, std::set<int>> neighbours;
  /// GB/s of the rings' links, where that is less than any port's and no slower ones explain it.
  std::optional<double> allSlowAt{};
  std::optional<SlowerRings> slowerRings{};
};

SlowLinks findSlowLinks(const Job& job);

}  // namespace rankscope::diagnosis
