// Fills one new table of a database.
#pragma once

#include <cstddef>
#include <string_view>

#include "rankscope/table.hpp"
#include "support/inserter.hpp"

namespace rankscope::simulation {

class TableLoader {
 public:
  /// `columns` is SQL, as the profiler declares them: `id INTEGER PRIMARY KEY, value TEXT`.
  TableLoader(sqlite::Database& database, std::string_view name, std::string_view columns);

  template <typename... Values>
  void add(const Values&... values) {
    batch_.add(values...);
    if (++pending_ == kBatchRows) flush();
  }
  /// Must be called after the last row.
  void flush();

 private:
  static constexpr std::size_t kBatchRows = 1024;

  Table batch_;
  std::size_t pending_ = 0;
  sqlite::Inserter inserter_;
};

}  // namespace rankscope::simulation
