// Whether slow kernels are due to a dropped AI Core frequency.
#pragma once

#include <vector>

#include "diagnosis/judge/inquiry.hpp"

namespace rankscope::diagnosis {

/// Changes the cause of those whose clock explains their slowness.
void checkClocks(std::vector<Suspicion>& slow, Inquiry& inquiry);

/// Uneven work can hide a slow device among the ranks that compute long, but not its clock. They
/// come back with Cause::Compute, for `checkClocks` to name.
std::vector<Suspicion> findDroppedClocks(std::vector<int> ranks, Inquiry& inquiry);

}  // namespace rankscope::diagnosis
