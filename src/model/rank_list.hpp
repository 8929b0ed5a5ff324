// Lists of ranks, as users type and read them.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "rankscope/text.hpp"

namespace rankscope {

/// `0-7,64` as ascending ranks without repeats. Throws `UsageError`, naming `option`.
std::vector<int> parseRankList(std::string_view text, std::string_view option);

/// Ascending `ranks` as `rank 3` or `ranks 0-63`.
Text describeRanks(std::span<const int> ranks);

}  // namespace rankscope
