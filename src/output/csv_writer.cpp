#include "output/csv_writer.hpp"

#include "support/spelling.hpp"

namespace rankscope::output {
namespace {

void appendCell(std::string& out, const Cell& cell, const Column& column) {
  if (cell.isNull()) return;
  if (cell.kind() == Cell::Kind::Text) return appendCsvField(out, cell.text());
  if (cell.kind() == Cell::Kind::Integer && column.textDivisor == 1) {
    out += std::to_string(cell.integer());
  } else {
    appendReal(out, cell.real() / column.textDivisor);
  }
}

void appendLine(std::string& out, std::size_t width, const auto& appendField) {
  for (std::size_t column = 0; column < width; ++column) {
    if (column > 0) out += ',';
    appendField(column);
  }
  out += "\r\n";
}

}  // namespace

void CsvWriter::append(const Table& rows) {
  const TableSchema& schema = rows.schema();
  if (schema.textFile.empty()) return;
  const std::vector<Column>& columns = schema.columns;
  std::string text;
  auto file = files_.find(schema.textFile);
  if (file == files_.end()) {
    file = files_.try_emplace(schema.textFile, staged_.stage(schema.textFile)).first;
    appendLine(text, columns.size(), [&](std::size_t c) {
      appendCsvField(text, columns[c].textHeader.empty() ? columns[c].name : columns[c].textHeader);
    });
  }
  for (std::size_t row = 0; row < rows.rowCount(); ++row) {
    appendLine(text, columns.size(),
               [&](std::size_t c) { appendCell(text, rows.at(row, c), columns[c]); });
  }
  file->second.write(text);
}

void CsvWriter::finish() {
  for (auto& entry : files_) entry.second.close();
}

std::vector<std::string> CsvWriter::filesOf(const TableSchema& table) const {
  if (table.textFile.empty()) return {};
  return {table.textFile};
}

}  // namespace rankscope::output
