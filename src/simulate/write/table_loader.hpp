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

/// A table in which `add` puts the rows for each element of `items`, or none if there are none.
void writeTable(sqlite::Database& database, std::string_view name, std::string_view columns,
                const auto& items, const auto& add) {
  if (std::empty(items)) return;
  TableLoader loader(database, name, columns);
  for (const auto& item : items) add(loader, item);
  loader.flush();
}

void writeRow(sqlite::Database& database, std::string_view name, std::string_view columns,
              const auto&... values) {
  TableLoader loader(database, name, columns);
  loader.add(values...);
  loader.flush();
}

}  // namespace rankscope::simulation
