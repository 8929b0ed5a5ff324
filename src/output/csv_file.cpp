#include "output/csv_file.hpp"

#include <fmt/format.h>

#include "rankscope/strings.hpp"
#include "support/spelling.hpp"

namespace rankscope::output {
namespace {

constexpr std::size_t kWriteBytes = 1 << 16;

bool looksLikeFormula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return false;
  if (text[first] == '=' || text[first] == '@') return true;
  // A sign is harmless before numbers alone, as in the step `-1` or the shape `-1,128;64`.
  return (text[first] == '-' || text[first] == '+') &&
         text.find_first_not_of("0123456789.,;%+- ", first) != std::string_view::npos &&
         !parseReal(text);
}

void appendCell(std::string& out, const Cell& cell) {
  switch (cell.kind()) {
    case Cell::Kind::Null:
      return;
    case Cell::Kind::Integer: {
      const fmt::format_int digits(cell.integer());
      out.append(digits.data(), digits.size());
      return;
    }
    case Cell::Kind::Real:
      return appendReal(out, cell.real());
    case Cell::Kind::Text:
      if (!looksLikeFormula(cell.text())) return appendCsvField(out, cell.text());
      return appendCsvField(out, std::string("'").append(cell.text()));
  }
}

}  // namespace

void CsvFile::appendLine(const auto& cellOf) {
  for (const ShownColumn& column : columns_) {
    if (&column != columns_.data()) pending_ += ',';
    appendCell(pending_, cellOf(column));
  }
  pending_ += "\r\n";
  if (pending_.size() < kWriteBytes) return;
  file_.write(pending_);
  pending_.clear();
}

CsvFile::CsvFile(std::string path, std::vector<ShownColumn> columns)
    : file_(std::move(path)), columns_(std::move(columns)) {
  appendLine([](const ShownColumn& column) { return Cell(column.heading); });
}

void CsvFile::append(const Table& rows) {
  for (std::size_t row = 0; row < rows.rowCount(); ++row) {
    appendLine([&](const ShownColumn& column) { return column.of(rows, row); });
  }
}

void CsvFile::close() {
  file_.write(pending_);
  file_.close();
}

}  // namespace rankscope::output
