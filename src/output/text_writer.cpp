#include "output/text_writer.hpp"

#include <cctype>

#include "output/workbook.hpp"
#include "rankscope/text.hpp"
#include "support/thread_pool.hpp"

namespace rankscope::output {
namespace {

/// `before{column}after`.
struct FileFamily {
  std::string before;
  std::string column;
  std::string after;
};

std::optional<FileFamily> familyOf(const std::string& file) {
  const std::size_t open = file.find('{');
  const std::size_t close = file.find('}', open);
  if (close == std::string::npos) return std::nullopt;
  return FileFamily{file.substr(0, open), file.substr(open + 1, close - open - 1),
                    file.substr(close + 1)};
}

/// Different values give different names, and none leaves the folder.
std::string asFileName(const Cell& value) {
  if (value.isNull()) return "%";
  if (value.kind() == Cell::Kind::Integer) return std::to_string(value.integer());
  if (value.kind() == Cell::Kind::Real) return fmt::format("{}", value.real());
  std::string name;
  for (const unsigned char c : value.text()) {
    const bool isPlain = std::isalnum(c) != 0 || c == '_' || c == '-';
    name += isPlain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return name;
}

std::map<std::string, Table> splitByFile(const Table& rows, const FileFamily& family) {
  const std::size_t key = rows.columnIndex(family.column);
  std::map<std::string, Table> parts;
  std::vector<Cell> cells(rows.schema().columns.size());
  for (std::size_t row = 0; row < rows.rowCount(); ++row) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      cells[column] = rows.at(row, column);
    }
    parts.try_emplace(family.before + asFileName(cells[key]) + family.after, rows.sharedSchema())
        .first->second.addRow(cells);
  }
  return parts;
}

bool isWorkbook(std::string_view file) {
  return file.ends_with(".xlsx");
}

void writeWhole(const std::string& path, const TableStream& table) {
  if (isWorkbook(table.schema->textFile)) {
    return writeSheets(path, {{"Sheet1", textColumns(*table.schema), table}});
  }
  CsvFile file(path, textColumns(*table.schema));
  table.read([&](const Table& rows) { file.append(rows); });
  file.close();
}

}  // namespace

std::string textFilePattern(const TableSchema& table) {
  const std::optional<FileFamily> family = familyOf(table.textFile);
  return family ? family->before + '*' + family->after : table.textFile;
}

void TextWriter::append(const Table& rows) {
  const std::string& name = rows.schema().textFile;
  if (name.empty()) return;
  if (const std::optional<FileFamily> family = familyOf(name)) {
    for (const auto& [file, part] : splitByFile(rows, *family)) spool_.append(file, part);
  } else if (isWorkbook(name)) {
    spool_.append(name, rows);
  } else {
    open_.try_emplace(name, staged_.stage(name), textColumns(rows.schema()))
        .first->second.append(rows);
  }
}

void TextWriter::finish() {
  for (auto& entry : open_) entry.second.close();
  spool_.drain([&](const std::map<std::string, TableStream>& files) {
    const std::vector<std::pair<std::string, TableStream>> all(files.begin(), files.end());
    parallelFor(all.size(),
                [&](std::size_t i) { writeWhole(staged_.stage(all[i].first), all[i].second); });
  });
}

std::vector<std::string> TextWriter::filesOf(const TableSchema& table) const {
  if (table.textFile.empty()) return {};
  return {textFilePattern(table)};
}

}  // namespace rankscope::output
