// The columns of a table as one format shows them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "rankscope/table.hpp"

namespace rankscope::output {

struct ShownColumn {
  std::size_t index = 0;  ///< in the schema
  std::string heading{};
  std::string unit{};
  double divisor = 1;
  bool mergesRuns = false;

  Cell of(const Table& rows, std::size_t row) const {
    const Cell cell = rows.at(row, index);
    const bool isKept = divisor == 1 || cell.isNull() || cell.kind() == Cell::Kind::Text;
    return isKept ? cell : Cell(cell.real() / divisor);
  }
};

/// As in `TableSchema::textFile`.
std::vector<ShownColumn> textColumns(const TableSchema& schema);
/// As in the database.
std::vector<ShownColumn> declaredColumns(const TableSchema& schema);

}  // namespace rankscope::output
