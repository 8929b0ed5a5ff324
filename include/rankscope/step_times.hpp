// A rank's step times with only the device's own work as computing.
#pragma once

#include <vector>

#include "rankscope/profile.hpp"

namespace rankscope {

inline constexpr Parts kOwnWorkParts =
    Part::StepTimes | Part::Kernels | Part::CommOps | Part::EventSteps;

/// `RankProfile::mainStepTimes`, but for steps with twins of ops or fused kernels, which the
/// profiler may count as computing: there, computing, communication and their overlap are counted
/// again, with all of such a kernel as communication. Takes `kOwnWorkParts`.
std::vector<StepTime> stepTimesByOwnWork(const RankProfile& rank);

}  // namespace rankscope
