// Why a dump lacks what a check needs: a setting that was off, a file that is gone, or nothing to
// record.
#pragma once

#include "rankscope/error.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::advisor {

/// The cause, and the remedy if there is one, in the terms of the profiler that wrote the dump.
Error whyLacking(Part part, const RankProfile& rank);

/// The setting that records `part`, worded as a remedy. Empty if it is known to have been on.
Text settingIfOff(Part part, const RankProfile& rank);

/// Whether it is known that the profiler was set to record `part`.
bool wasAskedFor(Part part, const RankProfile& rank);

/// Whether the dump holds the database or trace, in which alone are host calls and device tasks.
bool hasTimeline(const RankProfile& rank);

}  // namespace rankscope::advisor
