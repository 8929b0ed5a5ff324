#include "rankscope/table_files.hpp"

#include "output/csv_file.hpp"
#include "output/workbook.hpp"

namespace rankscope {

void writeCsv(const std::string& path, const Table& table) {
  writeCsv(path, [&](const auto& consume) { consume(table); });
}

void writeCsv(const std::string& path, const Batches& batches) {
  std::optional<output::CsvFile> file;
  batches([&](const Table& rows) {
    if (!file) file.emplace(path, output::textColumns(rows.schema()));
    file->append(rows);
  });
  if (file) file->close();
}

void writeWorkbook(const std::string& path, std::span<const Table> sheets) {
  std::vector<output::Sheet> all;
  for (const Table& table : sheets) {
    all.push_back({table.schema().name,
                   output::textColumns(table.schema()),
                   {table.sharedSchema(), [&table](const auto& consume) { consume(table); }}});
  }
  output::writeSheets(path, all);
}

}  // namespace rankscope
