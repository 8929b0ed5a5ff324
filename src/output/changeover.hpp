// The change from a folder's earlier results to the new ones. It is written down before it begins,
// and every step of it may be repeated, so that the next run can finish one that was killed.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/staged_files.hpp"

namespace rankscope::output {

/// Exists for as long as the folder may hold results of two runs.
inline constexpr std::string_view kIncompleteMark = "INCOMPLETE.txt";

/// Tables to replace in a database that keeps others.
struct TableSwap {
  std::string database{};  ///< empty for no swap
  std::string source{};    ///< the database of the new tables; empty if there are none
  std::vector<std::string> dropped{};
  bool resetsVersion = false;
};

/// All paths are relative to the results folder.
struct Changeover {
  TableSwap tables{};
  std::vector<std::string> removed{};
  std::vector<StagedFile> files{};
  std::vector<StagedFile> othersFiles{};  ///< of processes whose folder may be on another disk
};

/// Takes over the staged files. `publishOthers` renames `othersFiles`. If the tables cannot be
/// swapped, nothing changes; after that, a failure leaves the rest to `finishChangeover`.
void changeOver(const std::string& folder, const Changeover& change,
                const std::function<void()>& publishOthers);

/// Returns false if no changeover was left unfinished in `folder`.
bool finishChangeover(const std::string& folder);

}  // namespace rankscope::output
