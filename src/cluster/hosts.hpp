// Which ranks share a host.
#pragma once

#include <span>
#include <vector>

#include "cluster/rank_layout.hpp"

namespace rankscope::cluster {

/// By the recorded host, else by the name in the folder's where links and devices agree with that,
/// else by the links inside a server and by runs of rising device ids.
std::vector<Host> findHosts(std::span<const RankInfo> ranks, std::span<const RankLayout> layouts,
                            const Topology& topology);

}  // namespace rankscope::cluster
