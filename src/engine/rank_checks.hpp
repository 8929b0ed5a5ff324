// Whether the ranks that were read belong together.
#pragma once

#include <span>
#include <vector>

#include "model/job_size.hpp"
#include "rankscope/error.hpp"
#include "rankscope/settings.hpp"

namespace rankscope::engine {

/// Warns of each rank whose format, level or steps differ from those of most. Throws `Error` if no
/// rank was read, or none has the step asked for.
void checkRanks(std::span<const RankInfo> ranks, const Settings& settings,
                std::vector<Notice>& notices);

/// Warns of each of the job's ranks that was not read and that no notice names yet, unless the
/// user chose the ranks: with --rank_list, or by giving single dumps as the input.
void warnOfAbsentRanks(std::span<const RankInfo> ranks, std::int64_t jobSize,
                       const Settings& settings, std::vector<Notice>& notices);

}  // namespace rankscope::engine
