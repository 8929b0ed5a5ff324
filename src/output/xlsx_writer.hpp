// Every table as a sheet.
#pragma once

#include "output/table_spool.hpp"
#include "output/table_writer.hpp"
#include "output/topic.hpp"

namespace rankscope::output {

/// A workbook cannot be updated, so each topic has its own, which one run writes whole.
class XlsxWriter final : public TableWriter {
 public:
  XlsxWriter(StagedFiles& staged, std::span<const Topic> topics)
      : staged_(staged), topics_(topics), spool_(staged, "xlsx.spool") {}

  void append(const Table& rows) override;
  void finish() override;
  std::vector<std::string> filesOf(const TableSchema& table) const override;

 private:
  StagedFiles& staged_;
  std::span<const Topic> topics_;
  TableSpool spool_;
};

}  // namespace rankscope::output
