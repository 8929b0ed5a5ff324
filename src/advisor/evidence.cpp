#include "advisor/evidence.hpp"

namespace rankscope::advisor {

Evidence sheetOf(Text name, Columns columns) {
  Table rows(declareTable({.name = name.en, .columns = std::move(columns)}));
  return {std::move(name), std::move(rows)};
}

Text counted(std::int64_t count, std::string_view noun, std::string_view plural) {
  return {fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural), std::to_string(count)};
}

Text listedOf(std::size_t listed, std::size_t found) {
  if (listed >= found) return {};
  return tr(" The workbook lists the {} largest of {}.", "工作簿只列出 {1} 项中最大的 {0} 项。",
            listed, found);
}

std::string nameAndShapes(const Kernel& kernel) {
  constexpr std::size_t kLongest = 48;
  std::string_view shapes = kernel.inputs.shapes.view();
  shapes = shapes.substr(0, shapes.find_last_not_of(';') + 1);
  if (shapes.empty()) return std::string(kernel.typeOrName().view());
  return fmt::format("{} [{:.{}}{}]", kernel.typeOrName().view(), shapes, kLongest,
                     shapes.size() > kLongest ? "..." : "");
}

void appendItem(std::string& list, std::string_view item, std::string_view separator) {
  if (!list.empty()) list += separator;
  list += item;
}

}  // namespace rankscope::advisor
