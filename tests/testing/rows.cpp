#include "testing/rows.hpp"

#include <fmt/core.h>

#include <cmath>

namespace rankscope::testing {

Value::Value(const Cell& cell) {
  if (cell.kind() == Cell::Kind::Integer) value_ = cell.integer();
  if (cell.kind() == Cell::Kind::Real) value_ = cell.real();
  if (cell.kind() == Cell::Kind::Text) value_ = std::string(cell.text());
}

double Value::number() const {
  if (const auto* integer = std::get_if<std::int64_t>(&value_)) return *integer;
  const auto* real = std::get_if<double>(&value_);
  return real != nullptr ? *real : NAN;
}

std::string Value::text() const {
  if (const auto* integer = std::get_if<std::int64_t>(&value_)) return std::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value_)) return fmt::format("{}", *real);
  return isNull() ? "NULL" : std::get<std::string>(value_);
}

bool Value::operator==(const Value& other) const {
  if (value_ == other.value_) return true;
  const bool hasReal =
      std::holds_alternative<double>(value_) || std::holds_alternative<double>(other.value_);
  return hasReal && std::abs(number() - other.number()) < 1e-12 * std::abs(number()) + 1e-15;
}

std::ostream& operator<<(std::ostream& out, const Value& value) {
  const char* quote = std::holds_alternative<std::string>(value.value_) ? "\"" : "";
  return out << quote << value.text() << quote;
}

ColumnNames columnNamesOf(const Table& table) {
  ColumnNames names;
  for (const Column& column : table.schema().columns) names.push_back(column.name);
  return names;
}

Values columnOf(const Table& table, const std::string& column) {
  const std::size_t index = table.columnIndex(column);
  Values values(table.rowCount());
  for (std::size_t row = 0; row < values.size(); ++row) values[row] = Value(table.at(row, index));
  return values;
}

Rows rowsOf(const Table& table, const ColumnNames& columns) {
  Rows rows(table.rowCount());
  for (const std::string& name : columns.empty() ? columnNamesOf(table) : columns) {
    Values values = columnOf(table, name);
    for (std::size_t row = 0; row < rows.size(); ++row) rows[row].push_back(std::move(values[row]));
  }
  return rows;
}

::testing::Matcher<const Value&> Near(double expected, double tolerance) {
  return ::testing::Property("number", &Value::number, ::testing::DoubleNear(expected, tolerance));
}

::testing::Matcher<const Value&> TextThat(const ::testing::Matcher<std::string>& matcher) {
  return ::testing::Property("text", &Value::text, matcher);
}

}  // namespace rankscope::testing
