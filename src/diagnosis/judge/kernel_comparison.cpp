#include "diagnosis/judge/kernel_comparison.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "diagnosis/judge/scaled_kernels.hpp"
#include "model/order_statistics.hpp"
#include "rankscope/ranking.hpp"
#include "rankscope/strings.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kKernelsNamed = 3;

bool isExpertKernel(std::string_view type) {
  return containsIgnoringCase(type, "groupedmatmul") || containsIgnoringCase(type, "moe");
}

bool isAttentionKernel(std::string_view type) {
  return containsIgnoringCase(type, "attention");
}

/// Fused with a collective, so that its time holds the wait for other ranks.
bool waitsForOthers(std::string_view type) {
  return containsIgnoringCase(type, "allgather") || containsIgnoringCase(type, "reducescatter") ||
         containsIgnoringCase(type, "allreduce") || containsIgnoringCase(type, "alltoall");
}

std::string labelOf(const KernelDifference& kernel) {
  constexpr std::size_t kLongestShapes = 60;
  if (kernel.detail.empty()) return kernel.name;
  return fmt::format("{} [{}{}]", kernel.name, kernel.detail.substr(0, kLongestShapes),
                     kernel.detail.size() > kLongestShapes ? "..." : "");
}

/// The time that the suspect loses in whole types of kernel that are far slower than the peer's.
double lostInSlowTypes(const KernelComparison& comparison, bool sameData) {
  constexpr double kSlowType = 1.25;
  std::map<std::string_view, std::vector<const KernelDifference*>> byType;
  for (const KernelDifference& kernel : comparison.differences) {
    if (!waitsForOthers(kernel.name) && !isExpertKernel(kernel.name))
      byType[kernel.name].push_back(&kernel);
  }
  double lost = 0;
  for (const auto& [type, kernels] : byType) {
    const bool isAttention = isAttentionKernel(type);
    const ScaledKernels scaled(kernels, isAttention ? 2 : 1.1);
    double total = 0;
    std::vector<std::pair<double, double>> ratios;
    for (const KernelDifference* kernel : kernels) {
      const auto took = static_cast<double>(kernel->suspect.total);
      total += took;
      const std::optional<double> usual =
          kernel->peer.total > 0 ? kernel->peer.mean() : scaled.longestFor(kernel->detail);
      if (took > 0 && usual) ratios.emplace_back(kernel->suspect.mean() / *usual, took);
    }
    // Packed sequences can make attention twice as long at equal shapes.
    const double slowdown = weightedMedian(std::move(ratios));
    if (slowdown >= (isAttention && !sameData ? 2 : kSlowType)) lost += total * (1 - 1 / slowdown);
  }
  return lost / comparison.steps;
}

/// A dimension that marks the extra work, as a vocabulary's size does: the kernels that have it
/// make up most of the gap, and the peer has few of them.
std::optional<Text> describeTellingDimension(const KernelComparison& comparison) {
  struct Share {
    double lost = 0;
    double peer = 0;
  };
  std::map<std::int64_t, Share> shares;
  for (const KernelDifference& kernel : comparison.differences) {
    const std::vector<double> dimensions = dimensionsOf(kernel.detail);
    for (const std::int64_t dimension :
         std::set<std::int64_t>(dimensions.begin(), dimensions.end())) {
      shares[dimension].lost += kernel.lostPerStep;
      shares[dimension].peer += static_cast<double>(kernel.peer.total) / comparison.steps;
    }
  }
  std::pair<std::int64_t, double> best{0, 0};
  for (const auto& [dimension, share] : shares) {
    if (share.peer < share.lost / 4 && share.lost >= best.second) best = {dimension, share.lost};
  }
  const double gap = comparison.suspectTotal - comparison.peerTotal;
  if (gap <= 0 || best.second < gap / 2) return std::nullopt;
  return tr("Kernels with a dimension of {} take {:.1f} ms more, of a gap of {:.1f} ms.",
            "含有维度 {} 的算子多耗时 {:.1f} ms，总差距为 {:.1f} ms。", best.first,
            msFromNs(best.second), msFromNs(gap));
}

}  // namespace

std::optional<KernelComparison> compareKernels(const KernelLook& suspect, const KernelLook& peer,
                                               std::span<const StepId> steps, bool sameData) {
  std::vector<const KernelTotals*> ownSteps;
  std::vector<const KernelTotals*> otherSteps;
  KernelComparison result;
  for (const StepId step : steps) {
    if (!suspect.contains(step) || !peer.contains(step)) continue;
    ownSteps.push_back(&suspect.at(step).totals);
    otherSteps.push_back(&peer.at(step).totals);
    result.hasShapes = suspect.at(step).hasShapes && peer.at(step).hasShapes;
  }
  if (ownSteps.empty()) return std::nullopt;
  const KernelTotals own = sumOf(ownSteps);
  result.steps = own.steps;
  result.differences = joinByTimeLost(own, sumOf(otherSteps));

  double compared = 0;
  double atPeersPace = 0;
  double otherWork = 0;
  std::vector<std::pair<double, double>> ratios;
  for (const KernelDifference& kernel : result.differences) {
    result.suspectTotal += static_cast<double>(kernel.suspect.total) / own.steps;
    result.peerTotal += static_cast<double>(kernel.peer.total) / own.steps;
    if (waitsForOthers(kernel.name)) continue;
    if (isExpertKernel(kernel.name)) {
      result.expertExcess += kernel.lostPerStep;
      continue;
    }
    otherWork += static_cast<double>(std::abs(kernel.suspect.count - kernel.peer.count)) *
                 std::max(kernel.suspect.mean(), kernel.peer.mean()) / own.steps;
    if (kernel.suspect.count == 0 || kernel.peer.total <= 0) continue;
    const double expected =
        kernel.peer.mean() * static_cast<double>(kernel.suspect.count) / own.steps;
    const double took = static_cast<double>(kernel.suspect.total) / own.steps;
    if (!sameData && isAttentionKernel(kernel.name)) {
      result.attentionExcess += took - expected;
      continue;
    }
    compared += took;
    atPeersPace += expected;
    ratios.emplace_back(took / expected, expected);
  }
  if (result.suspectTotal <= 0) return std::nullopt;
  if (compared > 0) {
    result.slowdown = compared / atPeersPace;
    std::vector<double> unweighted(ratios.size());
    std::transform(ratios.begin(), ratios.end(), unweighted.begin(),
                   [](const auto& entry) { return entry.first; });
    result.commonSlowdown = lowerQuartile(unweighted);
    result.typicalSlowdown = weightedMedian(std::move(ratios));
  }
  if (result.hasShapes) result.lostInSlowTypes = lostInSlowTypes(result, sameData);
  result.comparedShare = compared / result.suspectTotal;
  result.otherWorkShare = otherWork / result.suspectTotal;
  return result;
}

std::vector<Text> describeSlowKernels(const KernelComparison& comparison) {
  std::vector<std::pair<double, const KernelDifference*>> slower;
  for (const KernelDifference& kernel : comparison.differences) {
    const double lost = (kernel.suspect.mean() - kernel.peer.mean()) *
                        static_cast<double>(kernel.suspect.count) / comparison.steps;
    if (kernel.peer.total > 0 && lost > 0) slower.emplace_back(lost, &kernel);
  }
  keepLargest(slower, kKernelsNamed, [](const auto& entry) { return entry.first; });
  std::vector<Text> lines;
  lines.reserve(slower.size());
  for (const auto& [lost, kernel] : slower) {
    lines.push_back(tr("{} takes {:.2f} times as long: {:.1f} ms a step.",
                       "{} 耗时为 {:.2f} 倍，每迭代多 {:.1f} ms。", labelOf(*kernel),
                       kernel->suspect.mean() / kernel->peer.mean(), msFromNs(lost)));
  }
  return lines;
}

std::vector<Text> describeExtraWork(const KernelComparison& comparison) {
  std::vector<Text> lines;
  if (auto dimension = describeTellingDimension(comparison)) lines.push_back(std::move(*dimension));
  // Uneven work spreads one type over many shapes, so types are added up.
  std::map<std::string_view, std::pair<double, const KernelDifference*>> byType;
  for (const KernelDifference& kernel : comparison.differences) {
    byType.try_emplace(kernel.name, 0, &kernel).first->second.first += kernel.lostPerStep;
  }
  std::vector<std::pair<double, const KernelDifference*>> types;
  for (const auto& entry : byType) {
    if (entry.second.first > 0) types.push_back(entry.second);
  }
  keepLargest(types, kKernelsNamed, [](const auto& entry) { return entry.first; });
  for (const auto& [lost, largest] : types) {
    const Text amount =
        tr("{:.1f} ms more in {}", "{1} 多耗时 {0:.1f} ms", msFromNs(lost), largest->name);
    lines.push_back(amount + (largest->detail.empty() ? tr(".", "。")
                                                      : tr(", above all {}.", "，其中最多的是 {}。",
                                                           labelOf(*largest))));
  }
  return lines;
}

}  // namespace rankscope::diagnosis
