#include "output/markdown.hpp"

#include <algorithm>
#include <array>

#include "rankscope/text.hpp"

namespace rankscope::output {
namespace {

std::string inCell(std::string_view markdown) {
  std::string escaped;
  for (const char c : markdown) {
    if (c == '|') escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

std::string codeSpan(std::string_view text) {
  std::string code(text);
  std::ranges::replace(code, '`', '\'');
  std::ranges::replace_if(
      code, [](unsigned char c) { return c < ' '; }, ' ');
  return '`' + code + '`';
}

std::string describeColumns(const TableSchema& schema, std::span<const ShownColumn> columns) {
  constexpr std::array kTypes{"integer", "real", "number", "text"};
  std::string table = "| Column | Type | Unit | Meaning |\n|---|---|---|---|\n";
  for (const ShownColumn& shown : columns) {
    const Column& column = schema.columns[shown.index];
    const ColumnType type = shown.divisor == 1 ? column.type : ColumnType::Real;
    table +=
        fmt::format("| {} | {} | {} | {} |\n", inCell(codeSpan(shown.heading)),
                    kTypes.at(static_cast<std::size_t>(type)), shown.unit, inCell(column.meaning));
  }
  return table;
}

}  // namespace rankscope::output
