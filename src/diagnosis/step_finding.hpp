// Steps are found, not trusted: a capture may have no marks, or number them apart on some ranks.
#pragma once

#include <cereal/types/map.hpp>
#include <map>
#include <string>
#include <vector>

#include "diagnosis/rank_step.hpp"

namespace rankscope::diagnosis {

/// Cuts a capture without step marks where its ops repeat. Returns the bounds of the whole periods,
/// or nothing if it has fewer than two. Ranks that run the same program cut at the same op.
std::vector<Ns> findPeriods(const RankStep& capture);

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
