#include "input/events/event_database.hpp"

#include <fmt/core.h>

namespace rankscope::input::events {

namespace {

std::size_t bytesIn(const sqlite::Database& database) {
  sqlite::Statement query =
      database.prepare("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
  return query.next() ? static_cast<std::size_t>(query[0].integer()) : 0;
}

}  // namespace

Names::Names(const sqlite::Database& database, std::string_view table, StringPool& pool)
    : pool_(pool), rows_(maxRows(database, table)) {
  scanTable(database, table, {"!id", "!value|name"}, [&](ScannedRow row) {
    const std::string_view text = row[1].text();
    rows_[row[0].integer()] = nextRow(entries_);
    entries_.push_back({texts_.size(), text.size()});
    texts_ += text;
  });
}

std::string_view Names::text(std::int64_t id) const {
  const Row row = rows_.find(id);
  return row == kNoRow ? std::string_view() : textOf(entries_[row]);
}

std::size_t maxRows(const sqlite::Database& database, std::string_view table) {
  if (!hasTable(database, table)) return 0;
  const auto ask = [&](std::string_view value) {
    sqlite::Statement query =
        database.prepare(fmt::format("SELECT {} FROM {}", value, sqlite::quoted(table)));
    return query.next() ? static_cast<std::size_t>(query[0].integer()) : 0;
  };
  // Counting reads every page of the table; the range of its row ids only a few.
  constexpr std::size_t kHarmlessExcess = std::size_t{1} << 20;
  constexpr std::size_t kBytesOfLongRow = 128;
  if (hasColumn(database, table, "rowid")) {
    const std::size_t range = ask("max(rowid)") - ask("min(rowid)");
    if (range < kHarmlessExcess || range < bytesIn(database) / kBytesOfLongRow) return range + 1;
  }
  return ask("count(*)");
}

}  // namespace rankscope::input::events
