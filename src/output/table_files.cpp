#include "rankscope/table_files.hpp"

#include "output/csv_file.hpp"
#include "output/workbook.hpp"

namespace rankscope {

void writeCsv(const std::string& path, const Table& table) {
  output::CsvFile file(path, output::textColumns(table.schema()));
  file.append(table);
  file.close();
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
