// Following each wait back to where it began.
#pragma once

#include <vector>

#include "diagnosis/step/norms.hpp"

namespace rankscope::diagnosis {

/// Nanoseconds by track. The two sum to the same, with `unattributed` added to `caused`.
struct Waiting {
  std::vector<double> suffered;
  std::vector<double> caused;
  double unattributed = 0;  ///< due to the schedule, the division into stages or the network
};

/// A meeting's waits are charged to the rank that came last: as far as it worked longer than its
/// peers since it last met that group, to itself; as far as it waited longer than they did, to
/// those waits, and so on upstream. A rank that only waits is charged nothing.
Waiting attributeWaiting(const Graph& graph, const Norms& norms);

}  // namespace rankscope::diagnosis
