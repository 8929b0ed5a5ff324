// References that stay healthy when up to half the values are not. Faults only ever slow things
// down, so these lean low and never interpolate. They reorder `values`, and give 0 for none.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

namespace rankscope::diagnosis {

inline double lowerQuantile(std::span<double> values, std::size_t divisor) {
  if (values.empty()) return 0;
  const auto place = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) / divisor);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

inline double lowerMedian(std::span<double> values) {
  return lowerQuantile(values, 2);
}

inline double lowerQuartile(std::span<double> values) {
  return lowerQuantile(values, 4);
}

/// Of values and their weights.
inline double weightedMedian(std::vector<std::pair<double, double>> weighted) {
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

}  // namespace rankscope::diagnosis
