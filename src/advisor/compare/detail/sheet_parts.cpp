#include "advisor/compare/detail/sheet_parts.hpp"

#include <cmath>
#include <limits>

#include "rankscope/columns.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::advisor {
namespace {

Column columnOf(std::string_view prefix, std::string_view heading, bool showsPrefix) {
  Column column{fmt::format("{}{}", prefix, heading), ColumnType::Numeric};
  column.textHeader = showsPrefix ? column.name : heading;
  return column;
}

}  // namespace

DetailSheet makeSheet(std::string name, Headings before, Headings ofSide, Headings after,
                      bool namesSides) {
  TableSchema schema{std::move(name)};
  const auto add = [&](std::string_view prefix, Headings headings) {
    for (const std::string_view each : headings)
      schema.columns.push_back(columnOf(prefix, each, namesSides));
  };
  add("", before);
  add("Base ", ofSide);
  add("Comparison ", ofSide);
  add("", after);
  return {Table(declareTable(std::move(schema))), before.size(), ofSide.size()};
}

SheetRow SheetRow::numbered(const DetailSheet& sheet) {
  SheetRow row;
  row.cells_.reserve(sheet.rows.schema().columns.size());
  row.add(sheet.rows.rowCount() + 1);
  return row;
}

void SheetRow::put(const std::string& text) {
  if (!text.empty()) texts_.emplace_back(cells_.size(), text);
  cells_.emplace_back();
}

void SheetRow::appendTo(DetailSheet& sheet) {
  for (const auto& [place, text] : texts_) cells_[place] = text;
  cells_.resize(sheet.rows.schema().columns.size());
  sheet.rows.addRow(cells_);
}

double rounded(double value, int decimals) {
  // Only a value that is close to a tie needs its exact digits.
  const double quick = roundTo(value, decimals);
  if (std::abs(quick - value) * std::pow(10, decimals) < 0.499) return quick;
  return parseReal(fmt::format("{:.{}f}", value, decimals)).value_or(quick);
}

double difference(double base, double comparison) {
  return rounded(comparison - base, 2) + 0.0;  // never -0
}

double quotient(double base, double comparison) {
  if (base == 0) return comparison == 0 ? 1 : std::numeric_limits<double>::infinity();
  return rounded(comparison / base, 4);
}

Cell quotientCell(double base, double comparison) {
  const double value = quotient(base, comparison);
  return std::isinf(value) ? Cell("INF") : Cell(value);
}

void describe(const RankDetail& rank, const Work& work, std::string& lines) {
  const std::vector<std::string>& texts = rank.tree.texts;
  const auto out = std::back_inserter(lines);
  lines += texts[work.name];
  if (!rank.isGpu && work.taskId != kUnknown) fmt::format_to(out, ", {}", work.taskId);
  if (work.core != 0) fmt::format_to(out, ", {}", texts[work.core]);
  if (work.shapes != 0) fmt::format_to(out, ", [input shapes: \"{}\"]", texts[work.shapes]);
  fmt::format_to(out, " [duration: {}]\n", exactMicroseconds(work.duration));
}

}  // namespace rankscope::advisor
