#include "output/shown_columns.hpp"

#include <algorithm>
#include <array>

#include "rankscope/text.hpp"

namespace rankscope::output {
namespace {

std::string scaledUnit(const std::string& unit, double divisor) {
  if (divisor == 1) return unit;
  constexpr std::array<std::string_view, 4> kTimes{"ns", "us", "ms", "s"};
  double factor = 1;
  for (const auto* larger = std::ranges::find(kTimes, unit); larger != kTimes.end(); ++larger) {
    if (factor == divisor) return std::string(*larger);
    factor *= 1000;
  }
  return fmt::format("{} {}", divisor, unit);
}

}  // namespace

std::vector<ShownColumn> declaredColumns(const TableSchema& schema) {
  std::vector<ShownColumn> shown;
  shown.reserve(schema.columns.size());
  for (const Column& column : schema.columns) {
    shown.push_back({shown.size(), column.name, column.unit, 1, column.mergesRuns});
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
    column.unit = scaledUnit(declared.unit, declared.textDivisor);
  }
  return shown;
}

}  // namespace rankscope::output
