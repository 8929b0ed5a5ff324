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

double weightedMedian(std::vector<std::pair<double, double>> weighted) {
  std::sort(weighted.begin(), weighted.end());
  double above = 0;
  for (const auto& entry : weighted) above += entry.second;
  double below = 0;
  for (const auto& [value, weight] : weighted) {
    below += weight;
    above -= weight;
    if (below >= above) return value;
  }
  return 0;
}

double robustDeviation(std::vector<double> values) {
  constexpr double kNormalScale = 1.4826;
  const double centre = median(values);
  for (double& value : values) value = std::abs(value - centre);
  return kNormalScale * median(std::move(values));
}

}  // namespace rankscope
