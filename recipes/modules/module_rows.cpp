#include "recipes/modules/module_rows.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "recipes/modules/module_tree.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

/// The ops with device work directly in each range of `tree`, by start.
std::vector<std::vector<Row>> opsByModule(const RankProfile& rank, const WorkByOp& work,
                                          const ModuleTree& tree) {
  std::vector<ThreadSpan> spans;
  spans.reserve(work.ops().size());
  for (const Row op : work.ops()) {
    spans.push_back({rank.frameworkCalls[op].span, rank.frameworkCalls[op].thread});
  }
  const std::vector<Row> modules = tree.modulesAround(spans);
  std::vector<std::vector<Row>> ops(tree.ranges().size());
  for (std::size_t i = 0; i < modules.size(); ++i) {
    if (modules[i] != kNoRow) ops[modules[i]].push_back(work.ops()[i]);
  }
  return ops;
}

/// Numbers sequences of symbols in the order in which they are first seen.
class Sequences {
 public:
  template <typename Items>
  std::size_t numberOf(const Items& items, const auto& symbolOf) {
    key_.clear();
    for (const auto& item : items) key_.push_back(symbolOf(item).index());
    return numbers_.try_emplace(key_, numbers_.size()).first->second;
  }

 private:
  std::vector<std::uint32_t> key_;
  std::map<std::vector<std::uint32_t>, std::size_t> numbers_;
};

std::string kernelList(std::span<const DeviceWork> work) {
  std::string list;
  for (const DeviceWork& piece : work) {
    if (!list.empty()) list += ", ";
    list += piece.name.viewOr(kNotAvailable);
  }
  return list;
}

struct Tally {
  ModuleRow row;
  std::size_t sequence = 0;  ///< of the ops of the runs that it is taken from
};

class Tallies {
 public:
  Tallies(const RankProfile& rank, const WorkByOp& work) : rank_(rank), work_(work) {}

  void addRun(ModuleTree& tree, Row module, std::span<const Row> ops) {
    const Symbol parent = tree.parentPath(module);
    const ModuleRange& range = tree.ranges()[module];
    const std::size_t sequence =
        opSequences_.numberOf(ops, [&](Row op) { return rank_.frameworkCalls[op].name; });
    Positions& positions = index_[{parent.index(), sequence, range.isBackward, range.name}];
    positions.resize(ops.size());
    for (std::size_t position = 0; position < ops.size(); ++position) {
      const Row op = ops[position];
      const std::size_t kernels =
          kernelSequences_.numberOf(work_.of(op), [](const DeviceWork& w) { return w.name; });
      const auto [entry, isNew] = positions[position].try_emplace(kernels, tallies_.size());
      if (isNew) tallies_.push_back({emptyRow(parent, range, op), sequence});
      ModuleRow& row = tallies_[entry->second].row;
      for (const DeviceWork& piece : work_.of(op)) row.duration += piece.duration;
      row.calls.push_back(op);
    }
  }

  /// By first op.
  std::vector<Tally> take() {
    for (Tally& tally : tallies_) std::ranges::sort(tally.row.calls);
    std::ranges::sort(tallies_, {}, [](const Tally& tally) { return tally.row.calls.front(); });
    return std::move(tallies_);
  }

 private:
  /// For each position in a sequence: from a list of kernels to its tally.
  using Positions = std::vector<std::map<std::size_t, std::size_t>>;

  ModuleRow emptyRow(Symbol parent, const ModuleRange& range, Row op) const {
    return {.parent = std::string(parent.view()),
            .module = fmt::format("{}{}", range.isBackward ? "[Backward]" : "", range.name),
            .op = rank_.frameworkCalls[op].name.viewOr(kNotAvailable),
            .kernels = kernelList(work_.of(op))};
  }

  const RankProfile& rank_;
  const WorkByOp& work_;
  Sequences opSequences_;
  Sequences kernelSequences_;
  std::map<std::tuple<std::uint32_t, std::size_t, bool, std::string_view>, Positions> index_;
  std::vector<Tally> tallies_;
};

/// Tells apart neighbours of one name, such as two `Linear`s, that run different ops.
void numberVariants(std::span<Tally> neighbours) {
  std::map<std::size_t, std::size_t> variants;
  for (const Tally& tally : neighbours) variants[tally.sequence];
  if (variants.size() == 1) return;
  std::size_t next = 0;
  for (auto& variant : variants) variant.second = next++;
  for (Tally& tally : neighbours) tally.row.module += fmt::format("_{}", variants[tally.sequence]);
}

std::vector<ModuleRow> rowsOf(const RankProfile& rank, const WorkByOp& work, ModuleTree& tree) {
  const std::vector<std::vector<Row>> ops = opsByModule(rank, work, tree);
  Tallies sums(rank, work);
  for (const Row module : tree.order()) {
    if (!ops[module].empty()) sums.addRun(tree, module, ops[module]);
  }
  std::vector<Tally> tallies = sums.take();
  for (auto first = tallies.begin(); first != tallies.end();) {
    const auto last = std::find_if(first, tallies.end(), [&](const Tally& tally) {
      return tally.row.module != first->row.module || tally.row.parent != first->row.parent;
    });
    numberVariants({first, last});
    first = last;
  }
  std::vector<ModuleRow> rows;
  rows.reserve(tallies.size());
  for (Tally& tally : tallies) rows.push_back(std::move(tally.row));
  return rows;
}

}  // namespace

std::vector<ModuleRow> moduleRows(const RankProfile& rank, const WorkByOp& work, Passes passes) {
  ModuleTree forward(moduleRanges(rank));
  if (passes == Passes::Forward) return rowsOf(rank, work, forward);
  std::vector<ModuleRange> ranges = forward.ranges();
  std::ranges::copy(backwardRanges(rank, forward), std::back_inserter(ranges));
  ModuleTree both(std::move(ranges));
  return rowsOf(rank, work, both);
}

Columns moduleColumns(const std::array<const char*, 7>& names) {
  Columns columns{
      {names[0], ColumnType::Text, "", "The modules around it, joined by `/`", "Parent Module"},
      {names[1], ColumnType::Text, "", "The innermost module around the op", "Module"},
      {names[2], ColumnType::Text, "", "The framework op", "Op Name"},
      {names[3], ColumnType::Text, "", "What the op runs on the device", "Kernel List"},
      {names[4], ColumnType::Real, "ns", "The device time of all its calls",
       "Total Kernel Duration(ns)"},
      {names[5], ColumnType::Real, "ns", "The mean per call", "Avg Kernel Duration(ns)"},
      {names[6], ColumnType::Integer, "", "The number of calls", "Op Count"}};
  columns[0].mergesRuns = columns[1].mergesRuns = true;
  return columns;
}

Shortfall noModules() {
  return {
      tr("kernels inside MSTX ranges of the domain `Module`", "位于 `Module` 域 MSTX 区间内的算子"),
      tr("profile with mstx=True and put each module's forward in a range with "
         "domain=\"Module\"",
         "请设置 mstx=True，并用 domain=\"Module\" 的区间包住各模块的 forward")};
}

}  // namespace rankscope::recipes
