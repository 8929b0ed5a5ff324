#include "recipes/modules/module_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

/// Backward ops that follow each other on a thread and differentiate one run of a module.
struct BackwardRun {
  Row module = kNoRow;
  ThreadSpan ops{};
};

std::vector<BackwardRun> backwardRuns(const RankProfile& rank, const ModuleTree& forward) {
  std::vector<const FrameworkCall*> backwardOps;
  std::vector<ThreadSpan> forwardOps;
  for (const FrameworkCall& call : rank.frameworkCalls) {
    if (call.forward == kNoRow) continue;
    backwardOps.push_back(&call);
    const FrameworkCall& twin = rank.frameworkCalls[call.forward];
    forwardOps.push_back({twin.span, twin.thread});
  }
  const std::vector<Row> modules = forward.modulesAround(forwardOps);

  std::vector<BackwardRun> runs;
  std::map<ThreadId, std::size_t> latestRun;
  for (std::size_t i = 0; i < backwardOps.size(); ++i) {
    if (modules[i] == kNoRow) continue;
    const FrameworkCall& op = *backwardOps[i];
    const auto [latest, isFirst] = latestRun.try_emplace(op.thread);
    if (isFirst || runs[latest->second].module != modules[i]) {
      latest->second = runs.size();
      runs.push_back({modules[i], {op.span, op.thread}});
    }
    Ns& end = runs[latest->second].ops.span.end;
    end = std::max(end, op.span.end);
  }
  return runs;
}

}  // namespace

std::vector<ModuleRange> moduleRanges(const RankProfile& rank) {
  std::vector<ModuleRange> ranges;
  for (const Mark& mark : rank.marks) {
    if (mark.kind != MarkKind::Range || mark.domain.view() != "Module") continue;
    ranges.push_back({{mark.span, mark.thread}, mark.name.viewOr(kNotAvailable)});
  }
  return ranges;
}

ModuleTree::ModuleTree(std::vector<ModuleRange> ranges)
    : ranges_(std::move(ranges)), nesting_(nestEvents(ranges_)), pathOf_(ranges_.size()) {
  std::map<std::pair<Row, std::string_view>, Row> known;
  for (const Row row : nesting_.order) {
    const Row parent = nesting_.parents[row];
    if (parent != kNoRow && ranges_[parent].isBackward) ranges_[row].isBackward = true;
    const Path path{parent == kNoRow ? kNoRow : pathOf_[parent], ranges_[row].name};
    const auto [entry, isNew] = known.try_emplace({path.parent, path.name}, paths_.size());
    if (isNew) paths_.push_back(path);
    pathOf_[row] = entry->second;
  }
}

std::vector<Row> ModuleTree::modulesAround(std::span<const ThreadSpan> spans) const {
  return innermostHolders(std::vector<ThreadSpan>(ranges_.begin(), ranges_.end()), spans);
}

Symbol ModuleTree::parentPath(Row module) {
  const Row parent = paths_[pathOf_[module]].parent;
  if (parent == kNoRow) return texts_.intern("");
  if (!paths_[parent].text) {
    std::vector<std::string_view> names;
    for (Row path = parent; path != kNoRow; path = paths_[path].parent) {
      names.push_back(paths_[path].name);
    }
    paths_[parent].text =
        texts_.intern(fmt::to_string(fmt::join(names.rbegin(), names.rend(), "/")));
  }
  return paths_[parent].text;
}

std::vector<ModuleRange> backwardRanges(const RankProfile& rank, ModuleTree& forward) {
  std::vector<ModuleRange> ranges;
  for (const auto& [module, ops] : backwardRuns(rank, forward)) {
    if (const std::string_view parent = forward.parentPath(module).view(); !parent.empty()) {
      ranges.push_back({{{ops.span.start - 1, ops.span.end + 1}, ops.thread}, parent, true});
    }
    ranges.push_back({ops, forward.ranges()[module].name, true});
  }
  return ranges;
}

}  // namespace rankscope::recipes
