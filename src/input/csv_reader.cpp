#include "input/csv_reader.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "input/absent_values.hpp"
#include "input/csv_rows.hpp"
#include "input/input_file.hpp"
#include "input/microseconds.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

/// Whether `digits` is like `1,234,567`.
bool isGrouped(std::string_view digits, char mark) {
  if (digits.starts_with('-')) digits.remove_prefix(1);
  const auto groups = split(digits, mark);
  return !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::all_of(groups.begin() + 1, groups.end(),
                     [](auto group) { return group.size() == 3; });
}

/// `inf`, `-Infinity` or `1e999`.
bool isBeyondRange(std::string_view number) {
  double value = 0;
  const char* const last = number.data() + number.size();
  return std::from_chars(number.data(), last, value).ptr == last;
}

}  // namespace

CsvReader::CsvReader(const std::string& path, Names key)
    : rows_(std::make_unique<CsvRows>(path, key)) {
  rows_->next();
  for (std::size_t i = 0; i < rows_->width(); ++i) header_.emplace_back(trimmed(rows_->cell(i)));
  while (!header_.empty() && header_.back().empty()) header_.pop_back();
}

CsvReader::~CsvReader() = default;

CsvReader::Column CsvReader::column(Names names) const {
  for (const std::string_view name : names) {
    const auto matches = [&](const std::string& title) { return sameColumnName(title, name); };
    const auto found = std::ranges::find_if(header_, matches);
    if (found != header_.end()) return found - header_.begin();
  }
  return std::nullopt;
}

CsvReader::Column CsvReader::requiredColumn(Names names) const {
  const Column found = column(names);
  if (!found) fail(tr("the header has no column \"{}\"", "表头缺少列“{}”", *names.begin()));
  return found;
}

bool CsvReader::next() {
  if (!rows_->next()) {
    if (!sawRow_)
      throwDamaged(rows_->path(), tr("it has a header but no rows", "只有表头，没有数据"));
    return false;
  }
  sawRow_ = true;
  std::size_t width = rows_->width();
  while (width > header_.size() && trimmed(rows_->cell(width - 1)).empty()) --width;
  if (width != header_.size()) {
    fail(tr("the row has {} cells where the header has {}", "该行有 {} 个单元格，而表头有 {} 个",
            width, header_.size()));
  }
  return true;
}

std::string_view CsvReader::text(Column column) const {
  if (!column) return {};
  const std::string_view cell = trimmed(rows_->cell(*column));
  return meansAbsent(cell) ? std::string_view() : cell;
}

std::string_view CsvReader::plainNumber(Column column, std::string& storage) const {
  const std::string_view cell = text(column);
  const std::size_t comma = cell.rfind(',');
  if (comma == std::string_view::npos) return cell;

  // Of two different marks the last is the decimal one. A lone comma is decimal where the
  // separator leaves it free to be, or where it cannot be grouping thousands.
  const std::size_t point = cell.rfind('.');
  bool decimalComma = point != std::string_view::npos && point < comma;
  if (point == std::string_view::npos && cell.find(',') == comma) {
    decimalComma = rows_->separator() == ';' || !isGrouped(cell, ',');
    if (!decimalComma) {
      fail(tr("the comma in \"{}\" may mark thousands or decimals",
              "无法确定“{}”中的逗号是千位分隔符还是小数点", cell));
    }
  }
  const char grouping = decimalComma ? '.' : ',';
  const std::string_view whole = cell.substr(0, decimalComma ? comma : point);
  if (cell.find(grouping) != std::string_view::npos && !isGrouped(whole, grouping)) {
    failNumber(column);
  }
  storage = whole;
  std::erase(storage, grouping);
  if (whole.size() < cell.size()) storage.append(".").append(cell.substr(whole.size() + 1));
  return storage;
}

std::optional<double> CsvReader::real(Column column) const {
  if (!column) return std::nullopt;
  if (const auto plain = parseReal(rows_->cell(*column))) return plain;
  std::string storage;
  const std::string_view number = plainNumber(column, storage);
  if (number.empty()) return std::nullopt;
  const auto value = parseReal(number);
  if (!value && !isBeyondRange(number)) failNumber(column);
  return value;
}

std::optional<std::int64_t> CsvReader::integer(Column column) const {
  const std::string_view cell = text(column);
  if (cell.empty()) return std::nullopt;
  if (const auto exact = parseInteger(cell)) return exact;
  const auto value = real(column);
  if (!value) return std::nullopt;
  if (*value != std::trunc(*value) || std::abs(*value) >= 0x1p63) failNumber(column);
  return static_cast<std::int64_t>(*value);
}

std::optional<Ns> CsvReader::nsFromMicroseconds(Column column) const {
  std::string storage;
  const std::string_view number = plainNumber(column, storage);
  if (number.empty()) return std::nullopt;
  const auto value = parseMicroseconds(number);
  if (!value && !parseReal(number) && !isBeyondRange(number)) failNumber(column);
  return value;
}

void CsvReader::fail(const Text& cause) const {
  throwDamaged(rows_->path(), tr("line {}: {}", "第 {} 行：{}", rows_->line(), cause));
}

void CsvReader::failNumber(Column column) const {
  fail(tr("\"{:.40}\" is not a valid number for column \"{}\"", "“{:.40}”不是列“{}”的有效数值",
          text(column), header_.at(column.value_or(0))));
}

}  // namespace rankscope::input
