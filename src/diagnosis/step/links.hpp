// Which links moved their data slower than links like them.
#pragma once

#include <vector>

#include "diagnosis/step/graph.hpp"

namespace rankscope::diagnosis {

/// The two ranks of a link, the lower first.
using Ends = std::pair<int, int>;

/// One direction of a link, for one op family of one group. Pointer-free.
struct SlowUse {
  int source = 0;  ///< global, as is the destination
  int destination = 0;
  Index group = kNone;
  OpKind family = OpKind::Other;
  Transport transport = Transport::Hccs;
  double megabytes = 0;
  double milliseconds = 0;
  double expectedMilliseconds = 0;
  double worstMilliseconds = 0;  ///< of a single op
  bool hasSeveralOps = false;
  bool someRanAtFullSpeed = false;  ///< among all that this link carried in the step
  int linksCompared = 0;

  double excessNs() const { return (milliseconds - expectedMilliseconds) * 1e6; }
};

/// Links are alike if they have the same transport and carry about as much, in ops of about the
/// same size, of the same family, for groups of the same size and role.
std::vector<SlowUse> findSlowLinks(const Graph& graph, const Peers& peers);

}  // namespace rankscope::diagnosis
