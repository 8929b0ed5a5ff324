// The columns that many result tables share, and rows that hold them.
//
//   const Schema kTable = declareTable({"Stats", "An op type",
//       joined({{{"OpType"}}, statisticsColumns(), {rankColumn("Rank")}})});
//   addRow(table, type, statistics, rank);
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <vector>

#include "rankscope/intervals.hpp"
#include "rankscope/statistics.hpp"
#include "rankscope/table.hpp"

namespace rankscope {

using Columns = std::vector<Column>;

Columns joined(std::initializer_list<Columns> parts);

/// `column` under another heading in the text export.
Column headed(std::string textHeader, Column column);

Column rankColumn(std::string name, std::string meaning = "The rank");

/// What the text export shows nanoseconds as.
enum class TextUnit : std::uint8_t { Us, Ms };

/// Nanoseconds. In the text export a name such as `MeanNs` becomes `Mean(Us)` or `Mean(Ms)`.
Column nsColumn(std::string name, std::string meaning, TextUnit unit = TextUnit::Us,
                ColumnType type = ColumnType::Real);

/// `Count, MeanNs, StdNs, MinNs, Q1Ns, MedianNs, Q3Ns, MaxNs, SumNs`.
Columns statisticsColumns(TextUnit unit = TextUnit::Us);
inline constexpr std::size_t kStatisticsWidth = 9;
std::array<Cell, kStatisticsWidth> statisticsCells(const Statistics& statistics);

/// `Table::add`, where a `Statistics` stands for the cells of `statisticsColumns`.
template <typename... Values>
void addRow(Table& table, const Values&... values) {
  std::array<Cell, ((std::is_same_v<Values, Statistics> ? kStatisticsWidth : 1) + ...)> cells;
  std::size_t next = 0;
  const auto put = [&]<typename Value>(const Value& value) {
    if constexpr (std::is_same_v<Value, Statistics>) {
      for (const Cell& cell : statisticsCells(value)) cells[next++] = cell;
    } else {
      cells[next++] = Cell(value);
    }
  };
  (put(values), ...);
  table.addRow(cells);
}

/// Microseconds as an exact decimal without trailing zeros: 1500 gives `1.5`, and 2000 `2`.
std::string exactMicroseconds(Ns nanoseconds);

}  // namespace rankscope
