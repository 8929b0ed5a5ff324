#include "output/xlsx_writer.hpp"

#include "output/workbook.hpp"
#include "support/thread_pool.hpp"

namespace rankscope::output {
namespace {

std::string fileOf(const Topic& topic) {
  return topic.name + ".xlsx";
}

}  // namespace

void XlsxWriter::append(const Table& rows) {
  if (!rows.schema().textOnly) spool_.append(rows.schema().name, rows);
}

void XlsxWriter::finish() {
  spool_.drain([&](const std::map<std::string, TableStream>& tables) {
    const auto books = byTopic<TableStream>(topics_, tables);
    parallelFor(books.size(), [&](std::size_t i) {
      std::vector<Sheet> sheets;
      for (const TableStream& table : books[i].second) {
        sheets.push_back({table.schema->name, declaredColumns(*table.schema), table});
      }
      writeSheets(staged_.stage(fileOf(books[i].first)), sheets);
    });
  });
}

std::vector<std::string> XlsxWriter::filesOf(const TableSchema& table) const {
  return {fileOf(topicOf(topics_, table.name))};
}

}  // namespace rankscope::output
