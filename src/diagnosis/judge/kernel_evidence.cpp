#include "diagnosis/judge/kernel_evidence.hpp"

#include <set>

#include "model/shapes.hpp"
#include "rankscope/ranking.hpp"

namespace rankscope::diagnosis {
namespace {

constexpr std::size_t kKernelsNamed = 3;

struct Joined {
  Joined(const KernelFeatures& own, const KernelFeatures& peer, std::span<const StepId> chosen) {
    const KernelTotals totals = own.totals(KernelKey::TypeAndShapes, chosen);
    steps = totals.steps;
    rows = joinByTimeLost(totals, peer.totals(KernelKey::TypeAndShapes, chosen));
  }

  std::vector<KernelDifference> rows;
  double steps = 1;
};

/// A dimension that marks the extra work, as a vocabulary's size does: the kernels that have it
/// make up most of what is extra, and the peer has few of them.
std::optional<Text> describeTellingDimension(const Joined& joined) {
  std::map<std::int64_t, std::pair<double, double>> extraAndUsual;
  double extra = 0;
  for (const KernelDifference& kernel : joined.rows) {
    extra += std::max(0.0, kernel.lostPerStep);
    std::set<std::int64_t> sizes;
    for (const Shape& shape : parseShapes(kernel.detail)) sizes.insert(shape.begin(), shape.end());
    for (const std::int64_t size : sizes) {
      extraAndUsual[size].first += kernel.lostPerStep;
      extraAndUsual[size].second += static_cast<double>(kernel.peer.total) / joined.steps;
    }
  }
  std::pair<std::int64_t, double> best{0, 0};
  for (const auto& [size, times] : extraAndUsual) {
    if (times.second < times.first / 4 && times.first >= best.second) best = {size, times.first};
  }
  if (best.second <= extra / 2) return std::nullopt;
  return tr("Kernels with a dimension of {} take {:.1f} ms more.",
            "含有维度 {} 的算子多耗时 {:.1f} ms。", best.first, msFromNs(best.second));
}

}  // namespace

std::string kernelLabel(std::string_view type, std::string_view shapes) {
  constexpr std::size_t kLongestShapes = 60;
  if (shapes.empty()) return std::string(type);
  return fmt::format("{} [{}{}]", type, shapes.substr(0, kLongestShapes),
                     shapes.size() > kLongestShapes ? "..." : "");
}

std::vector<Text> describeSlowKernels(const KernelFeatures& own, const KernelFeatures& peer,
                                      std::span<const StepId> steps) {
  Joined joined(own, peer, steps);
  const auto lostIn = [&](const KernelDifference& kernel) {
    return (kernel.suspect.mean() - kernel.peer.mean()) *
           static_cast<double>(kernel.suspect.count) / joined.steps;
  };
  std::erase_if(joined.rows,
                [&](auto& kernel) { return kernel.peer.total <= 0 || lostIn(kernel) <= 0; });
  keepLargest(joined.rows, kKernelsNamed, lostIn);
  std::vector<Text> lines;
  lines.reserve(joined.rows.size());
  for (const KernelDifference& kernel : joined.rows) {
    if (lostIn(kernel) < lostIn(joined.rows.front()) / 50) break;
    lines.push_back(tr("{} takes {:.2f} times as long: {:.1f} ms more a step.",
                       "{} 耗时为 {:.2f} 倍，每迭代多 {:.1f} ms。",
                       kernelLabel(kernel.name, kernel.detail),
                       kernel.suspect.mean() / kernel.peer.mean(), msFromNs(lostIn(kernel))));
  }
  return lines;
}

double longestHiccup(const KernelFeatures& own, const KernelFeatures& peer,
                     std::span<const StepId> steps) {
  Ns longest = 0;
  for (const KernelDifference& kernel : Joined(own, peer, steps).rows) {
    if (kernel.peer.count > 0) longest = std::max(longest, kernel.suspect.max - kernel.peer.max);
  }
  return static_cast<double>(longest);
}

std::vector<Text> describeExtraWork(const KernelFeatures& own, const KernelFeatures& peer,
                                    std::span<const StepId> steps) {
  const Joined joined(own, peer, steps);
  std::vector<Text> lines;
  if (auto dimension = describeTellingDimension(joined)) lines.push_back(std::move(*dimension));
  // Uneven work spreads one type over many shapes, so types are added up.
  std::map<std::string_view, std::pair<double, const KernelDifference*>> byType;
  for (const KernelDifference& kernel : joined.rows)
    byType.try_emplace(kernel.name, 0, &kernel).first->second.first += kernel.lostPerStep;
  std::vector<std::pair<double, const KernelDifference*>> types;
  for (const auto& entry : byType) {
    if (entry.second.first > 0) types.push_back(entry.second);
  }
  keepLargest(types, kKernelsNamed, [](const auto& entry) { return entry.first; });
  for (const auto& [lost, largest] : types) {
    const Text amount =
        tr("{:.1f} ms more in {}", "{1} 多耗时 {0:.1f} ms", msFromNs(lost), largest->name);
    lines.push_back(amount + (largest->detail.empty()
                                  ? tr(".", "。")
                                  : tr(", above all {}.", "，其中最多的是 {}。",
                                       kernelLabel(largest->name, largest->detail))));
  }
  return lines;
}

}  // namespace rankscope::diagnosis
