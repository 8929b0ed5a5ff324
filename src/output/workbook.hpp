// Tables as the sheets of an Excel workbook.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "output/shown_columns.hpp"
#include "output/table_spool.hpp"

namespace rankscope::output {

/// A text above some of a sheet's columns.
struct Banner {
  std::size_t firstColumn = 0;
  std::size_t width = 0;  ///< at least 2
  std::string text{};
};

struct Sheet {
  std::string name;
  std::vector<ShownColumn> columns;
  TableStream table;
  /// Excel's limit, less banners and headings. More rows continue on further sheets.
  std::uint32_t rowLimit = (1U << 20) - 3;
  std::vector<Banner> banners{};            ///< they take two rows, and the headings the third
  std::vector<std::size_t> ratioColumns{};  ///< in which a value above 1 is marked
};

/// Holds one row in memory at a time. No cell is a formula. Throws `Error`.
void writeSheets(const std::string& path, const std::vector<Sheet>& sheets);

}  // namespace rankscope::output
