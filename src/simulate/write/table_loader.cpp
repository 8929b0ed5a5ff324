#include "simulate/write/table_loader.hpp"

#include <fmt/core.h>

#include <string>

namespace rankscope::simulation {
namespace {

Schema create(sqlite::Database& database, std::string_view name, std::string_view columns) {
  database.execute(fmt::format("CREATE TABLE {} ({})", name, columns));
  TableSchema schema{std::string(name)};
  for (std::string& column : database.columnNames(name))
    schema.columns.push_back({std::move(column)});
  return declareTable(std::move(schema));
}

}  // namespace

TableLoader::TableLoader(sqlite::Database& database, std::string_view name,
                         std::string_view columns)
    : batch_(create(database, name, columns)), inserter_(database, batch_.schema()) {}

void TableLoader::flush() {
  inserter_.insert(batch_);
  batch_ = Table(batch_.sharedSchema());
  pending_ = 0;
}

}  // namespace rankscope::simulation
