// Changes to the job itself. No replay of one run's steps gives the other's, so their price is what
// the changes of pace leave of the difference.
#pragma once

#include <optional>

#include "diagnosis/changes/losses.hpp"

namespace rankscope::diagnosis {

/// Without its price, as is the next. `contrast` is this job's.
std::optional<Change> layoutChange(const Contrast& contrast);

/// `paceLost` is by how many ns the mean rank's kernels take longer for the same work.
std::optional<Change> workChange(const Contrast& contrast, double paceLost);

}  // namespace rankscope::diagnosis
