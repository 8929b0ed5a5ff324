#include "rankscope/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace rankscope {

double ratio(double a, double b) {
  return std::abs(b) < 1e-15 ? 0 : std::nearbyint(a / b * 1e4) / 1e4;
}

double roundTo(double value, int decimals) {
  const double scale = std::pow(10.0, decimals);
  return std::nearbyint(value * scale) / scale;
}

double quantile(std::span<const double> sorted, double q) {
  const double position = q * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  if (below + 1 >= sorted.size()) return sorted.back();
  return sorted[below] +
         (position - static_cast<double>(below)) * (sorted[below + 1] - sorted[below]);
}

double median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  if (values.size() % 2 == 1) return *middle;
  return (*std::max_element(values.begin(), middle) + *middle) / 2;
}

std::optional<double> Statistics::sampleDeviation() const {
  if (count < 2) return std::nullopt;
  return std::sqrt(squaredDeviations / static_cast<double>(count - 1));
}

double Statistics::populationDeviation() const {
  return count == 0 ? 0 : std::sqrt(squaredDeviations / static_cast<double>(count));
}

Statistics summarize(std::vector<double> values) {
  Statistics result;
  if (values.empty()) return result;
  if (!std::is_sorted(values.begin(), values.end())) std::sort(values.begin(), values.end());
  result.count = values.size();
  for (const double value : values) result.sum += value;
  result.mean = result.sum / static_cast<double>(result.count);
  for (const double value : values) {
    result.squaredDeviations += (value - result.mean) * (value - result.mean);
  }
  result.min = values.front();
  result.q1 = quantile(values, 0.25);
  result.median = quantile(values, 0.5);
  result.q3 = quantile(values, 0.75);
  result.max = values.back();
  return result;
}

}  // namespace rankscope
