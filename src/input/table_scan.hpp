// Reading whole tables of a dump's database, whatever the order and the version of their columns.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/sqlite.hpp"

namespace rankscope::input {

/// Read-only. Throws `Error` if the file is empty, cut off or no SQLite database.
sqlite::Database openDumpDatabase(const std::string& path);

bool hasTable(const sqlite::Database& database, std::string_view table);
bool hasColumn(const sqlite::Database& database, std::string_view table, std::string_view column);
/// False if the table is absent or empty.
bool hasRows(const sqlite::Database& database, std::string_view table);

/// The values of one row, in the order in which the columns were asked for.
class ScannedRow {
 public:
  explicit ScannedRow(sqlite3_value** values) : values_(values) {}

  sqlite::Value operator[](std::size_t column) const { return sqlite::Value(values_[column]); }

  /// Empty unless the value is stored as text. Unlike `Value::text`, it makes no copy.
  std::string_view storedText(std::size_t column) const {
    if (sqlite3_value_type(values_[column]) != SQLITE_TEXT) return {};
    const auto* bytes = static_cast<const char*>(sqlite3_value_blob(values_[column]));
    return {bytes, static_cast<std::size_t>(sqlite3_value_bytes(values_[column]))};
  }

  /// These two are absent for NULL and for text that is no number, such as `N/A`.
  std::optional<std::int64_t> integer(std::size_t column) const {
    if (!isNumber(column)) return std::nullopt;
    return sqlite3_value_int64(values_[column]);
  }
  std::optional<double> real(std::size_t column) const {
    if (!isNumber(column)) return std::nullopt;
    const double value = sqlite3_value_double(values_[column]);
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
  }

 private:
  bool isNumber(std::size_t column) const {
    int type = sqlite3_value_type(values_[column]);
    if (type == SQLITE_TEXT) type = sqlite3_value_numeric_type(values_[column]);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
  }

  sqlite3_value** values_;
};

/// Visits the rows of `table` that meet the SQL `condition`, in stored order. Returns false if
/// there is no such table.
///
/// A column is named in any letter case, and may list alternatives, of which the first present is
/// read: `blockNum|blockDim|block_dim`. An absent column reads as NULL, unless its name begins with
/// `!`: then `Error` is thrown. At most 127 columns.
bool scanTable(const sqlite::Database& database, std::string_view table,
               const std::vector<std::string_view>& columns,
               const std::function<void(ScannedRow)>& visit, std::string_view condition = "1");

}  // namespace rankscope::input
