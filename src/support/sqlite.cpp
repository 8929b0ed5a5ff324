#include "support/sqlite.hpp"

#include <array>
#include <cerrno>
#include <filesystem>

#include "rankscope/error.hpp"
#include "support/descriptor_vfs.hpp"
#include "support/resources.hpp"

namespace rankscope::sqlite {
namespace {

[[noreturn]] void fail(sqlite3* connection, const std::string& path) {
  const int code = sqlite3_extended_errcode(connection);
  if (code == SQLITE_NOMEM || code == SQLITE_IOERR_NOMEM) throwIfExhausted(ENOMEM);
  Text remedy;
  switch (sqlite3_errcode(connection)) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
      remedy = tr("check the disk and its free space", "请检查磁盘及其剩余空间");
      if (code == SQLITE_FULL || code == SQLITE_IOERR_WRITE || code == SQLITE_IOERR_FSYNC) {
        throw ResourceError(Text::verbatim(sqlite3_errmsg(connection)), remedy, path);
      }
      break;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      remedy = tr("copy the file again, or make it anew", "请重新拷贝或重新生成该文件");
      break;
    case SQLITE_CANTOPEN:
      throwIfExhausted(sqlite3_system_errno(connection));
      [[fallthrough]];
    case SQLITE_READONLY:
      remedy = tr("check its permissions", "请检查文件权限");
      break;
    case SQLITE_BUSY:
      remedy = tr("close the program that has it open", "请关闭正在使用该文件的程序");
      break;
    default:
      break;
  }
  throw Error(Text::verbatim(sqlite3_errmsg(connection)), remedy, path);
}

std::string fileUri(const std::string& path, std::string_view query) {
  std::string uri = "file://";
  for (const char c : std::filesystem::absolute(path).string()) {
    if (c == '%' || c == '?' || c == '#') {
      uri += fmt::format("%{:02X}", static_cast<int>(c));
    } else {
      uri += c;
    }
  }
  return uri.append(query);
}

/// Memory statistics put every allocation of every thread behind one mutex. Turning them off has no
/// effect once SQLite is in use.
void configureOnce() {
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

bool hasWriteAheadLog(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code failure;
  fs::path log = fs::is_symlink(path, failure) ? fs::canonical(path, failure) : fs::path(path);
  return fs::file_size(log += "-wal", failure) > 0 && !failure;
}

}  // namespace

std::string quoted(std::string_view name) {
  const std::unique_ptr<char, void (*)(void*)> text(
      sqlite3_mprintf("\"%w\"", std::string(name).c_str()), sqlite3_free);
  if (!text) throw std::bad_alloc();
  return text.get();
}

Cell Value::cell() const {
  switch (sqlite3_value_type(value_)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return integer();
    case SQLITE_FLOAT:
      return real();
    default:
      return text();
  }
}

Statement::Statement(sqlite3_stmt* handle, std::string path)
    : handle_(handle, sqlite3_finalize), path_(std::move(path)) {}

bool Statement::next() {
  if (sqlite3_step(handle()) == SQLITE_ROW) return true;
  if (sqlite3_reset(handle()) != SQLITE_OK) fail(sqlite3_db_handle(handle()), path_);
  return false;
}

Statement& Statement::bind(int parameter, const Cell& value) {
  int status = SQLITE_OK;
  switch (value.kind()) {
    case Cell::Kind::Null:
      status = sqlite3_bind_null(handle(), parameter + 1);
      break;
    case Cell::Kind::Integer:
      status = sqlite3_bind_int64(handle(), parameter + 1, value.integer());
      break;
    case Cell::Kind::Real:
      status = sqlite3_bind_double(handle(), parameter + 1, value.real());
      break;
    case Cell::Kind::Text:
      // A null pointer would bind NULL.
      status = sqlite3_bind_text(handle(), parameter + 1,
                                 value.text().empty() ? "" : value.text().data(),
                                 static_cast<int>(value.text().size()), SQLITE_STATIC);
      break;
  }
  if (status != SQLITE_OK) fail(sqlite3_db_handle(handle()), path_);
  return *this;
}

Database::Database(std::string path, std::string_view uriQuery, int flags)
    : handle_(nullptr, sqlite3_close_v2), path_(std::move(path)) {
  configureOnce();
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(fileUri(path_, uriQuery).c_str(), &connection,
                                     flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(connection);
  if (status != SQLITE_OK) fail(connection, path_);
}

Database Database::openReadOnly(const std::string& path) {
  if (!hasWriteAheadLog(path)) return {path, "?immutable=1", SQLITE_OPEN_READONLY};
  // An immutable connection would miss the rows in the log, and an ordinary one would create its
  // index in a file. An exclusive one keeps the index in memory, and this VFS takes no real lock.
  Database database(path, "?vfs=unix-none", SQLITE_OPEN_READONLY);
  sqlite3_db_config(database.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  database.execute("PRAGMA locking_mode = EXCLUSIVE");
  return database;
}

Database Database::openReadOnly(const std::string& path, int descriptor, std::uint64_t size) {
  configureOnce();
  return {path, uriQueryFor(descriptor, size), SQLITE_OPEN_READONLY};
}

Database Database::openForUpdate(const std::string& path) {
  constexpr int kBusyTimeoutMs = 5000;
  Database database(path, "", SQLITE_OPEN_READWRITE);
  sqlite3_busy_timeout(database.handle(), kBusyTimeoutMs);
  return database;
}

Database Database::createForLoading(const std::string& path) {
  Database database(path, "?nolock=1", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  database.execute(
      "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA main.locking_mode = EXCLUSIVE; "
      "BEGIN");
  return database;
}

Database Database::inMemory() {
  return {"memory", "?mode=memory", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
}

void Database::attachReadOnly(const std::string& path, std::string_view name) {
  const std::string uri =
      fileUri(path, hasWriteAheadLog(path) ? "?mode=ro&vfs=unix-none" : "?mode=ro&immutable=1");
  sqlite3_db_config(handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  execute("PRAGMA locking_mode = EXCLUSIVE");
  try {
    prepare("ATTACH ? AS ?").bind(0, uri).bind(1, name).run();
  } catch (const Error& failure) {
    rethrowIfExhausted(failure);
    throw Error(failure.cause(), failure.remedy(), path);
  }
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    fail(handle(), path_);
  }
}

Statement Database::prepare(const std::string& sql) const {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(handle(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) {
    fail(handle(), path_);
  }
  return {statement, path_};
}

std::vector<std::string> Database::tableNames() const {
  std::vector<std::string> names;
  Statement query = prepare("SELECT name FROM sqlite_master WHERE type = 'table'");
  while (query.next()) names.emplace_back(query[0].text());
  return names;
}

std::vector<std::string> Database::columnNames(std::string_view table) const {
  std::vector<std::string> names;
  Statement query = prepare("PRAGMA table_info(" + quoted(table) + ")");
  while (query.next()) names.emplace_back(query[1].text());
  return names;
}

void Database::createTable(const TableSchema& schema) {
  constexpr std::array kTypes{"INTEGER", "REAL", "NUMERIC", "TEXT"};
  std::string columns;
  for (const Column& column : schema.columns) {
    columns += fmt::format("{}{} {}", columns.empty() ? "" : ", ", sqlite::quoted(column.name),
                           kTypes.at(static_cast<std::size_t>(column.type)));
  }
  execute(fmt::format("CREATE TABLE {} ({})", sqlite::quoted(schema.name), columns));
}

void Database::close() {
  if (sqlite3_get_autocommit(handle()) == 0) execute("COMMIT");
  handle_.reset();
}

}  // namespace rankscope::sqlite
