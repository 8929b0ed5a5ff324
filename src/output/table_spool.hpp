// Rows set aside on disk, for formats that write one whole table after another.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rankscope/table.hpp"
#include "support/output_file.hpp"
#include "support/staged_files.hpp"

namespace rankscope::output {

/// A table that need not fit in memory.
struct TableStream {
  using Consumer = std::function<void(const Table&)>;

  Schema schema;
  /// Hands over its batches in order. May be called again, and on any thread.
  std::function<void(const Consumer&)> read;
};

class TableSpool {
 public:
  /// Its file waits among the `staged` ones under `name`, and is never published.
  TableSpool(StagedFiles& staged, std::string name) : staged_(staged), name_(std::move(name)) {}

  void append(const std::string& key, const Table& rows);
  /// Hands over all that was appended, by key, and then forgets it.
  void drain(const std::function<void(const std::map<std::string, TableStream>&)>& use);

 private:
  struct Extent {
    std::uint64_t offset;
    std::uint64_t size;
  };
  struct Entry {
    Schema schema;
    std::vector<Extent> batches;
  };

  void read(const Entry& entry, const TableStream::Consumer& consume) const;

  StagedFiles& staged_;
  std::string name_;
  std::optional<OutputFile> file_;
  std::uint64_t size_ = 0;
  std::map<std::string, Entry> entries_;
};

}  // namespace rankscope::output
