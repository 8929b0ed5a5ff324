// The spellings that MindStudio Insight expects.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "rankscope/rank_info.hpp"

namespace rankscope::cluster {

/// The op name of a group's totals.
inline constexpr std::string_view kTotalOp = "Total Op Info";

/// `step13`, or `step` without step marks.
std::string stepKey(StepId step);

/// In the database: `(0,2)`, `(2)`.
std::string databaseRankSet(std::span<const int> ranks);
/// In text files: `(0, 2)`, `(2,)`.
std::string textRankSet(std::span<const int> ranks);

}  // namespace rankscope::cluster
