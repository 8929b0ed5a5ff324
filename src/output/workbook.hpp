// Tables as the sheets of an Excel workbook.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "output/shown_columns.hpp"
#include "output/table_spool.hpp"

namespace rankscope::output {

struct Sheet {
  std::string name;
  std::vector<ShownColumn> columns;
  TableStream table;
  /// Excel's limit, less the headings. More rows continue on further sheets.
  std::uint32_t rowLimit = (1U << 20) - 1;
};

/// Holds one row in memory at a time. No cell is a formula. Throws `Error`.
void writeSheets(const std::string& path, const std::vector<Sheet>& sheets);

}  // namespace rankscope::output
