// How many ranks a job has, and which of them are absent.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "rankscope/profile.hpp"

namespace rankscope {

/// The fewest ranks that its job can have, by its own number, `world_size` and its groups.
std::int64_t jobSizeKnownTo(const RankProfile& rank);

/// Ascending, and 100,000 at most, which bounds the work that a nonsensical id or size can cause.
std::vector<int> absentRanks(std::int64_t jobSize, const std::function<bool(int rank)>& isPresent);

}  // namespace rankscope
