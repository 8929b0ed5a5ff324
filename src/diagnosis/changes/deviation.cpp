#include "diagnosis/changes/deviation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "model/order_statistics.hpp"

namespace rankscope::diagnosis {

double relativeDeviation(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  if (count < 2 || total <= 0) return 0;
  double squares = 0;
  for (const double value : values) squares += std::pow(value * count / total - 1, 2);
  return std::sqrt(squares / (count - 1));
}

Thresholds Thresholds::of(const Rule& rule) {
  return {std::log1p(rule["shared"].number()), std::log1p(rule["alone"].number())};
}

Thresholds Thresholds::above(double deviation) const {
  // Three deviations; and two for the median of several, which is steadier.
  return {std::max(shared, 2 * deviation), std::max(alone, 3 * deviation)};
}

std::set<int> changedAmong(const std::map<int, double>& excess, Thresholds least) {
  std::vector<double> values;
  values.reserve(excess.size());
  for (const auto& entry : excess) values.push_back(entry.second);
  const double median = lowerMedian(values);
  const double limit = median > least.shared
                           ? least.shared / 2
                           : std::max(least.alone, median + 4 * pairwiseDeviation(values));
  std::set<int> changed;
  for (const auto& [id, value] : excess) {
    if (value > limit) changed.insert(id);
  }
  return changed;
}

}  // namespace rankscope::diagnosis
