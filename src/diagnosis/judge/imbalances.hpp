// Time lost to how the work is divided, for which no hardware is to blame.
#pragma once

#include <optional>
#include <vector>

#include "diagnosis/judge/pricing.hpp"

namespace rankscope::diagnosis {

/// Most costly first.
std::vector<Verdict> findImbalances(const Prices& prices, Inquiry& inquiry);

/// Absent if the job has no pipeline.
std::optional<Bubble> measureBubble(const Inquiry& inquiry);

}  // namespace rankscope::diagnosis
