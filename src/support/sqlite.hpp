// Owning handles for SQLite. Failures throw `Error`, naming the file. A connection and its
// statements belong to one thread at a time.
#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/table.hpp"

namespace rankscope::sqlite {

/// `name` as an SQL identifier.
std::string quoted(std::string_view name);

/// A value of the current row, valid until the next. Numbers and their text convert into each
/// other; NULL reads as 0 or the empty string.
class Value {
 public:
  explicit Value(sqlite3_value* value) : value_(value) {}

  bool isNull() const { return sqlite3_value_type(value_) == SQLITE_NULL; }
  std::int64_t integer() const { return sqlite3_value_int64(value_); }
  double real() const { return sqlite3_value_double(value_); }
  std::string_view text() const {
    const auto* characters = reinterpret_cast<const char*>(sqlite3_value_text(value_));
    return {characters, static_cast<std::size_t>(sqlite3_value_bytes(value_))};
  }
  /// With the type that it is stored in.
  Cell cell() const;

 private:
  sqlite3_value* value_;
};

class Statement {
 public:
  /// Moves to the next row; false, and ready to run again, after the last.
  bool next();
  /// Runs a statement that returns no rows.
  void run() { next(); }

  Value operator[](int column) const { return Value(sqlite3_column_value(handle(), column)); }
  /// Parameters count from 0. Text is not copied: it must live until the statement has run.
  Statement& bind(int parameter, const Cell& value);

  sqlite3_stmt* handle() const { return handle_.get(); }

 private:
  friend class Database;
  Statement(sqlite3_stmt* handle, std::string path);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  std::string path_;
};

class Database {
 public:
  /// Never writes to the file or beside it, and takes no locks.
  static Database openReadOnly(const std::string& path);
  /// The same through a copy of `descriptor`, for a file of `size` bytes that is not in WAL mode.
  static Database openReadOnly(const std::string& path, int descriptor, std::uint64_t size);
  /// An existing file, with transactions.
  static Database openForUpdate(const std::string& path);
  /// A file that does not exist yet, for loading at full speed: it has no journal, and is
  /// worthless until `close` has returned.
  static Database createForLoading(const std::string& path);
  static Database inMemory();

  /// Adds the file's tables under `name`, with the guarantees of `openReadOnly`.
  void attachReadOnly(const std::string& path, std::string_view name);

  void execute(const std::string& sql);
  Statement prepare(const std::string& sql) const;

  std::vector<std::string> tableNames() const;
  /// Empty if there is no such table.
  std::vector<std::string> columnNames(std::string_view table) const;

  /// Creates the table of `schema`, without keys or indexes.
  void createTable(const TableSchema& schema);

  /// Commits what is open. All statements must be gone.
  void close();

  sqlite3* handle() const { return handle_.get(); }
  const std::string& path() const { return path_; }

 private:
  Database(std::string path, std::string_view uriQuery, int flags);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::string path_;
};

}  // namespace rankscope::sqlite
