// An open database of events, whose names are ids into a table of strings.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/events/id_map.hpp"
#include "input/events/recorded.hpp"
#include "input/table_scan.hpp"

namespace rankscope::input::events {

/// The rows of a table of ids and texts. A text is interned when it is first asked for.
class Names {
 public:
  Names(const sqlite::Database& database, std::string_view table, StringPool& pool);

  /// As `internRecorded` gives it; absent also for NULL and for an unknown id.
  Symbol operator()(sqlite::Value id) { return symbolOf(rowOf(id)); }

  /// The same in two steps, of which any thread may take the first.
  Row rowOf(sqlite::Value id) const {
    const std::int64_t number = id.integer();
    return number == 0 && id.isNull() ? kNoRow : rows_.find(number);
  }
  Symbol symbolOf(Row row) {
    if (row == kNoRow) return {};
    Entry& entry = entries_[row];
    if (!entry.symbol) entry.symbol = internRecorded(pool_, textOf(entry));
    return *entry.symbol;
  }

  /// As recorded, and without interning it.
  std::string_view text(std::int64_t id) const;

 private:
  struct Entry {
    std::size_t offset;
    std::size_t size;
    std::optional<Symbol> symbol{};
  };

  std::string_view textOf(const Entry& entry) const {
    return std::string_view(texts_).substr(entry.offset, entry.size);
  }

  StringPool& pool_;
  RowsById rows_;
  std::vector<Entry> entries_;
  std::string texts_;
};

/// At least the number of rows, to reserve room for them; 0 if there is no such table.
std::size_t maxRows(const sqlite::Database& database, std::string_view table);

/// Absent for NULL and for text that is no number. Most values cost one call into SQLite.
inline std::optional<std::int64_t> integerAt(ScannedRow row, std::size_t column) {
  const std::int64_t value = row[column].integer();
  return value != 0 ? std::optional(value) : row.integer(column);
}

/// From the columns 0 and 1.
inline Interval spanOf(ScannedRow row) {
  return {integerAt(row, 0).value_or(kNoTime), integerAt(row, 1).value_or(kNoTime)};
}

}  // namespace rankscope::input::events
