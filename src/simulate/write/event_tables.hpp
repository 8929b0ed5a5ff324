// What msprof's database, which the frameworks' profilers build on, has in common with msMonitor's.
#pragma once

#include <string_view>

#include "rankscope/profile.hpp"
#include "simulate/write/profiler_ids.hpp"

namespace rankscope::simulation {

inline constexpr std::string_view kTaskColumns =
    "startNs INTEGER, endNs INTEGER, deviceId INTEGER, connectionId INTEGER, globalTaskId INTEGER, "
    "globalPid INTEGER, taskType INTEGER, contextId INTEGER, streamId INTEGER, taskId INTEGER, "
    "modelId INTEGER";

constexpr std::int64_t globalThread(ThreadId process, ThreadId thread) {
  return process << 32 | thread;
}

/// `KERNEL_AICORE`, `KERNEL_AIVEC` or `KERNEL_AICPU`.
std::string_view taskTypeOf(const Kernel& kernel);

void writeCommOps(sqlite::Database& database, StringIds& strings, const RankProfile& profile);
void writeCannCalls(sqlite::Database& database, StringIds& strings, const RankProfile& profile,
                    ThreadId process);

}  // namespace rankscope::simulation
