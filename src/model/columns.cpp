#include "rankscope/columns.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace rankscope {

Columns joined(std::initializer_list<Columns> parts) {
  Columns all;
  for (const Columns& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Column headed(std::string textHeader, Column column) {
  column.textHeader = std::move(textHeader);
  return column;
}

Column rankColumn(std::string name, std::string meaning) {
  return {std::move(name), ColumnType::Integer, "", std::move(meaning)};
}

Column nsColumn(std::string name, std::string meaning, TextUnit unit, ColumnType type) {
  Column column{std::move(name), type, "ns", std::move(meaning)};
  column.textDivisor = unit == TextUnit::Us ? 1e3 : 1e6;
  column.textHeader = column.name;
  if (column.name.ends_with("Ns")) column.textHeader.resize(column.name.size() - 2);
  column.textHeader += unit == TextUnit::Us ? "(Us)" : "(Ms)";
  return column;
}

Columns statisticsColumns(TextUnit unit) {
  return {{"Count", ColumnType::Integer, "", "The number of durations"},
          nsColumn("MeanNs", "Their mean", unit),
          nsColumn("StdNs", "Their sample deviation; empty for a single duration", unit),
          nsColumn("MinNs", "The shortest", unit),
          nsColumn("Q1Ns", "The first quartile", unit),
          nsColumn("MedianNs", "The median", unit),
          nsColumn("Q3Ns", "The third quartile", unit),
          nsColumn("MaxNs", "The longest", unit),
          nsColumn("SumNs", "Their sum", unit)};
}

std::array<Cell, kStatisticsWidth> statisticsCells(const Statistics& s) {
  return {s.count, s.mean, s.sampleDeviation(), s.min, s.q1, s.median, s.q3, s.max, s.sum};
}

std::string exactMicroseconds(Ns nanoseconds) {
  std::string text = fmt::format("{}{}.{:03}", nanoseconds < 0 ? "-" : "",
                                 std::abs(nanoseconds / 1000), std::abs(nanoseconds % 1000));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

}  // namespace rankscope
