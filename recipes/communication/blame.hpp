// What the recipes that name late ranks say of them on the terminal.
#pragma once

#include <algorithm>
#include <map>

#include "rankscope/profile.hpp"

namespace rankscope::recipes {

/// A rank's place in its pipeline group; 0 if the metadata names none.
inline int stageOf(const RankProfile& rank) {
  const GroupInfo* pipeline = rank.metadata.groupByRole("pp");
  if (pipeline == nullptr) return 0;
  return static_cast<int>(std::ranges::find(pipeline->ranks, rank.info.rank) -
                          pipeline->ranks.begin());
}

/// By rank. One stage waits for another by the schedule, with no rank at fault.
using Stages = std::map<int, int>;

/// Ends the summary of each such recipe.
inline Text seeTheVerdict() {
  return tr(
      "  For who is at fault, if anyone, and what it costs, see the verdict of `rankscope "
      "cluster`.",
      "  是否存在故障、责任在谁、代价多大，请以 `rankscope cluster` 的结论为准。");
}

}  // namespace rankscope::recipes
