#include "recipes/modules/kernel_rates.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "rankscope/kernel_work.hpp"
#include "rankscope/nesting.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::recipes {
namespace {

std::optional<FlopsRange> parseRange(std::string_view message) {
  const std::size_t dash = message.find('-');
  if (dash == std::string_view::npos || dash + 1 == message.size()) return std::nullopt;
  const auto flops = parseInteger(message.substr(0, dash));
  if (!flops || *flops <= 0) return std::nullopt;
  return FlopsRange{*flops, message.substr(dash + 1)};
}

/// Counts the ranges that are left out for one reason.
struct LeftOut {
  Text noun = tr("ranges", "区间");
  std::size_t count = 0;
  std::string_view example{};

  void add(std::string_view culprit) {
    if (count++ == 0) example = culprit;
  }
  void warn(int rank, const Text& reason, Emitter& out) const {
    if (count == 0) return;
    out.notify({.rank = rank,
                .cause = tr("operator_mfu leaves out {0} {1} {2}, such as '{3}'",
                            "operator_mfu 未计入 {0} 个{2}的{1}，例如 '{3}'", count, noun, reason,
                            example)});
  }
};

/// Fills `ranges`, and returns where each is.
std::vector<ThreadSpan> readRanges(const RankProfile& rank, std::vector<FlopsRange>& ranges,
                                   Emitter& out) {
  std::vector<ThreadSpan> spans;
  LeftOut unreadable;
  for (const Mark& mark : rank.marks) {
    if (mark.domain.view() != "mfu_flops") continue;
    const std::optional<FlopsRange> range = parseRange(mark.name.view());
    if (!range) {
      unreadable.add(mark.name.view());
    } else if (mark.span.length() > 0) {
      ranges.push_back(*range);
      spans.push_back({mark.span, mark.thread});
    }
  }
  unreadable.warn(rank.info.rank, tr("not named <FLOPs>-<op>", "名称不是 <FLOPs>-<op> 形式"), out);
  return spans;
}

bool isMeasurable(const Kernel& kernel) {
  return kernel.inputs.shapes && kernel.outputs.shapes && kernel.span.length() > 0;
}

std::vector<RatedKernel> kernelsIn(std::span<const ThreadSpan> ranges, const RankProfile& rank,
                                   const WorkByOp& work) {
  std::vector<ThreadSpan> starts;
  starts.reserve(work.ops().size());
  for (const Row op : work.ops()) {
    const FrameworkCall& call = rank.frameworkCalls[op];
    starts.push_back({{call.span.start, call.span.start}, call.thread});
  }
  const std::vector<Row> owners = innermostHolders(ranges, starts);
  std::vector<RatedKernel> kernels;
  for (std::size_t i = 0; i < owners.size(); ++i) {
    if (owners[i] == kNoRow) continue;
    for (const DeviceWork& piece : work.of(work.ops()[i])) {
      if (piece.kernel == kNoRow || !isMeasurable(rank.kernels[piece.kernel])) continue;
      kernels.push_back({piece.kernel, static_cast<std::size_t>(owners[i])});
    }
  }
  return kernels;
}

/// Makes a range of each kernel whose shapes tell its FLOPs.
std::vector<RatedKernel> kernelsByShapes(const RankProfile& rank, std::vector<FlopsRange>& ranges) {
  constexpr double kMostFlops = 1e18;
  std::map<std::array<std::uint32_t, 5>, std::optional<double>> known;
  std::vector<RatedKernel> kernels;
  for (Row row = 0; row < std::ssize(rank.kernels); ++row) {
    const Kernel& k = rank.kernels[row];
    if (!isMeasurable(k)) continue;
    const auto [flops, isNew] =
        known.try_emplace({k.typeOrName().index(), k.core.index(), k.inputs.shapes.index(),
                           k.inputs.formats.index(), k.outputs.shapes.index()});
    if (isNew) flops->second = operationsOf(k);
    const double count = flops->second.value_or(0);
    if (count <= 0 || count > kMostFlops) continue;
    kernels.push_back({row, ranges.size()});
    ranges.push_back({std::llround(count), k.typeOrName().view()});
  }
  return kernels;
}

}  // namespace

KernelRates rateKernels(const RankProfile& rank, const Hardware& chip, const WorkByOp& work,
                        Emitter& out) {
  KernelRates rates;
  rates.kernels = kernelsIn(readRanges(rank, rates.ranges, out), rank, work);
  const bool byShapes = rates.kernels.empty();
  if (byShapes) rates.kernels = kernelsByShapes(rank, rates.ranges);
  LeftOut ofOtherTypes{.noun = byShapes ? tr("kernels", "算子") : tr("ranges", "区间")};
  for (const RatedKernel& rated : rates.kernels) {
    const Kernel& kernel = rank.kernels[rated.kernel];
    FlopsRange& range = rates.ranges[rated.range];
    if (range.duration == 0) {
      range.peak = chip.aiCores * chip.megahertz * 1e6 * peakOperationsPerCycle(kernel);
      if (range.peak == 0) ofOtherTypes.add(kernel.inputs.dataTypes.view());
    }
    range.duration += kernel.span.length();
  }
  std::erase_if(rates.kernels,
                [&](const RatedKernel& rated) { return rates.ranges[rated.range].peak == 0; });
  ofOtherTypes.warn(rank.info.rank,
                    tr("of an input type whose peak rate is unknown", "输入类型的峰值算力未知"),
                    out);
  return rates;
}

}  // namespace rankscope::recipes
