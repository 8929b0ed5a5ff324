#include "support/encoded_tables.hpp"

#include <fmt/format.h>

#include <map>
#include <memory>
#include <new>

#include "rankscope/error.hpp"
#include "support/inserter.hpp"

namespace rankscope::sqlite {
namespace {

/// Opening an image costs the writer about as much as inserting this many cells.
constexpr std::size_t kFewestCells = 8192;
/// An image is one allocation, and lies in memory beside its rows.
constexpr std::size_t kMostCells = std::size_t{1} << 23;
constexpr std::size_t kMostBytes = std::size_t{256} << 20;
constexpr std::size_t kPageBytes = 16384;

void insertAll(Database& database, std::span<const Table> batches) {
  std::map<std::string_view, Inserter> inserters;
  for (const Table& rows : batches) {
    const TableSchema& schema = rows.schema();
    if (schema.textOnly) continue;
    if (!inserters.contains(schema.name)) database.createTable(schema);
    inserters.try_emplace(schema.name, database, schema).first->second.insert(rows);
  }
}

}  // namespace

std::optional<std::string> encodeTables(std::span<const Table> batches) {
  std::size_t cells = 0;
  for (const Table& rows : batches) cells += rows.rowCount() * rows.schema().columns.size();
  if (cells < kFewestCells || cells > kMostCells) return std::nullopt;

  Database database = Database::inMemory();
  try {
    database.execute(fmt::format(
        "PRAGMA page_size = {}; PRAGMA max_page_count = {}; PRAGMA journal_mode = OFF; BEGIN",
        kPageBytes, kMostBytes / kPageBytes));
    insertAll(database, batches);
    database.execute("COMMIT");
  } catch (const Error&) {
    return std::nullopt;  // If more than room was lacking, the writer will fail too, and say why.
  }
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> image(
      sqlite3_serialize(database.handle(), "main", &size, 0), sqlite3_free);
  if (!image) throw std::bad_alloc();
  return std::string(reinterpret_cast<const char*>(image.get()), static_cast<std::size_t>(size));
}

void appendEncoded(Database& database, std::string_view image) {
  // Only between transactions can a database be attached and detached.
  database.execute("COMMIT; ATTACH ':memory:' AS encoded");
  const auto size = static_cast<sqlite3_int64>(image.size());
  if (sqlite3_deserialize(database.handle(), "encoded",
                          reinterpret_cast<unsigned char*>(const_cast<char*>(image.data())), size,
                          size, SQLITE_DESERIALIZE_READONLY) != SQLITE_OK) {
    throw std::bad_alloc();
  }
  // With a mapping, pages are read in place. Just this form of INSERT copies records undecoded.
  std::string script = fmt::format("PRAGMA encoded.mmap_size = {}; BEGIN;", kMostBytes);
  for (Statement names = database.prepare("SELECT name FROM encoded.sqlite_master");
       names.next();) {
    script += fmt::format("INSERT INTO main.{0} SELECT * FROM encoded.{0};",
                          sqlite::quoted(names[0].text()));
  }
  database.execute(script + "COMMIT; DETACH encoded; BEGIN");
}

}  // namespace rankscope::sqlite
