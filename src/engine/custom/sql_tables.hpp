// The tables of the profiler's databases, made from the model for a dump that lacks those files.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "input/dump.hpp"
#include "support/sqlite.hpp"

namespace rankscope::engine {

struct TableRequest {
  std::string_view sql;  ///< only the tables that it names are made
  std::optional<StepId> step;
  bool force = false;
};

/// Fills the `capture` and `analysis` of `openSqlView`, each only if the dump has no such file.
void addTablesFromText(sqlite::Database& view, const input::Dump& dump, const TableRequest& request,
                       std::vector<Notice>& notices);

}  // namespace rankscope::engine
