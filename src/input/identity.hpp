// Who a rank is.
#pragma once

#include "input/open_dump.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::input {

/// Fills `info` and `metadata` from the dump's descriptions and its profiler database.
void readIdentity(OpenDump& source, RankProfile& profile);

/// Completes the steps and devices of `info` from the summaries and step windows of `profile`.
void completeIdentity(RankProfile& profile);

/// A profile to read further events of the same rank into.
RankProfile identityOf(const RankProfile& profile);

}  // namespace rankscope::input
