// The allocator's records, which the frameworks write with `profile_memory`.
#pragma once

#include "input/events/request.hpp"

namespace rankscope::input::events {

/// From the profiler database, else from `operator_memory.csv` and `memory_record.csv`.
void readMemory(const Request& request, RankProfile& profile);

}  // namespace rankscope::input::events
