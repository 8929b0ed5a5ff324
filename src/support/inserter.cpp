// SQLite copies each batch from a virtual table, which is a tenth faster than binding its cells.
#include "support/inserter.hpp"

#include <fmt/format.h>

#include <new>

namespace rankscope::sqlite {

struct Inserter::Source {
  std::string declaration;
  const Table* rows = nullptr;
};

namespace {

using Source = Inserter::Source;

struct VirtualTable : sqlite3_vtab {
  const Source* source;
};

struct Cursor : sqlite3_vtab_cursor {
  const Table* rows;
  std::size_t row;
  std::size_t end;
};

int connect(sqlite3* connection, void* source, int, const char* const*, sqlite3_vtab** table,
            char**) {
  const auto* own = static_cast<const Source*>(source);
  const int status = sqlite3_declare_vtab(connection, own->declaration.c_str());
  if (status != SQLITE_OK) return status;
  *table = new (std::nothrow) VirtualTable{{}, own};
  return *table != nullptr ? SQLITE_OK : SQLITE_NOMEM;
}

int open(sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
  const Table* rows = static_cast<VirtualTable*>(table)->source->rows;
  *cursor = new (std::nothrow) Cursor{{}, rows, 0, rows->rowCount()};
  return *cursor != nullptr ? SQLITE_OK : SQLITE_NOMEM;
}

template <typename Own, typename Base>
int destroy(Base* object) {
  delete static_cast<Own*>(object);
  return SQLITE_OK;
}

int next(sqlite3_vtab_cursor* cursor) {
  ++static_cast<Cursor*>(cursor)->row;
  return SQLITE_OK;
}

int isPastEnd(sqlite3_vtab_cursor* cursor) {
  const auto* at = static_cast<Cursor*>(cursor);
  return static_cast<int>(at->row >= at->end);
}

int readCell(sqlite3_vtab_cursor* cursor, sqlite3_context* result, int column) {
  const auto* at = static_cast<Cursor*>(cursor);
  const Cell cell = at->rows->at(at->row, static_cast<std::size_t>(column));
  if (cell.kind() == Cell::Kind::Real) {
    sqlite3_result_double(result, cell.real());
  } else if (cell.kind() == Cell::Kind::Text) {
    sqlite3_result_text(result, cell.text().data(), static_cast<int>(cell.text().size()),
                        SQLITE_STATIC);
  } else if (cell.kind() == Cell::Kind::Integer) {
    sqlite3_result_int64(result, cell.integer());
  }
  return SQLITE_OK;
}

constexpr auto kSucceed = [](auto...) { return SQLITE_OK; };

constexpr sqlite3_module kModule{.xConnect = connect,
                                 .xBestIndex = kSucceed,
                                 .xDisconnect = destroy<VirtualTable>,
                                 .xOpen = open,
                                 .xClose = destroy<Cursor>,
                                 .xFilter = kSucceed,
                                 .xNext = next,
                                 .xEof = isPastEnd,
                                 .xColumn = readCell};

std::string nameOf(const Source* source) {
  return fmt::format("rankscope_rows_{}", fmt::ptr(source));
}

Source* addSource(const Database& database, std::size_t width) {
  std::string declaration = "CREATE TABLE x(c0";
  for (std::size_t column = 1; column < width; ++column) declaration += fmt::format(",c{}", column);
  auto* source = new Source{declaration + ")"};
  if (sqlite3_create_module_v2(database.handle(), nameOf(source).c_str(), &kModule, source,
                               [](void* owned) { delete static_cast<Source*>(owned); }) !=
      SQLITE_OK) {
    throw std::bad_alloc();
  }
  return source;
}

}  // namespace

Inserter::Inserter(const Database& database, const TableSchema& schema)
    : source_(addSource(database, schema.columns.size())),
      // OR FAIL spares SQLite the statement journal that a rollback of half the rows would need.
      copy_(database.prepare(fmt::format("INSERT OR FAIL INTO {} SELECT * FROM {}",
                                         sqlite::quoted(schema.name), nameOf(source_)))) {}

void Inserter::insert(const Table& rows) {
  source_->rows = &rows;
  copy_.run();
}

}  // namespace rankscope::sqlite
