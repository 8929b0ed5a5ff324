// Each table in the file that its declaration names.
#pragma once

#include <map>

#include "output/csv_file.hpp"
#include "output/table_spool.hpp"
#include "output/table_writer.hpp"

namespace rankscope::output {

/// `TableSchema::textFile` with `*` in place of a column's name in braces.
std::string textFilePattern(const TableSchema& table);

class TextWriter final : public TableWriter {
 public:
  explicit TextWriter(StagedFiles& staged) : staged_(staged), spool_(staged, "text.spool") {}

  void append(const Table& rows) override;
  void finish() override;
  std::vector<std::string> filesOf(const TableSchema& table) const override;

 private:
  StagedFiles& staged_;
  std::map<std::string, CsvFile, std::less<>> open_;
  TableSpool spool_;  ///< workbooks, and files of which there may be too many to keep open
};

}  // namespace rankscope::output
