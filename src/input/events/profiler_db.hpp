// The events in the database of the PyTorch and MindSpore profilers, of msprof and of msMonitor.
#pragma once

#include "input/events/described_tasks.hpp"
#include "input/events/event_database.hpp"
#include "input/events/request.hpp"

namespace rankscope::input::events {

/// Throws `Error`. May leave more in `profile` than was asked for, as may the other readers.
void readProfilerDb(const Request& request, const sqlite::Database& database, RankProfile& profile);

/// What the readers of its tables share.
struct ProfilerDb {
  const Request& request;
  const sqlite::Database& database;
  Names& strings;
  RankProfile& profile;
};

inline constexpr std::string_view kCommTaskTable = "COMMUNICATION_TASK_INFO";

void readCommOps(const ProfilerDb& source);
/// After the ops. The tasks still lack their times.
void describeCommTasks(const ProfilerDb& source, DescribedTasks<CommTask>& tasks);

/// Kernels, counters, communication and tasks, and the device spans of the marks read before.
void readDeviceTables(const ProfilerDb& source);

/// Framework calls and their stacks, linked to the device events and marks read before.
void readFrameworkTables(const ProfilerDb& source);

}  // namespace rankscope::input::events
