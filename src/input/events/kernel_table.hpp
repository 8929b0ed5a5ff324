// The events in `kernel_details.csv` and msprof's `op_summary_*.csv`.
#pragma once

#include <string>

#include "input/events/request.hpp"

namespace rankscope::input::events {

/// Appends the kernels, their counters and the communication ops of one file to `profile`, as far
/// as they are asked for. Returns whether the file gives steps. Throws `Error`.
bool readKernelTable(const Request& request, const std::string& path, RankProfile& profile);

/// Leaves out the second listing of an op, under its bare type or as the kernel that runs it.
void leaveOutRepeatedOps(RankProfile& profile);

}  // namespace rankscope::input::events
