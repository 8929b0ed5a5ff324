// Which steps of different ranks are one: their captures may begin, and number them, apart.
#pragma once

#include <cereal/types/map.hpp>
#include <map>
#include <vector>

#include "diagnosis/rank_step.hpp"

namespace rankscope::diagnosis {

/// When a group's last collective of a step ended, on the rank's clock. Pointer-free.
struct Landmark {
  std::uint64_t group = 0;  ///< from `nameKey`, as is the op
  std::uint64_t op = 0;
  StepId step = kNoStep;
  Ns end = 0;
};

/// Of the marked steps or, numbered from 0, of the periods.
std::vector<Landmark> landmarksOf(const RankSteps& steps);

/// What to add to each rank's step numbers so that equal numbers are one step; ranks that need
/// nothing are left out.
std::map<int, StepId> alignSteps(const std::map<int, std::vector<Landmark>>& landmarks);

}  // namespace rankscope::diagnosis
