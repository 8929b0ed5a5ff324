// The databases of a dump, each opened once however many readers ask for it.
#pragma once

#include <map>
#include <string>

#include "input/table_scan.hpp"

namespace rankscope::input {

class OpenDatabases {
 public:
  /// Throws as `openDumpDatabase` does.
  const sqlite::Database& at(const std::string& path) {
    auto found = byPath_.find(path);
    if (found == byPath_.end()) found = byPath_.emplace(path, openDumpDatabase(path)).first;
    return found->second;
  }

 private:
  std::map<std::string, sqlite::Database> byPath_;
};

}  // namespace rankscope::input
