#include "input/events/event_database.hpp"

namespace rankscope::input::events {

Names::Names(const sqlite::Database& database, std::string_view table, StringPool& pool)
    : pool_(pool), rows_(countRows(database, table)) {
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

std::size_t countRows(const sqlite::Database& database, std::string_view table) {
  if (!hasTable(database, table)) return 0;
  sqlite::Statement count = database.prepare("SELECT count(*) FROM " + sqlite::quoted(table));
  return count.next() ? static_cast<std::size_t>(count[0].integer()) : 0;
}

}  // namespace rankscope::input::events
