// Steps for MindSpore's events, whose database marks none, where its trace is missing too.
#pragma once

#include "input/events/request.hpp"

namespace rankscope::input::events {

/// If no device event has a step, gives each the one in which it starts, by the kernel table or
/// else by `profile.stepTimes`.
void borrowSteps(const Request& request, RankProfile& profile);

}  // namespace rankscope::input::events
