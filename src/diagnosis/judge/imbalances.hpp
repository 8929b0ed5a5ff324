// Work that is divided unevenly, for which no device is to blame.
#pragma once

#include "diagnosis/judge/pricing.hpp"

namespace rankscope::diagnosis {

/// Most costly first.
std::vector<Verdict> findImbalances(const Prices& prices, const Job& job);

/// Absent without a pipeline.
std::optional<Bubble> measureBubble(const Job& job);

}  // namespace rankscope::diagnosis
