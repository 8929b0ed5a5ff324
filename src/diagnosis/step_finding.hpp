// Steps are found, not trusted: a capture may have no marks.
#pragma once

#include <vector>

#include "diagnosis/rank_step.hpp"

namespace rankscope::diagnosis {

/// Cuts a capture without step marks where its ops repeat. Returns the bounds of the whole periods,
/// or nothing if it has fewer than two. Ranks that run the same program cut at the same op.
std::vector<Ns> findPeriods(const RankStep& capture);

}  // namespace rankscope::diagnosis
