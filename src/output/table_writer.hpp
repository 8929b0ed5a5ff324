// A format that tables are written in.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankscope/table.hpp"

namespace rankscope::output {

struct Changeover;

/// What a run's analyses may write. Whatever of it an earlier run left is stale.
struct Owned {
  std::vector<Schema> tables;
  std::vector<std::string> files;

  bool ownsTable(std::string_view name) const;
};

/// Whether `name` is `pattern`, in which one `*` may stand for any text.
bool matches(std::string_view pattern, std::string_view name);

class TableWriter {
 public:
  virtual ~TableWriter() = default;

  /// Batches of different tables may alternate.
  virtual void append(const Table& rows) = 0;
  /// Completes the staged files.
  virtual void finish() = 0;
  /// Adds to a staged file what its predecessor holds of other analyses.
  virtual void carryOver(const Owned& /*owned*/) {}
  /// Adds to `change` what renaming the staged files does not do. Changes nothing itself.
  virtual void plan(const Owned& /*owned*/, Changeover& /*change*/) {}
  /// The files that this format makes of an owned table, which are removed unless written again.
  virtual std::vector<std::string> filesOf(const TableSchema& /*table*/) const { return {}; }
};

}  // namespace rankscope::output
