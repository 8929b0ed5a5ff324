#include "recipes/calibrate_npu_gpu/op_times.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "recipes/modules/module_rows.hpp"
#include "recipes/modules/module_tree.hpp"
#include "recipes/shared/wording.hpp"

namespace rankscope::recipes {
namespace {

/// Merges the rows of each op, keeping the order of their kernels.
OpTimes summedByOp(OpTimes rows) {
  const auto key = [](const OpTime& row) { return std::tie(row.parent, row.module, row.op); };
  std::ranges::stable_sort(rows, {}, key);
  OpTimes sums;
  for (OpTime& row : rows) {
    if (sums.empty() || key(sums.back()) != key(row)) {
      sums.push_back(std::move(row));
      continue;
    }
    sums.back().kernels += ", " + row.kernels;
    sums.back().count += row.count;
    sums.back().duration += row.duration;
  }
  return sums;
}

ModuleTree rangesWhere(const RankProfile& rank, const auto& isChosen) {
  std::vector<ModuleRange> ranges;
  for (const Mark& mark : rank.marks) {
    if (mark.kind == MarkKind::PushPop && isChosen(mark.name.view())) {
      ranges.push_back({{mark.span, mark.thread}, mark.name.view()});
    }
  }
  return ModuleTree(std::move(ranges));
}

struct LaunchedKernels {
  std::vector<DeviceWork> kernels;
  std::vector<ThreadSpan> launches;  ///< the first nanosecond of each
};

/// NCCL's kernels count too, as the NPU's communication ops do.
LaunchedKernels launchedKernels(const RankProfile& rank) {
  LaunchedKernels all;
  const auto add = [&](const auto& events) {
    for (const auto& event : events) {
      if (event.launch == kNoRow) continue;
      const CannCall& launch = rank.cannCalls[event.launch];
      all.kernels.push_back({event.name, event.span.length()});
      all.launches.push_back({{launch.span.start, launch.span.start + 1}, launch.thread});
    }
  };
  add(rank.kernels);
  add(rank.commOps);
  return all;
}

}  // namespace

OpTimes npuOpTimes(const RankProfile& rank) {
  OpTimes rows;
  for (ModuleRow& row : moduleRows(rank, WorkByOp(rank), Passes::ForwardAndBackward)) {
    rows.push_back({std::move(row.parent), std::move(row.module), std::string(row.op),
                    std::move(row.kernels), std::ssize(row.calls), row.duration});
  }
  return summedByOp(std::move(rows));
}

OpTimes gpuOpTimes(const RankProfile& rank, std::span<const std::string> moduleWords) {
  constexpr std::size_t kAbsent = std::string_view::npos;
  ModuleTree modules = rangesWhere(rank, [&](std::string_view name) {
    return std::ranges::any_of(moduleWords, [&](auto& word) { return name.find(word) != kAbsent; });
  });
  const ModuleTree ops =
      rangesWhere(rank, [](std::string_view name) { return name.find("::") != kAbsent; });
  const auto [kernels, launches] = launchedKernels(rank);
  const std::vector<Row> moduleOf = modules.modulesAround(launches);
  const std::vector<Row> opOf = ops.modulesAround(launches);

  std::map<std::array<std::string_view, 4>, std::pair<std::int64_t, double>> byKernel;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    if (moduleOf[i] == kNoRow) continue;
    // `aten::mm, op_id = 7` is the op `aten::mm`.
    const std::string_view op = opOf[i] == kNoRow ? "None" : ops.ranges()[opOf[i]].name;
    auto& [count, duration] =
        byKernel[{modules.parentPath(moduleOf[i]).view(), modules.ranges()[moduleOf[i]].name,
                  op.substr(0, op.find(',')), kernels[i].name.viewOr(kNotAvailable)}];
    ++count;
    duration += kernels[i].duration;
  }
  OpTimes rows;
  for (const auto& [key, total] : byKernel) {
    rows.push_back({std::string(key[0]), std::string(key[1]), std::string(key[2]),
                    std::string(key[3]), total.first, total.second});
  }
  std::ranges::stable_sort(rows, std::greater(), &OpTime::duration);
  return summedByOp(std::move(rows));
}

}  // namespace rankscope::recipes
