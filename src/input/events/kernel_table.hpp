// The events in `kernel_details.csv` and msprof's `op_summary_*.csv`.
#pragma once

#include <string>

#include "input/events/request.hpp"

namespace rankscope::input::events {

/// Appends the kernels, their counters and the communication ops of one file to `profile`, as far
/// as they are asked for. Returns whether the file gives steps. Throws `Error`.
/// `iteration` is the step of all its rows, if the file is the export of one.
bool readKernelTable(const Request& request, const std::string& path, StepId iteration,
                     RankProfile& profile);

/// Leaves out the second listing of an op, under its name or its bare type.
void leaveOutRepeatedOps(RankProfile& profile);

}  // namespace rankscope::input::events
