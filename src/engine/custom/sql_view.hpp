// What an SQL recipe sees of one rank.
#pragma once

#include <optional>

#include "input/dump.hpp"
#include "support/sqlite.hpp"

namespace rankscope::engine {

/// A connection on which the rank's profiler database is `capture` and its analysis.db `analysis`.
/// Neither can be written, and no other file can be opened. A table named without `capture.`
/// holds only the rows of `step` and, in a file of several ranks, of this rank's device.
sqlite::Database openSqlView(const input::Dump& dump, std::optional<StepId> step);

}  // namespace rankscope::engine
