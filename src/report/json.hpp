// Texts and tables as JSON, in the forms that the modules under web/ take.
#pragma once

#include <cstddef>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "rankscope/table.hpp"
#include "rankscope/text.hpp"

namespace rankscope {

/// `{"en": ..., "cn": ...}`. nlohmann::json finds it by this name.
void to_json(nlohmann::ordered_json& json, const Text& text);

namespace report {

using Json = nlohmann::ordered_json;

inline constexpr std::size_t kAllRows = std::numeric_limits<std::size_t>::max();

/// The first `maxRows` rows, each an array of numbers, strings and nulls.
Json rowsJson(const Table& table, std::size_t maxRows = kAllRows);

/// `{"columns": [{"name", "unit", "meaning", "heading"}], "rows": [...], "rowCount": all rows}`.
Json tableJson(const Table& table, std::size_t maxRows = kAllRows);

/// To at least four digits, in few characters.
Json brief(double value);

template <typename T>
Json orNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

/// On one line. Bytes that are not UTF-8 become U+FFFD.
std::string jsonText(const Json& json);

}  // namespace report
}  // namespace rankscope
