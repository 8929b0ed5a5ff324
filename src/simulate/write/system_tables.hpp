// The tables that `sys_io`, `profile_memory` and `host_sys` add to a profiler database.
#pragma once

#include <span>

#include "simulate/expand/system_samples.hpp"
#include "simulate/write/profiler_ids.hpp"

namespace rankscope::simulation {

void writeSystemTables(sqlite::Database& database, StringIds& strings, DeviceId device,
                       std::span<const SystemSample> samples);

}  // namespace rankscope::simulation
