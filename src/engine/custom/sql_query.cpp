#include "engine/custom/sql_query.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include "rankscope/error.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::engine {
namespace {

using Handle = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

[[noreturn]] void refuseShape(const Text& cause) {
  throw Error(cause, tr("write one SELECT, after any CREATE TEMP statements",
                        "请只写一条 SELECT，其前可以有 CREATE TEMP 语句"));
}

[[noreturn]] void fail(const sqlite::Database& database) {
  const int code = sqlite3_errcode(database.handle());
  const std::string cause = sqlite3_errmsg(database.handle());
  if (code == SQLITE_READONLY || code == SQLITE_AUTH) {
    refuseShape(tr("a recipe may only read the dump", "分析能力只能读取数据"));
  }
  throw Error(Text::verbatim(cause),
              cause.starts_with("no such table")
                  ? tr("check its name, and that the profiler's settings record it",
                       "请检查表名，并确认采集设置会记录该表")
                  : Text());
}

Schema schemaOf(sqlite3_stmt* statement) {
  TableSchema schema;
  std::set<std::string> taken{"rank"};
  for (int i = 0; i < sqlite3_column_count(statement); ++i) {
    const std::string wanted = sqlite3_column_name(statement, i);
    std::string name = wanted;
    for (int count = 2; !taken.insert(lowerCase(name)).second; ++count) {
      name = fmt::format("{}_{}", wanted, count);
    }
    schema.columns.push_back({name});
  }
  return declareTable(std::move(schema));
}

Table run(const sqlite::Database& database, sqlite3_stmt* statement) {
  if (sqlite3_bind_parameter_count(statement) > 0) {
    throw Error(tr("the query has a parameter", "查询中含有参数"),
                tr("write its value in its place", "请直接写出参数值"));
  }
  Table rows(schemaOf(statement));
  std::vector<Cell> cells(rows.schema().columns.size());
  int status = SQLITE_OK;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      cells[i] = sqlite::Value(sqlite3_column_value(statement, i)).cell();
    }
    rows.addRow(cells);
  }
  if (status != SQLITE_DONE) fail(database);
  return rows;
}

}  // namespace

void checkSqlText(const std::string& sql) {
  if (trimmed(sql).empty()) refuseShape(tr("the query is empty", "查询为空"));
  if (sql.find('\0') != std::string::npos) {
    throw Error(tr("not UTF-8 text", "不是 UTF-8 文本"), tr("save it as UTF-8", "请另存为 UTF-8"));
  }
}

Table runQuery(const sqlite::Database& database, const std::string& sql) {
  std::optional<Table> result;
  for (const char* rest = sql.c_str(); *rest != '\0';) {
    sqlite3_stmt* prepared = nullptr;
    if (sqlite3_prepare_v2(database.handle(), rest, -1, &prepared, &rest) != SQLITE_OK) {
      fail(database);
    }
    const Handle statement(prepared, sqlite3_finalize);
    if (!statement) continue;  // a comment
    const bool givesRows = sqlite3_column_count(prepared) > 0;
    if (givesRows && result) {
      refuseShape(tr("more than one statement gives rows", "有多条语句返回结果"));
    }
    Table rows = run(database, prepared);
    if (givesRows) result = std::move(rows);
  }
  if (!result) refuseShape(tr("no statement gives rows", "没有语句返回结果"));
  return std::move(*result);
}

}  // namespace rankscope::engine
