// One table as a CSV file.
#pragma once

#include <vector>

#include "output/shown_columns.hpp"
#include "support/output_file.hpp"

namespace rankscope::output {

/// Lines end in CRLF and NULL is an empty field. Text that a spreadsheet would take for a formula
/// gets an apostrophe in front.
class CsvFile {
 public:
  /// Writes the headings.
  CsvFile(std::string path, std::vector<ShownColumn> columns);

  void append(const Table& rows);
  void close();

 private:
  void appendLine(const auto& cellOf);

  OutputFile file_;
  std::vector<ShownColumn> columns_;
  std::string pending_;
};

}  // namespace rankscope::output
