// The parallel axis that a communication group serves.
#pragma once

#include <string_view>

#include "diagnosis/peers.hpp"

namespace rankscope::diagnosis {

/// "tp", "dp", "pp", "ep" or "cp", by its recorded role or its sends; else empty.
std::string_view axisOf(const Group& group);

/// By its role or, without one, by where its members stand.
bool splitsLayers(const Group& group, const Peers& peers);
bool joinsReplicas(const Group& group, const Peers& peers);

}  // namespace rankscope::diagnosis
