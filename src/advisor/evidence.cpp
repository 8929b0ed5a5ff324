#include "advisor/evidence.hpp"

namespace rankscope::advisor {

Evidence sheetOf(Text name, Columns columns) {
  Table rows(declareTable({.name = name.en, .columns = std::move(columns)}));
  return {std::move(name), std::move(rows)};
}

Text listedOf(std::size_t listed, std::size_t found) {
  if (listed >= found) return {};
  return tr(" The evidence lists the {} largest of {}.", "明细只列出 {1} 项中最大的 {0} 项。",
            listed, found);
}

void appendItem(std::string& list, std::string_view item, std::string_view separator) {
  if (!list.empty()) list += separator;
  list += item;
}

}  // namespace rankscope::advisor
