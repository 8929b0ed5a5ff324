// The counters that the profiler samples with `sys_io`, `host_sys` and the like.
#pragma once

#include "input/events/request.hpp"

namespace rankscope::input::events {

/// From the profiler database; the text files hold only their averages.
void readSystemCounters(const Request& request, RankProfile& profile);

}  // namespace rankscope::input::events
