// Which framework operator is behind a call or a block of memory.
#pragma once

#include <vector>

#include "rankscope/nesting.hpp"
#include "rankscope/profile.hpp"

namespace rankscope {

/// Any op or annotation but the mark of a step.
bool isOperator(const FrameworkCall& call);

/// For each of the rank's `frameworkCalls`, the outermost dispatched operator around or at it, such
/// as `aten::conv2d`: no annotation or autograd node that wraps many. The call itself if none is.
std::vector<Row> outermostOperators(const RankProfile& rank, const Nesting& nesting);

/// For each of the rank's `allocations`, the innermost operator that it was made for, or `kNoRow`.
std::vector<Row> allocatingOperators(const RankProfile& rank);

}  // namespace rankscope
