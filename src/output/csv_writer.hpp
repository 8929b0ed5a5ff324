// Tables as CSV files.
#pragma once

#include <map>

#include "output/table_writer.hpp"
#include "support/output_file.hpp"
#include "support/staged_files.hpp"

namespace rankscope::output {

/// Writes each table that has a `textFile`, with CRLF line ends and NULL as an empty field.
class CsvWriter final : public TableWriter {
 public:
  explicit CsvWriter(StagedFiles& staged) : staged_(staged) {}

  void append(const Table& rows) override;
  void finish() override;
  std::vector<std::string> filesOf(const TableSchema& table) const override;

 private:
  StagedFiles& staged_;
  std::map<std::string, OutputFile, std::less<>> files_;
};

}  // namespace rankscope::output
