// What kinds of dump a run has read, in words.
#pragma once

#include <set>
#include <span>
#include <string>

#include "rankscope/rank_info.hpp"

namespace rankscope {

/// `PyTorch db Level1`, once for each kind of dump.
std::set<std::string> kindsOf(std::span<const RankInfo> ranks);

}  // namespace rankscope
