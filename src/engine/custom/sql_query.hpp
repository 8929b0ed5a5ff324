// Running a user's SQL text.
#pragma once

#include <string>

#include "support/sqlite.hpp"

namespace rankscope::engine {

/// Throws `Error` if `sql` is empty or not text.
void checkSqlText(const std::string& sql);

/// Runs every statement, and returns the rows of the one that has any columns. Those are named
/// apart from each other and from `rank`, and have no types yet. Throws `Error`.
Table runQuery(const sqlite::Database& database, const std::string& sql);

}  // namespace rankscope::engine
