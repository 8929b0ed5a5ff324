// A Jupyter notebook for each topic, beside the CSV files that it reads.
#pragma once

#include <map>

#include "output/csv_file.hpp"
#include "output/notebook.hpp"
#include "output/table_writer.hpp"
#include "support/staged_files.hpp"

namespace rankscope::output {

/// Relies on the text export, and adds a CSV file for each table that has none there.
class NotebookWriter final : public TableWriter {
 public:
  NotebookWriter(StagedFiles& staged, std::span<const Topic> topics)
      : staged_(staged), topics_(topics) {}

  void append(const Table& rows) override;
  void finish() override;
  std::vector<std::string> filesOf(const TableSchema& table) const override;

 private:
  std::string addedFileOf(const std::string& table) const;

  StagedFiles& staged_;
  std::span<const Topic> topics_;
  std::map<std::string, NotebookTable> tables_;
  std::map<std::string, CsvFile> added_;  ///< by table
};

}  // namespace rankscope::output
