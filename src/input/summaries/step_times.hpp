// A rank's step times: as recorded where that can be true, else from its events.
#pragma once

#include <vector>

#include "input/open_dump.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::input {

/// From the analysis database, else from the text files; empty if neither has them. They may be
/// damaged.
std::vector<StepTime> readRecordedStepTimes(OpenDump& source);

/// Replaces each damaged row of `profile.stepTimes` by what the events give, or else leaves it
/// out, and says so. A rank that is left without any counts as unreadable.
void mendStepTimes(OpenDump& source, RankProfile& profile);

}  // namespace rankscope::input
