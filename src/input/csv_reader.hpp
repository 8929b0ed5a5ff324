// Streaming a CSV file, as the profiler wrote it or as a spreadsheet saved it again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/intervals.hpp"
#include "rankscope/text.hpp"

namespace rankscope::input {

class CsvRows;

/// Takes a byte order mark, any of `,` `;` tab and `|` as separator, empty rows, and titles above
/// the header. Column names match whatever their letter case, spaces and punctuation. Every failure
/// throws `Error`, naming the line.
class CsvReader {
 public:
  /// Absent if the file has no such column; all its cells then read as absent.
  using Column = std::optional<std::size_t>;
  /// Alternatives, of which the first present is taken.
  using Names = std::initializer_list<std::string_view>;

  /// The header is the first line that names the column `key`.
  CsvReader(const std::string& path, Names key);
  ~CsvReader();

  const std::vector<std::string>& header() const { return header_; }
  Column column(Names names) const;
  Column requiredColumn(Names names) const;

  /// Moves to the next row; false after the last. A file with no row at all is an error.
  bool next();

  /// Trimmed, and empty for `N/A`. Valid until the next row.
  std::string_view text(Column column) const;
  /// These are absent for an empty or `N/A` cell, and for a number that is infinite or too large
  /// for a time. Any other text that is no number is an error.
  std::optional<double> real(Column column) const;
  std::optional<std::int64_t> integer(Column column) const;
  /// A cell of microseconds, without losing any of its up to 19 digits.
  std::optional<Ns> nsFromMicroseconds(Column column) const;

  /// Throws `Error` about the current row.
  [[noreturn]] void fail(const Text& cause) const;

 private:
  /// The cell with a decimal point and without digit grouping; `storage` may hold it.
  std::string_view plainNumber(Column column, std::string& storage) const;
  [[noreturn]] void failNumber(Column column) const;

  std::unique_ptr<CsvRows> rows_;
  std::vector<std::string> header_;
  bool sawRow_ = false;
};

}  // namespace rankscope::input
