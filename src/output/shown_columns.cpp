#include "output/shown_columns.hpp"

namespace rankscope::output {

std::vector<ShownColumn> declaredColumns(const TableSchema& schema) {
  std::vector<ShownColumn> shown;
  shown.reserve(schema.columns.size());
  for (const Column& column : schema.columns) {
    shown.push_back({shown.size(), column.name, 1, column.mergesRuns});
  }
  return shown;
}

std::vector<ShownColumn> textColumns(const TableSchema& schema) {
  std::vector<ShownColumn> shown = declaredColumns(schema);
  std::erase_if(shown, [&](const ShownColumn& c) { return schema.columns[c.index].textHidden; });
  for (ShownColumn& column : shown) {
    const Column& declared = schema.columns[column.index];
    if (!declared.textHeader.empty()) column.heading = declared.textHeader;
    column.divisor = declared.textDivisor;
  }
  return shown;
}

}  // namespace rankscope::output
