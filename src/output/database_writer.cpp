#include "output/database_writer.hpp"

#include <algorithm>
#include <filesystem>

#include "output/changeover.hpp"
#include "rankscope/error.hpp"
#include "rankscope/strings.hpp"
#include "support/encoded_tables.hpp"

namespace rankscope::output {
namespace {

// On first opening a result, MindStudio Insight rewrites ClusterBaseInfo and records that in
// `status_info` and `user_version`. With a new ClusterBaseInfo it must take the result for new.
constexpr std::string_view kRewrittenByInsight = "ClusterBaseInfo";
constexpr std::string_view kInsightStatus = "status_info";

/// None if the file is absent or damaged, as a killed run of msprof-analyze leaves it.
std::vector<std::string> tablesIn(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return {};
  const sqlite::Database earlier = sqlite::Database::openForUpdate(path);
  try {
    return earlier.tableNames();
  } catch (const Error&) {
    const int code = sqlite3_errcode(earlier.handle());
    if (code != SQLITE_NOTADB && code != SQLITE_CORRUPT) throw;
    return {};
  }
}

}  // namespace

DatabaseWriter::DatabaseWriter(const std::string& folder, StagedFiles& staged)
    : target_(std::filesystem::path(folder) / kDatabaseFile), staged_(staged) {}

void DatabaseWriter::append(const Table& rows) {
  const TableSchema& schema = rows.schema();
  if (schema.textOnly) return;
  if (!database_) {
    database_ = sqlite::Database::createForLoading(staged_.stage(kDatabaseFile));
    // With SQLite's usual 4 KB, a fifth of the time goes into starting and writing pages.
    database_->execute("PRAGMA page_size = 32768");
  }
  auto inserter = inserters_.find(schema.name);
  if (inserter == inserters_.end()) {
    database_->createTable(schema);
    tables_.push_back(schema.name);
    inserter = inserters_.try_emplace(schema.name, *database_, schema).first;
  }
  if (!rows.empty()) inserter->second.insert(rows);
}

void DatabaseWriter::appendEncoded(std::string_view image) {
  if (database_) sqlite::appendEncoded(*database_, image);
}

void DatabaseWriter::finish() {
  inserters_.clear();
  if (database_) database_->close();
}

void DatabaseWriter::plan(const Owned& owned, Changeover& change) {
  const bool resetsInsight = owned.ownsTable(kRewrittenByInsight);
  std::vector<std::string> stale;
  bool keepsSome = false;
  for (std::string& name : tablesIn(target_)) {
    if (name.starts_with("sqlite_")) continue;
    const auto isSame = [&](const std::string& ours) { return equalsIgnoringCase(ours, name); };
    if (owned.ownsTable(name) || std::any_of(tables_.begin(), tables_.end(), isSame) ||
        (resetsInsight && name == kInsightStatus)) {
      stale.push_back(std::move(name));
    } else {
      keepsSome = true;
    }
  }
  if (stale.empty() && tables_.empty()) return;
  const std::string name(kDatabaseFile);
  if (keepsSome) {
    change.tables = {.database = name, .dropped = std::move(stale), .resetsVersion = resetsInsight};
    if (const auto own = std::ranges::find(change.files, name, &StagedFile::target);
        own != change.files.end()) {
      change.tables.source = own->waiting;
      change.files.erase(own);
    }
    return;
  }
  // A journal of the old file would be applied to the new one.
  for (const char* suffix : {"-journal", "-wal", "-shm"}) change.removed.push_back(name + suffix);
  if (tables_.empty()) change.removed.push_back(name);
}

}  // namespace rankscope::output
