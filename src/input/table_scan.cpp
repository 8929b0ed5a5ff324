#include "input/table_scan.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "input/archives.hpp"
#include "input/input_file.hpp"
#include "rankscope/error.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::input {
namespace {

// Rows are pushed into an aggregate function, which is half again as fast as stepping through them.
struct Scan {
  const std::function<void(ScannedRow)>& visit;
  std::exception_ptr failure{};
};

void visitRow(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  auto& scan = *static_cast<Scan*>(sqlite3_user_data(context));
  try {
    scan.visit(ScannedRow(values));
  } catch (...) {
    scan.failure = std::current_exception();
    sqlite3_result_error_code(context, SQLITE_ABORT);
  }
}

void finishScan(sqlite3_context* /*context*/) {}

/// A null `column` asks for the table itself.
bool schemaHas(const sqlite::Database& database, std::string_view table, const char* column) {
  return sqlite3_table_column_metadata(database.handle(), "main", std::string(table).c_str(),
                                       column, nullptr, nullptr, nullptr, nullptr,
                                       nullptr) == SQLITE_OK;
}

std::string columnExpression(const sqlite::Database& database, std::string_view table,
                             std::string_view column) {
  const bool required = column.starts_with('!');
  if (required) column.remove_prefix(1);
  for (const std::string_view name : split(column, '|')) {
    if (hasColumn(database, table, name)) return sqlite::quoted(name);
  }
  if (required) {
    throwDamaged(database.path(),
                 tr("table {} has no column {}", "表 {} 缺少列 {}", table, column));
  }
  return "NULL";
}

/// SQLite takes an empty file for an empty database, and misses the loss of part of a last page.
sqlite::Database openChecked(const std::string& path) {
  constexpr std::size_t kSmallestPage = 512;
  constexpr std::string_view kMagic = "SQLite format 3";
  constexpr std::size_t kReadVersion = 19;  // the header's byte that is 2 in WAL mode
  InputFile file(path);
  std::array<char, kReadVersion + 1> header{};
  if (!kMagic.starts_with(
          std::string_view(header.data(), std::min(file.read(header), kMagic.size())))) {
    throwDamaged(path, tr("the file is not an SQLite database", "该文件不是 SQLite 数据库"));
  }
  if (file.size() % kSmallestPage != 0) {
    throwDamaged(path, tr("the database is cut off", "数据库文件不完整"));
  }
  if (header[kReadVersion] == 2) return sqlite::Database::openReadOnly(localFile(path));
  return sqlite::Database::openReadOnly(localFile(path), file.descriptor(), file.size());
}

}  // namespace

sqlite::Database openDumpDatabase(const std::string& path) {
  sqlite::Database database = openChecked(path);
  // A scan sees each page once: a few buffers, reused, stay in the processor's cache. This also
  // loads the schema, so that a damaged one is not taken for absent tables.
  database.execute("PRAGMA cache_size = 32");
  return database;
}

bool hasTable(const sqlite::Database& database, std::string_view table) {
  return schemaHas(database, table, nullptr);
}

bool hasColumn(const sqlite::Database& database, std::string_view table, std::string_view column) {
  return schemaHas(database, table, std::string(column).c_str());
}

bool hasRows(const sqlite::Database& database, std::string_view table) {
  return hasTable(database, table) &&
         database.prepare("SELECT 1 FROM " + sqlite::quoted(table) + " LIMIT 1").next();
}

bool scanTable(const sqlite::Database& database, std::string_view table,
               const std::vector<std::string_view>& columns,
               const std::function<void(ScannedRow)>& visit, std::string_view condition) {
  if (!hasTable(database, table)) return false;
  std::string arguments;
  for (const std::string_view column : columns) {
    arguments += (arguments.empty() ? "" : ",") + columnExpression(database, table, column);
  }

  // A function per table, so that a visitor may scan another table.
  const std::string function = "scan " + std::string(table);
  Scan scan{visit};
  if (sqlite3_create_function(database.handle(), function.c_str(), -1,
                              SQLITE_UTF8 | SQLITE_DIRECTONLY, &scan, nullptr, visitRow,
                              finishScan) != SQLITE_OK) {
    throw Error(Text::verbatim(sqlite3_errmsg(database.handle())), {}, database.path());
  }
  try {
    database
        .prepare(fmt::format("SELECT {}({}) FROM {} NOT INDEXED WHERE {}", sqlite::quoted(function),
                             arguments, sqlite::quoted(table), condition))
        .run();
  } catch (const Error&) {
    if (scan.failure) std::rethrow_exception(scan.failure);
    throw;
  }
  return true;
}

}  // namespace rankscope::input
