// A dump while its rank is read.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "input/dump.hpp"
#include "input/limits.hpp"
#include "input/open_databases.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::input {

/// Turns the failure to read a file into a notice and then forgets the file, so that it is neither
/// tried nor reported again. Only `LimitError` passes.
class OpenDump {
 public:
  using DatabaseUse = std::function<void(const sqlite::Database&)>;

  OpenDump(Dump dump, bool force, std::vector<Notice>& notices);

  /// Without the files that have failed.
  const Dump& dump() const { return dump_; }

  // These four do nothing if the dump lacks the file.
  void withFile(std::string DumpFiles::*file, const std::function<void(const std::string&)>& use);
  void withProfilerDb(const DatabaseUse& use);
  void withAnalysisDb(const DatabaseUse& use);
  /// The JSONL files that may hold what msMonitor writes when it is stopped.
  void withClosingRecords(const std::function<void(const std::string&)>& use);

  void readEvents(Parts parts, RankProfile& profile);
  /// Reports nothing. False if a file is past its limit; a damaged one gives no events.
  bool tryReadingEvents(Parts parts, RankProfile& profile);

  /// Does nothing if the same was reported before.
  void report(Severity severity, std::string file, Text cause, Text remedy = {});
  bool hasUnreadableFile() const;

 private:
  Dump dump_;
  bool force_;
  std::vector<Notice>& notices_;
  std::size_t firstNotice_;
  OpenDatabases databases_;
};

}  // namespace rankscope::input
