// Tables in cluster_analysis.db.
#pragma once

#include <map>
#include <optional>

#include "output/table_writer.hpp"
#include "support/inserter.hpp"
#include "support/staged_files.hpp"

namespace rankscope::output {

inline constexpr std::string_view kDatabaseFile = "cluster_analysis.db";

/// Loads a new database. That replaces the earlier one if it holds nothing of other analyses;
/// otherwise the tables are copied into it in one transaction.
class DatabaseWriter final : public TableWriter {
 public:
  DatabaseWriter(const std::string& folder, StagedFiles& staged);

  void append(const Table& rows) override;
  /// See `ResultSink::takesEncoded`.
  void appendEncoded(std::string_view image);
  void finish() override;
  void plan(const Owned& owned, Changeover& change) override;

  const std::vector<std::string>& tables() const { return tables_; }

 private:
  std::string target_;
  StagedFiles& staged_;
  std::optional<sqlite::Database> database_;
  std::map<std::string, sqlite::Inserter, std::less<>> inserters_;
  std::vector<std::string> tables_;
};

}  // namespace rankscope::output
