// Rows in SQLite's own format: any thread can encode them, and the one writer only copies records.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "rankscope/table.hpp"

namespace rankscope::sqlite {

class Database;

/// The image of a database with these rows, but for those of the text export alone. Absent if they
/// are too few to be worth it, or do not fit: the writer then inserts them itself.
std::optional<std::string> encodeTables(std::span<const Table> batches);

/// Appends the rows of `image` to the tables of the same names, which must exist.
void appendEncoded(Database& database, std::string_view image);

}  // namespace rankscope::sqlite
