// The steps at a capture's edges that say nothing of the job's usual step.
#pragma once

#include <map>
#include <vector>

#include "diagnosis/step/report.hpp"
#include "rules/rule.hpp"

namespace rankscope::diagnosis {

/// Moves them out of `steps`, which keeps at least one, and says so in `notes`: steps that some
/// ranks lack, a first that is slow on all ranks or that they began far apart, and a last that is
/// cut off. `rules` are the diagnosis's.
std::map<StepId, StepReport> setAside(std::map<StepId, StepReport>& steps, const Peers& peers,
                                      const Rule& rules, bool areMarked, std::vector<Text>& notes);

}  // namespace rankscope::diagnosis
