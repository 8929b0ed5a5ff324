#include "cluster/labels.hpp"

#include "rankscope/strings.hpp"

namespace rankscope::cluster {

std::string stepKey(StepId step) {
  return step == kNoStep ? "step" : "step" + std::to_string(step);
}

std::string databaseRankSet(std::span<const int> ranks) {
  return "(" + joinRanks(ranks, ",") + ")";
}

std::string textRankSet(std::span<const int> ranks) {
  return "(" + joinRanks(ranks, ", ") + (ranks.size() == 1 ? ",)" : ")");
}

}  // namespace rankscope::cluster
