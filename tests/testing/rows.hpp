// Tables as plain values, for gmock's matchers:
//
//   EXPECT_THAT(rowsOf(table, {"name", "MeanNs", "StdNs"}),
//               ElementsAre(RowIs("add", 2.5, Near(0.71, 0.01)), RowIs("mul", 4, kNull)));
#pragma once

#include <gmock/gmock.h>

#include <concepts>
#include <cstdint>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include "rankscope/table.hpp"

namespace rankscope::testing {

/// A cell that owns its text. Two integers compare exactly, other numbers to 12 digits.
class Value {
 public:
  Value() = default;
  Value(std::integral auto value) : value_(static_cast<std::int64_t>(value)) {}
  Value(double value) : value_(value) {}
  Value(std::string text) : value_(std::move(text)) {}
  Value(const char* text) : value_(text) {}
  explicit Value(const Cell& cell);

  bool isNull() const { return value_.index() == 0; }
  /// NaN unless it is a number.
  double number() const;
  /// Numbers with all their digits; NULL as `NULL`.
  std::string text() const;

  bool operator==(const Value& other) const;
  friend std::ostream& operator<<(std::ostream& out, const Value& value);

 private:
  std::variant<std::monostate, std::int64_t, double, std::string> value_;
};

inline const Value kNull;

using Values = std::vector<Value>;
using Rows = std::vector<Values>;
/// Empty for all.
using ColumnNames = std::vector<std::string>;

Rows rowsOf(const Table& table, const ColumnNames& columns = {});
Values columnOf(const Table& table, const std::string& column);
ColumnNames columnNamesOf(const Table& table);

/// Each argument is a value or a matcher of one.
auto RowIs(const auto&... cells) {
  return ::testing::ElementsAre(cells...);
}
::testing::Matcher<const Value&> Near(double expected, double tolerance);
/// `TextThat(HasSubstr("Idle"))`.
::testing::Matcher<const Value&> TextThat(const ::testing::Matcher<std::string>& matcher);

}  // namespace rankscope::testing
