#include "report/json.hpp"

#include <algorithm>
#include <cmath>

#include "report/headings.hpp"

namespace rankscope {

void to_json(nlohmann::ordered_json& json, const Text& text) {
  json = {{"en", text.en}, {"cn", text.cn}};
}

namespace report {
namespace {

Json cellJson(const Cell& cell) {
  switch (cell.kind()) {
    case Cell::Kind::Integer:
      return cell.integer();
    case Cell::Kind::Real:
      return cell.real();
    case Cell::Kind::Text:
      return cell.text();
    case Cell::Kind::Null:
      break;
  }
  return {};
}

}  // namespace

Json rowsJson(const Table& table, std::size_t maxRows) {
  Json rows = Json::array();
  for (std::size_t row = 0; row < std::min(table.rowCount(), maxRows); ++row) {
    Json& cells = rows.emplace_back(Json::array());
    for (std::size_t column = 0; column < table.schema().columns.size(); ++column) {
      cells.push_back(cellJson(table.at(row, column)));
    }
  }
  return rows;
}

Json tableJson(const Table& table, std::size_t maxRows) {
  Json columns = Json::array();
  for (const Column& column : table.schema().columns) {
    Json& json = columns.emplace_back(
        Json{{"name", column.name}, {"unit", column.unit}, {"meaning", column.meaning}});
    if (const std::optional<Heading> heading = headingOf(column.name)) {
      json["heading"] = heading->words;
      if (column.unit.empty()) json["unit"] = heading->unit;
    }
  }
  Json json{{"columns", std::move(columns)}, {"rowCount", table.rowCount()}};
  json["rows"] = rowsJson(table, maxRows);
  return json;
}

Json brief(double value) {
  constexpr double kLargest = 1e15;
  const double size = std::abs(value);
  if (!(size < kLargest) || size == 0) return 0;
  if (size >= 1000) return std::llround(value);
  const double scale = std::pow(10, 3 - std::floor(std::log10(std::max(size, 1e-9))));
  return std::round(value * scale) / scale;
}

std::string jsonText(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace report
}  // namespace rankscope
