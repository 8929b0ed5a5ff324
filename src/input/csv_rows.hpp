// The rows of a CSV file from its header on, as cells of text.
#pragma once

#include <csv.h>

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "input/input_file.hpp"

namespace rankscope::input {

/// Compares letters and digits alone, in any case.
bool sameColumnName(std::string_view a, std::string_view b);

class CsvRows {
 public:
  /// The header, which is the first row, is the line that has one of `keys` as a cell. That also
  /// tells the separator.
  CsvRows(const std::string& path, std::initializer_list<std::string_view> keys);
  CsvRows(const CsvRows&) = delete;
  CsvRows& operator=(const CsvRows&) = delete;
  ~CsvRows();

  /// Moves to the next row that is not blank; false after the last.
  bool next();

  std::size_t width() const { return cellEnds_.size(); }
  std::string_view cell(std::size_t index) const {
    const std::size_t start = index == 0 ? 0 : cellEnds_[index - 1];
    return std::string_view(cells_).substr(start, cellEnds_[index] - start);
  }

  char separator() const { return separator_; }
  /// Where the current row ends, counted from 1.
  std::size_t line() const { return line_; }
  const std::string& path() const { return file_.path(); }

 private:
  void refill();
  void skipToHeader(std::initializer_list<std::string_view> keys);
  /// Gives libcsv the input up to the next line end; false if there is none left.
  bool parseLine();
  static void onCell(void* text, std::size_t size, void* self);
  static void onRow(int terminator, void* self);

  InputFile file_;
  std::string buffer_;
  std::string_view unread_;
  csv_parser parser_{};
  char separator_ = ',';
  char lineEnd_ = '\n';
  std::size_t line_ = 0;
  bool atLineStart_ = true;
  bool rowComplete_ = false;
  std::string cells_;
  std::vector<std::size_t> cellEnds_;
};

}  // namespace rankscope::input
