// The events in an SQLite export of Nsight Systems.
#pragma once

#include "input/events/request.hpp"
#include "support/sqlite.hpp"

namespace rankscope::input::events {

/// Kernels, NCCL's as communication ops, runtime calls as `cannCalls`, and NVTX events as marks.
/// Host events are those of the processes that ran kernels on the device. Throws `Error`.
void readNsightDb(const Request& request, const sqlite::Database& database, RankProfile& profile);

}  // namespace rankscope::input::events
