// What was not compared, and what the capture could not show.
#pragma once

#include "diagnosis/judge/suspect.hpp"

namespace rankscope::diagnosis {

/// Also notifies, if `notifies`, of each rank whose dump is there and cannot be used.
Coverage coverageOf(const Job& job, const DevicePaces& paces, const Settings& settings,
                    bool notifies);
/// For dumps of which none has step times.
Coverage coverageOfNone(const Cluster& cluster);

/// The limits of the method that apply to this job, and the records that were left out.
std::vector<Text> limitsOf(const Job& job, const DevicePaces& paces);

}  // namespace rankscope::diagnosis
