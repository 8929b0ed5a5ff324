// References that stay healthy when up to half the values are not. Each gives 0 for no values.
#pragma once

#include <span>
#include <utility>
#include <vector>

namespace rankscope {

// Faults only ever slow things down, so these lean low and never interpolate.

/// Reorders `values`, as does `lowerQuartile`.
double lowerMedian(std::span<double> values);
double lowerQuartile(std::span<double> values);
/// Of values and their weights.
double weightedQuantile(std::vector<std::pair<double, double>> weighted, double share);
inline double weightedMedian(std::vector<std::pair<double, double>> weighted) {
  return weightedQuantile(std::move(weighted), 0.5);
}

/// The median absolute deviation, scaled to equal the standard deviation of a normal sample.
double robustDeviation(std::vector<double> values);

/// The same from the closest quarter of all pairs (Rousseeuw and Croux's Qn), which a second
/// cluster does not widen even if it is the larger. 0 for fewer than three values.
double pairwiseDeviation(std::vector<double> values);

/// The cluster of values that the lower quartile lies in.
struct FastEnd {
  double centre = 0;
  double deviation = 0;  ///< `pairwiseDeviation`
};
FastEnd fastEndOf(std::vector<double> values);

}  // namespace rankscope
