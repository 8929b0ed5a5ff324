// A model's modules as they ran: nested host ranges, each with the path of those around it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "rankscope/nesting.hpp"
#include "rankscope/profile.hpp"

namespace rankscope::recipes {

/// One run of a module. Its name must outlive the tree.
struct ModuleRange : ThreadSpan {
  std::string_view name{};
  bool isBackward = false;
};

/// The MSTX ranges of the domain `Module`.
std::vector<ModuleRange> moduleRanges(const RankProfile& rank);

class ModuleTree {
 public:
  explicit ModuleTree(std::vector<ModuleRange> ranges);

  /// As given, except that whatever lies in a backward range is backward too.
  const std::vector<ModuleRange>& ranges() const { return ranges_; }
  /// Rows of `ranges` by start, the longer first.
  std::span<const Row> order() const { return nesting_.order; }
  /// The innermost module around each of `spans`, or `kNoRow`.
  std::vector<Row> modulesAround(std::span<const ThreadSpan> spans) const;

  /// The names of the modules around it, outermost first and joined by `/`. The symbol is of this
  /// tree's own pool.
  Symbol parentPath(Row module);

 private:
  /// Runs share a path, which is spelled only when asked for: a deep tree has many long ones.
  struct Path {
    Row parent = kNoRow;
    std::string_view name{};
    Symbol text{};
  };

  std::vector<ModuleRange> ranges_;
  Nesting nesting_;
  std::vector<Path> paths_;
  std::vector<Row> pathOf_;  ///< of each range, ending with its own name
  StringPool texts_;
};

/// For the backward pass, which has no ranges of its own: one around each run of backward ops that
/// differentiate one run of a module, inside another that is named by that module's parent path.
/// The names are valid while `forward` is.
std::vector<ModuleRange> backwardRanges(const RankProfile& rank, ModuleTree& forward);

}  // namespace rankscope::recipes
