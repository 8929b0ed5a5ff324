// Two ranks' host threads side by side.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "diagnosis/closer_look.hpp"

namespace rankscope::diagnosis {

/// Stalls of one kind. Times are nanoseconds a step.
struct Stalls {
  double own = 0;
  double peer = 0;
  std::vector<Interval> spans{};  ///< the suspect's

  double excess() const { return own - peer; }
};

struct HostComparison {
  Stalls collections{};
  Stalls loads{};
  bool hasCalls = false;
  double callSlowdown = 1;         ///< of the typical call
  double launchSlowdown = 1;       ///< of the pace of launches
  double peerLead = 0;             ///< ns that the peer's host runs ahead of its device
  std::string costliestCall{};     ///< the one that loses most time
  double costliestCallExcess = 0;  ///< ns a step
};

/// Absent unless both have some of `steps`.
std::optional<HostComparison> compareHosts(const HostLook& suspect, const HostLook& peer,
                                           std::span<const StepId> steps);

}  // namespace rankscope::diagnosis
