// Whether the ranks that were read belong together.
#pragma once

#include <span>
#include <vector>

#include "rankscope/error.hpp"
#include "rankscope/settings.hpp"

namespace rankscope::engine {

/// Warns of each rank whose format, level or steps differ from those of most. Throws `Error` if no
/// rank was read, or none has the step asked for.
void checkRanks(std::span<const RankInfo> ranks, const Settings& settings,
                std::vector<Notice>& notices);

}  // namespace rankscope::engine
