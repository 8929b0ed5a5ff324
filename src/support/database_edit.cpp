#include "rankscope/database_edit.hpp"

#include <filesystem>

#include "rankscope/error.hpp"
#include "support/inserter.hpp"
#include "support/output_file.hpp"

namespace rankscope {
namespace {

namespace fs = std::filesystem;

void createLike(const std::string& original, const std::string& path) {
  writeFile(path, "");
  const fs::perms allowed = fs::status(original).permissions() | fs::perms::owner_all;
  std::error_code unsupported;  // by some network file systems, which have no permissions to leak
  fs::permissions(path, ~allowed, fs::perm_options::remove, unsupported);
}

/// Unlike a copy of the file, a backup includes the rows that are still in a write-ahead log.
void copyPages(const sqlite::Database& from, sqlite::Database& to) {
  sqlite3_backup* backup = sqlite3_backup_init(to.handle(), "main", from.handle(), "main");
  const int status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(to.handle());
  sqlite3_backup_finish(backup);
  if (status == SQLITE_DONE) return;
  if (status == SQLITE_NOMEM) throw std::bad_alloc();
  const Text cause = tr("cannot be copied: {}", "无法复制：{}", sqlite3_errstr(status));
  if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB) {
    throw Error(cause, tr("copy the file again, or make it anew", "请重新拷贝或重新生成该文件"),
                from.path());
  }
  throw ResourceError(cause,
                      tr("check the free space of the output folder", "请检查输出目录的剩余空间"),
                      from.path());
}

}  // namespace

struct DatabaseEdit::State {
  sqlite::Database database;
};

DatabaseEdit::DatabaseEdit(std::unique_ptr<State> state) : state_(std::move(state)) {
  execute("BEGIN IMMEDIATE");
}

DatabaseEdit::DatabaseEdit(DatabaseEdit&&) noexcept = default;
DatabaseEdit::~DatabaseEdit() = default;

DatabaseEdit DatabaseEdit::inPlace(const std::string& path) {
  return DatabaseEdit(std::make_unique<State>(State{sqlite::Database::openForUpdate(path)}));
}

DatabaseEdit DatabaseEdit::ofCopy(const std::string& original, const std::string& copy) {
  createLike(original, copy);
  sqlite::Database database = sqlite::Database::openForUpdate(copy);
  database.execute("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF");
  copyPages(sqlite::Database::openReadOnly(original), database);
  return DatabaseEdit(std::make_unique<State>(State{std::move(database)}));
}

std::vector<std::string> DatabaseEdit::columnNames(std::string_view table) const {
  return state_->database.columnNames(table);
}

void DatabaseEdit::query(const std::string& sql,
                         const std::function<void(std::span<const Cell>)>& onRow) const {
  sqlite::Statement statement = state_->database.prepare(sql);
  std::vector<Cell> cells(sqlite3_column_count(statement.handle()));
  while (statement.next()) {
    for (int column = 0; column < std::ssize(cells); ++column) {
      cells[column] = statement[column].cell();
    }
    onRow(cells);
  }
}

void DatabaseEdit::execute(const std::string& sql) {
  state_->database.execute(sql);
}

void DatabaseEdit::executeForEach(const std::string& sql, const Table& parameters) {
  sqlite::Statement statement = state_->database.prepare(sql);
  for (std::size_t row = 0; row < parameters.rowCount(); ++row) {
    for (int column = 0; column < std::ssize(parameters.schema().columns); ++column) {
      statement.bind(column, parameters.at(row, column));
    }
    statement.run();
  }
}

void DatabaseEdit::replaceTable(const Table& rows) {
  execute("DROP TABLE IF EXISTS " + sqlite::quoted(rows.schema().name));
  state_->database.createTable(rows.schema());
  sqlite::Inserter(state_->database, rows.schema()).insert(rows);
}

void DatabaseEdit::commit() {
  state_->database.close();
}

}  // namespace rankscope
