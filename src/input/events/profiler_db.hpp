// The events in the database of the PyTorch and MindSpore profilers, of msprof and of msMonitor.
#pragma once

#include <future>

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

/// Starts `scan(database)` on a thread and a connection of its own if `table` is large; else `get`
/// runs it. It may change nothing in `source`: names are interned afterwards, in a fixed order.
template <typename Scan>
auto scanAside(const ProfilerDb& source, std::string_view table, Scan scan) {
  // A tenth of a second's worth, beside which a second opening of the file costs nothing.
  constexpr std::size_t kLargeTable = 250'000;
  if (maxRows(source.database, table) < kLargeTable)
    return std::async(std::launch::deferred, scan, std::cref(source.database));
  return std::async([scan, &path = source.request.dump.files.profilerDb] {
    return scan(openDumpDatabase(path));
  });
}

/// Framework calls that lack their texts.
struct FrameworkScan {
  struct Details {
    std::optional<std::int64_t> stack;
    std::string_view shapes;
    std::string_view types;
  };

  std::vector<FrameworkCall> calls{};
  std::vector<Row> names{};        ///< in `Names`; parallel to `calls`, as is the next
  std::vector<Details> details{};  ///< empty if none is wanted
  RowsById issuers{0};             ///< from the connection ids of launches to their calls
};

std::future<FrameworkScan> scanFrameworkTables(const ProfilerDb& source);
/// With their names and stacks, and linked to the device events and marks read before.
void addFrameworkCalls(const ProfilerDb& source, FrameworkScan scan);

}  // namespace rankscope::input::events
