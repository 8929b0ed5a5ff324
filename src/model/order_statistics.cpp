#include "model/order_statistics.hpp"

#include <algorithm>
#include <cmath>

#include "rankscope/statistics.hpp"

namespace rankscope {
namespace {

double lowerQuantile(std::span<double> values, std::size_t divisor) {
  if (values.empty()) return 0;
  const auto place = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) / divisor);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace

double lowerMedian(std::span<double> values) {
  return lowerQuantile(values, 2);
}

double lowerQuartile(std::span<double> values) {
  return lowerQuantile(values, 4);
}

double weightedQuantile(std::vector<std::pair<double, double>> weighted, double share) {
  std::ranges::sort(weighted);
  double left = 0;
  for (const auto& entry : weighted) left += share * entry.second;
  for (const auto& [value, weight] : weighted) {
    left -= weight;
    if (left <= 0) return value;
  }
  return weighted.empty() ? 0 : weighted.back().first;
}

double robustDeviation(std::vector<double> values) {
  constexpr double kNormalScale = 1.4826;
  const double centre = median(values);
  for (double& value : values) value = std::abs(value - centre);
  return kNormalScale * median(std::move(values));
}

double pairwiseDeviation(std::vector<double> values) {
  // Evenly spaced order statistics stand for more.
  constexpr std::size_t kMostValues = 48;
  if (values.size() < 3) return 0;
  if (!std::ranges::is_sorted(values)) std::ranges::sort(values);
  const std::size_t count = std::min(values.size(), kMostValues);
  const auto at = [&](std::size_t i) { return values[(2 * i + 1) * values.size() / (2 * count)]; };
  std::vector<double> distances;
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < i; ++j) distances.push_back(at(i) - at(j));
  }
  const std::size_t half = count / 2 + 1;
  const auto kth = distances.begin() + static_cast<std::ptrdiff_t>(half * (half - 1) / 2 - 1);
  std::ranges::nth_element(distances, kth);
  // Their factors for a normal sample, and for a small one.
  const auto n = static_cast<double>(count);
  return 2.2219 * (count == 3 ? 1 : n / (n + (count % 2 == 1 ? 1.4 : 3.8))) * *kth;
}

FastEnd fastEndOf(std::vector<double> values) {
  if (values.empty()) return {};
  std::ranges::sort(values);
  const double deviation = pairwiseDeviation(values);
  // The slow may differ among themselves far more than the fast do.
  constexpr std::ptrdiff_t kFewest = 3;
  const std::ptrdiff_t half =
      std::min(std::ssize(values), std::max(kFewest, std::ssize(values) / 2));
  const double ofFast =
      std::min(deviation, 1.5 * pairwiseDeviation({values.begin(), values.begin() + half}));
  const auto end = std::ranges::upper_bound(values, values[(values.size() - 1) / 4] + 4 * ofFast);
  return {values[(end - values.begin() - 1) / 2], deviation};
}

}  // namespace rankscope
